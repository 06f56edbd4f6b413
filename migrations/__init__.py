"""The Alembic environment and revisions. It is handed the metadata, and never imports it."""

VERSION_TABLE = "phasegate_version"

REVISIONS = ("0001", "0002")
"""Oldest first. Listed here so that checking a database needs no import of Alembic."""
