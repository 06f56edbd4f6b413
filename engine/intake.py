"""Committing what comes from outside, before any work follows from it."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy.ext.asyncio import AsyncConnection

from phasegate.checkpoints import files, inputs, waking
from phasegate.checkpoints.database import Disconnected
from phasegate.checkpoints.hooks import Commit
from phasegate.checkpoints.lease import Lease
from phasegate.checkpoints.runs import Row
from phasegate.checkpoints.tables import thread_of
from phasegate.core.caller import Caller
from phasegate.core.errors import Conflict, Incompatible
from phasegate.core.jsontext import digest
from phasegate.core.moment import Moment
from phasegate.core.run import FINISHED, Run
from phasegate.core.text import listed, require_name
from phasegate.engine import access, children
from phasegate.engine.admission import Arrival, Locked, Resume, Send, Tick, Voided
from phasegate.engine.driver import Driver, Opening
from phasegate.engine.fit import fit
from phasegate.engine.locking import WAIT_SECONDS, Locks
from phasegate.engine.queue import Queue
from phasegate.engine.watching import tell
from phasegate.nodes.blueprint import Blueprint
from phasegate.nodes.new_run import new_run
from phasegate.nodes.writes.sending import KEY_WAIT_SECONDS

TICK_WAIT_SECONDS = 0.1  # the run stays due, so a worker need not wait for it


@dataclass(frozen=True)
class Intake:
    driver: Driver
    blueprints: dict[str, Blueprint]
    queue: Queue
    locks: Locks
    joined: Callable[[], Awaitable[AsyncConnection]] | None = None
    """The host's transaction, if inputs are to commit or roll back with it."""

    async def start(
        self, workflow: str, run_id: str, caller: Caller, first: Send | None, state: dict[str, Any], background: bool
    ) -> Run:
        access.require_run_id(run_id)
        blueprint, leases, hooks = self.blueprints[workflow], self.driver.leases, self.driver.hooks
        seed = hooks.seed(thread_of(caller.tenant, run_id))
        row, events = new_run(blueprint, run_id, caller, seed, state, first.entry() if first else None)
        attached = first.files if first else ()
        line = nullcontext() if self.joined else self.locks.line(row.thread)  # a repeated start waits for a locked run
        if background or self.joined:
            async with line, self._transaction() as connection:
                lease = await leases.create(row, events, claim=False, within=connection)
                if lease:
                    await files.add(leases.db, connection, row.thread, attached)
                    await self.queue.enqueue(connection, row)
        else:
            self.driver.graph(blueprint)
            await hooks.before_commit(commit := Commit("start"))
            async with line, leases.db.transaction() if attached else nullcontext() as within:
                if (lease := await leases.create(row, events, claim=True, within=within)) and within:
                    await files.add(leases.db, within, row.thread, attached)
            hooks.after_commit(commit)
        if lease is None:
            return await self._repeated_start(row)
        for event in events:
            await tell(event)
        return await self._advance(blueprint, lease, Opening(events[1:])) if lease.held else row.view()

    async def _repeated_start(self, row: Row) -> Run:
        async with self._lock(row.thread, WAIT_SECONDS) as (_, found):
            pass
        if found is None or (found.caller_id, found.workflow) != (row.caller_id, row.workflow):
            raise Conflict(f"The run id {row.id!r} is taken. Choose another, or leave it out.")
        return found.view()

    async def give(self, run_id: str, arrival: Arrival, request_id: str | None, background: bool) -> Run:
        """Queue the arrival's input, and advance the run unless another process is doing so."""
        db, request_id = self.driver.leases.db, _scoped(arrival, request_id)
        background = background or self.joined is not None
        if not background:
            for blueprint in self.blueprints.values():
                self.driver.graph(blueprint)
        seconds = TICK_WAIT_SECONDS if isinstance(arrival, Tick) else WAIT_SECONDS
        async with self._lock(access.thread(arrival.caller, run_id), seconds) as (connection, row):
            if row is None:
                raise access.no_such_run(run_id)
            arrival.allow(row)
            if row.snapshot.erased:
                raise Conflict(f"Run {row.id} was erased, so it cannot be continued. Start a new run.")
            if request_id is not None and await inputs.is_repeat(db, connection, row, request_id):
                return row.view()
            at = await self._locked(connection, row, arrival)
            try:
                if new := await arrival.admit(at):
                    await inputs.add(db, connection, row, new, request_id)
                elif not arrival.wakes(at):
                    return row.view()
                outcome: Lease | Voided | None = await self._wake(connection, row, claim=not background)
            except Voided as refusal:  # otherwise it would wait for ever on an approval that nobody can decide
                await self.driver.leases.make_due(connection, row)
                outcome = refusal
        if isinstance(outcome, Voided):
            raise Conflict(str(outcome))
        if outcome is None:
            return row.view()
        resumed = arrival.entry() if isinstance(arrival, Resume) else None
        alone = arrival.alone if isinstance(arrival, Tick) else not arrival.sends
        opening = Opening(None, resumed, isinstance(arrival, Tick), arrival.sends, alone and isinstance(arrival, Tick))
        return await self._advance(at.blueprint, outcome, opening, alone=alone)

    async def _advance(self, blueprint: Blueprint, lease: Lease, opening: Opening, *, alone: bool = False) -> Run:
        began, retry = Moment(), lease.row.snapshot.visit.retry
        was_woken = retry is not None and retry.reason == "key"  # waking it has cleared its `waits_for`
        had_waited = lease.row.snapshot.in_flight or lease.row.waits_for is not None or was_woken
        run = await self.driver.advance(blueprint, lease, opening)
        row = lease.row
        if row.waits_for == waking.CHILDREN and not alone:
            run = await children.tend(self.driver, self.give, run, blueprint.limits.seconds)
        # Others are likely to be waiting for a key only if it was contested. `tick` and workers find the rest.
        freed_a_key = run.operations and (had_waited or began.seconds_ago > KEY_WAIT_SECONDS)
        if freed_a_key or (row.parent is not None and run.status in FINISHED):
            with suppress(Disconnected):  # the run's own work is safe, and `tick` will do this
                await self.wake_freed(None if freed_a_key else row.parent, only_next=was_woken)
        return run

    async def wake_freed(self, thread: str | None = None, *, only_next: bool = False) -> None:
        """Make due the runs whose key, pause or children are no longer in their way."""
        db = self.driver.leases.db
        while threads := await waking.freed(db, thread, only_next=only_next):
            async with db.transaction() as connection:
                for row in (woken := await waking.make_due(db, connection, threads)):
                    await self.queue.enqueue(connection, row)
            if len(woken) < waking.AT_A_TIME:
                return

    async def _locked(self, connection: AsyncConnection, row: Row, arrival: Arrival) -> Locked:
        at = Locked(row, self.blueprint_of(row), None, self.driver.leases.db, connection)
        try:
            return replace(at, fit=await fit(at.blueprint, row))
        except Incompatible:
            if row.version > at.blueprint.version or not await arrival.rescues(at):
                raise
        return at

    def blueprint_of(self, row: Row) -> Blueprint:
        if row.workflow not in self.blueprints:
            raise Incompatible(
                f"Run {row.id} belongs to the workflow {row.workflow!r}, and this Engine has "
                f"{listed(self.blueprints)}. Use the Engine that has it: on the command line, set `app`."
            )
        return self.blueprints[row.workflow]

    async def _wake(self, connection: AsyncConnection, row: Row, *, claim: bool) -> Lease | None:
        was_busy = row.busy
        lease = await self.driver.leases.wake(connection, row, claim=claim)
        if lease is None and not was_busy:
            await self.queue.enqueue(connection, row)
        return lease

    @asynccontextmanager
    async def _lock(self, thread: str, seconds: float) -> AsyncIterator[tuple[AsyncConnection, Row | None]]:
        if self.joined is not None:  # the host's own connection may wait, and may be the one that has the lock
            yield (connection := await self.joined()), await self.driver.leases.lock(connection, thread)
        else:
            async with self.locks.locked(thread, self._transaction, seconds) as found:
                yield found

    @asynccontextmanager
    async def _transaction(self) -> AsyncIterator[AsyncConnection]:
        if self.joined is not None:
            yield await self.joined()
        else:
            async with self.driver.leases.db.transaction() as connection:
                yield connection
                await self.driver.hooks.before_commit(commit := Commit("input"))
            self.driver.hooks.after_commit(commit)


def _scoped(arrival: Arrival, request_id: str | None) -> str | None:
    """An id that someone else used, or that was used for something else, must not silence this input."""
    if request_id is None:
        return None
    require_name("A request id", request_id)
    return digest(arrival.action, arrival.caller.id, request_id)
