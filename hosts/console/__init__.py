"""What the operator console shows. Everything here only reads, within the operator's own tenant."""
