"""Exposes an Engine as FastAPI routes, with a chat page and an approvals inbox."""
