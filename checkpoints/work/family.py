"""A run's children: starting them, cancelling them, and counting what they have used and written."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial

from sqlalchemy.ext.asyncio import AsyncConnection

from phasegate.checkpoints import inputs, runs
from phasegate.checkpoints.runs import Row
from phasegate.checkpoints.snapshot import stands
from phasegate.checkpoints.tables import thread_of
from phasegate.checkpoints.work.unit import UnitOfWork
from phasegate.core import events
from phasegate.core.descriptions import in_words
from phasegate.core.run import FINISHED, Event, Usage

NewRun = tuple[Row, list[Event]]


@dataclass(frozen=True)
class Family:
    work: UnitOfWork

    async def start(
        self, workflow: str, ids: list[str], new: Sequence[NewRun], stamps: list[str], writes: bool
    ) -> None:
        """Create the `new` runs in the next commit. The other ids are of children that an earlier visit started."""
        work, snapshot = self.work, self.work.snapshot
        earlier = await self._rows([*{*ids} - {row.id for row, _ in new}])
        snapshot.children_usage, snapshot.visit.children = _total(earlier), stamps
        snapshot.children, snapshot.awaits_children, snapshot.fan_outs = ids, True, snapshot.fan_outs + 1
        if writes:
            snapshot.last_sent = snapshot.step + 1
        work.record(events.ChildrenStarted(workflow=workflow, ids=ids), partial(self._create, new))

    async def _create(self, new: Sequence[NewRun], connection: AsyncConnection) -> None:
        for row, journal in new:
            await self.work.lease.leases.create(row, journal, claim=False, within=connection)

    async def read(self) -> list[Row]:
        """The present children, in order. What they have used so far is added to the run's usage."""
        children = await self._rows(self.work.snapshot.children)
        self.work.count_children(_total(children))
        return children

    def finish(self, children: Sequence[Row]) -> bool:
        """Stop waiting for these children, which have all ended. True if they have left writes standing."""
        snapshot = self.work.snapshot
        counted = snapshot.unfinished[phase].children if (phase := snapshot.visit.phase) in snapshot.unfinished else {}
        written = [words for child in children if child.id not in counted for words in written_by(child)]
        snapshot.written_by_children, snapshot.awaits_children = snapshot.written_by_children + written, False
        return bool(written)

    def cancel(self, order: events.Cancel) -> None:
        """Queue a cancel for each unfinished child, once."""
        if not self.work.snapshot.has_cancelled_children:
            self.work.snapshot.has_cancelled_children = True
            self.work.also(partial(self._cancel, order, self.work.snapshot.children))

    async def _cancel(self, order: events.Cancel, ids: Sequence[str], connection: AsyncConnection) -> None:
        leases = self.work.lease.leases
        for thread in sorted(thread_of(self.work.row.tenant, each) for each in ids):
            if (row := await leases.lock(connection, thread)) is not None and row.status not in FINISHED:
                await inputs.add(leases.db, connection, row, order, None)
                await leases.wake(connection, row, claim=False)

    async def _rows(self, ids: Sequence[str]) -> list[Row]:
        threads = [thread_of(self.work.row.tenant, each) for each in ids]
        found = await runs.among(self.work.lease.db, threads) if ids else {}
        return [found[each] for each in ids if each in found]


def written_by(child: Row) -> list[str]:
    """What a child and its own children have left standing, in words."""
    return [in_words(each) for each in child.snapshot.operations if stands(each)] + child.snapshot.written_by_children


def _total(children: Sequence[Row]) -> Usage:
    used = [row.snapshot.usage for row in children]
    costs = [each.cost for each in used if each.cost is not None]
    counts = {name: sum(getattr(each, name) for each in used) for name in Usage.model_fields if name != "cost"}
    return Usage(cost=sum(costs, Decimal(0)) if len(costs) == len(used) else None, **counts)
