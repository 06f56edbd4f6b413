"""The refund assistant."""
