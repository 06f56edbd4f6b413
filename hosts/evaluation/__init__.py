"""Runs test conversations against a workflow and grades the results, for `phasegate eval`."""
