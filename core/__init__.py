"""Plain data that every layer shares. Private: import these names from `phasegate`."""
