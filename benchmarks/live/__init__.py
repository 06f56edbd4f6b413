"""The shipped workflows, a plain agent and the intent judge, on a real model."""
