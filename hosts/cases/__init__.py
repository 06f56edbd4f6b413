"""Evaluation cases: their format, the data that they run against, and how they are graded."""
