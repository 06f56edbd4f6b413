"""Alembic environment and revisions. Private."""
