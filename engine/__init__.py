"""Declare a workflow, and run it. Private: import these names from `phasegate`."""
