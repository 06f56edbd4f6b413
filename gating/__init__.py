"""Tools, the gate, limits and loop guards: decisions without I/O. Private."""
