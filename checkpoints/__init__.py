"""Everything that is stored, on SQLAlchemy. Private."""
