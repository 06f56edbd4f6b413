"""What the approvals inbox shows. Everything here only reads."""
