"""When `tick` should try a stopped run again."""

import random
from dataclasses import dataclass
from datetime import datetime, timedelta

from phasegate.checkpoints.snapshot import Retry, Visit

JITTER = 0.25  # so that runs which failed together do not all come back together


@dataclass(frozen=True)
class Backoff:
    """Waits that double from `first` to `longest` seconds, for as long as a run keeps stopping for one `reason`."""

    reason: str
    first: float
    longest: float
    tries: int | None = None
    at_least: float = 0
    """A wait that the other side asked for."""


def schedule(visit: Visit, backoff: Backoff | None, now: datetime, inputs: int) -> datetime | None:
    """Count this stop in the visit, and return the time of the next try. A step with no `backoff` renews the tries."""
    planned = visit.retry
    if backoff is None or (planned is not None and planned.reason != backoff.reason):
        visit.retries, visit.retry, planned = 0, None, None
    if backoff is None:
        return None
    earliest = now + timedelta(seconds=min(backoff.at_least, backoff.longest) * random.uniform(1, 1 + JITTER))
    # Only a try that was planned is spent. One that a message or an early `resume` brought about is free.
    if planned is not None and (planned.at is None or now < planned.at):
        at = planned.at
    else:
        visit.retries += planned is None or planned.inputs == inputs
        seconds = min(backoff.first * 2 ** min(visit.retries - 1, 20), backoff.longest)
        is_spent = backoff.tries is not None and visit.retries > backoff.tries
        at = None if is_spent else now + timedelta(seconds=seconds * random.uniform(1 - JITTER, 1))
    visit.retry = Retry(reason=backoff.reason, at=at and max(at, earliest), inputs=inputs)
    return visit.retry.at
