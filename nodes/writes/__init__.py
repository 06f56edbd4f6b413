"""Making writes at most once: one at a time, in batches, or to undo earlier ones."""
