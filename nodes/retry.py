from datetime import datetime, timedelta

from phasegate.nodes.turn import Turn


def next_look(turn: Turn, *, first: float, longest: float) -> datetime:
    """When `tick` should try a stopped run again. The wait doubles with each stop in the same place."""
    visit = turn.snapshot.visit
    seconds = min(first * 2 ** min(visit.retries, 20), longest)
    visit.retries += 1
    return turn.lease.now + timedelta(seconds=seconds)
