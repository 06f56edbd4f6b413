"""The phase that writes to the outside world."""
