"""A worker inside a host's own process."""

from phasegate.hosts.worker import Worker

__all__ = ["Worker"]
