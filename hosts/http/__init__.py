"""The Engine over HTTP."""
