"""The changes that a step makes to a run. Nothing outside this package edits a run that is being advanced."""
