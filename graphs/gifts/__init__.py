"""The gift finder."""
