"""Notices by Slack, e-mail or a signed webhook. They need the extra `notices`."""

from phasegate.hosts.notices.notifier import Notifier

__all__ = ["Notifier"]
