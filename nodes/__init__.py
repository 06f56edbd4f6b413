"""Each kind of phase, declared and run. Private."""
