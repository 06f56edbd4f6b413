"""Putting a payload into words for an approver or an operator, with its money as amounts."""
