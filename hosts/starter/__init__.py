"""The project that `phasegate init` makes. Each variant's folder of templates is laid over `common`."""
