"""The shipped workflows, written on the public API alone."""
