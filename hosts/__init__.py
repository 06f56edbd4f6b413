"""Ways in: the command line and its settings."""
