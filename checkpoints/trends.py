"""A workflow's outcomes, waiting time and cost, for the runs that started in each of several periods.

The work is bounded however many runs there are. Outcomes are counted for the newest MOST_RUNS. Waits and costs are in
the journals, and those are read for an even sample of the runs.
"""

import json
import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal

from sqlalchemy import RowMapping, Subquery, and_, case, func, select

from phasegate.checkpoints.database import Database
from phasegate.checkpoints.tables import journal, runs
from phasegate.core import events
from phasegate.core.run import FINISHED, Status

MOST_RUNS = 100_000
SAMPLE = 1_000

_AWAITED = {Status.NEEDS_INPUT.value: "caller", Status.NEEDS_APPROVAL.value: "approval"}


@dataclass
class Period:
    start: datetime
    statuses: Counter[str] = field(default_factory=Counter)
    waits: dict[str, float] = field(default_factory=dict)
    """The median seconds that a run waited for its "caller", an "approval" or anything "other", if it did at all."""
    cost: Decimal | None = Decimal(0)
    """US dollars. It is None if the period has runs, and none of them is in the sample."""


@dataclass
class Trends:
    periods: list[Period]
    is_cut: bool
    """Whether older runs were left out."""
    one_in: int
    """How many runs each one in the sample stands for."""
    unpriced_calls: int
    """How many of the sample's answered model calls were free, or had no known price."""


async def trends(db: Database, tenant: str | None, workflow: str, starts: Sequence[datetime], now: datetime) -> Trends:
    """`starts` are the beginnings of the periods, oldest first. The last period runs until now."""
    place = case(*((runs.c.created_at >= start, n) for n, start in reversed([*enumerate(starts)])), else_=0)
    newest = select(runs.c.thread, runs.c.status, runs.c.created_at, place.label("place"))
    newest = newest.where(runs.c.tenant == tenant, runs.c.workflow == workflow, runs.c.created_at >= starts[0])
    found = newest.order_by(runs.c.created_at.desc()).limit(MOST_RUNS).subquery()
    periods = [Period(start) for start in starts]
    counts = select(found.c.place, found.c.status, func.count().label("runs")).group_by(found.c.place, found.c.status)
    for row in await db.read(counts):
        periods[row["place"]].statuses[row["status"]] = row["runs"]
    total = sum(period.statuses.total() for period in periods)
    one_in, unpriced = max(math.ceil(total / SAMPLE), 1), 0
    sample = await _sample(db, found, one_in)
    journals = await _journals(db, [thread for threads in sample.values() for thread in threads])
    for number, period in enumerate(periods):
        unpriced += _measure(period, [journals[thread] for thread in sample[number]], now)
    return Trends(periods, total == MOST_RUNS, one_in, unpriced)


async def _sample(db: Database, found: Subquery, one_in: int) -> dict[int, list[str]]:
    number = func.row_number().over(order_by=found.c.created_at.desc()).label("number")
    numbered, sample = select(found.c.thread, found.c.place, number).subquery(), defaultdict(list)
    for row in await db.read(select(numbered).where(numbered.c.number % one_in == 0)):
        sample[row["place"]].append(row["thread"])
    return sample


async def _journals(db: Database, threads: Sequence[str]) -> dict[str, list[RowMapping]]:
    """Each run's model calls and stops, with the time of the event that followed."""
    later, found = journal.alias("later"), defaultdict(list)
    follows = and_(later.c.thread == journal.c.thread, later.c.seq == journal.c.seq + 1)
    until = select(later.c.at).where(follows).scalar_subquery().label("until")
    query = select(journal.c.thread, journal.c.kind, journal.c.at, journal.c.data, until)
    kinds = (events.ModelCalled.kind, events.Stopped.kind)
    for row in await db.read(query.where(journal.c.thread.in_(threads), journal.c.kind.in_(kinds))):
        found[row["thread"]].append(row)
    return found


def _measure(period: Period, journals: Sequence[Sequence[RowMapping]], now: datetime) -> int:
    """Fill in a period's waits and cost, and return how many calls had no price."""
    waits, cost, unpriced = defaultdict[str, list[float]](list), Decimal(0), 0
    for rows in journals:
        waited = defaultdict[str, float](float)
        for row in rows:
            data = json.loads(row["data"])
            if row["kind"] == events.ModelCalled.kind:
                cost += Decimal(data.get("cost", 0))
                unpriced += "cost" not in data and "error" not in data
            elif data["status"] not in FINISHED:
                seconds = ((row["until"] or now) - row["at"]).total_seconds()
                waited[_AWAITED.get(data["status"], "other")] += max(seconds, 0)
        for name, seconds in waited.items():
            waits[name].append(seconds)
    period.waits = {name: statistics.median(seconds) for name, seconds in waits.items()}
    if period.statuses:
        period.cost = cost * period.statuses.total() / len(journals) if journals else None
    return unpriced
