"""The phase in which a model works with a fixed set of tools."""
