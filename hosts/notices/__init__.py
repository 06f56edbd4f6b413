"""Tells people about the runs that need them, through Slack, e-mail, a signed webhook or another service."""
