"""Ways in: the command line, its settings, HTTP, MCP, workers and evaluation. Private."""
