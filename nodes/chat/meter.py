"""The run that a model's requests count against."""

import asyncio
from dataclasses import dataclass, field

from phasegate.checkpoints.work.unit import UnitOfWork
from phasegate.core.limits import Limits


@dataclass(frozen=True)
class Meter:
    """A turn's limits, and the journal that records its requests."""

    work: UnitOfWork
    limits: Limits
    version: int
    down: set[object] = field(default_factory=set)
    """The models that have failed in this turn, so that its later steps go straight to a backup."""
    loop: asyncio.AbstractEventLoop = field(default_factory=asyncio.get_running_loop)
    """The event loop of the turn. Only code on it may change `work`."""

    @property
    def seconds_left(self) -> float:
        return self.limits.seconds - self.work.seconds_spent
