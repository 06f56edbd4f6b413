"""Running cases against the shipped workflows, and grading what came of them."""
