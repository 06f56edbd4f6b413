"""Runs one step of any kind of phase, inside the limits of its turn."""
