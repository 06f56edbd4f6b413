"""Committing what comes from outside, before any work follows from it."""

import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy.ext.asyncio import AsyncConnection

from phasegate.checkpoints import inputs
from phasegate.checkpoints.inputs import Input
from phasegate.checkpoints.lease import Lease
from phasegate.checkpoints.runs import Row
from phasegate.checkpoints.snapshot import Snapshot, Visit
from phasegate.checkpoints.tables import thread_of
from phasegate.core.caller import Caller
from phasegate.core.errors import Conflict, Incompatible, InvalidInput
from phasegate.core.run import Event, Run, Status
from phasegate.core.text import is_name, listed
from phasegate.engine import admission
from phasegate.engine.driver import Driver, tell
from phasegate.engine.fit import fit
from phasegate.nodes.blueprint import Blueprint

Enqueue = Callable[[AsyncConnection, Row], Awaitable[None]]
"""Asks a worker to look at a run, as part of the transaction that made it due."""


@dataclass
class Locked:
    """A run that nobody else can change until the input is committed."""

    row: Row
    blueprint: Blueprint
    phase: str
    connection: AsyncConnection


Admit = Callable[[Locked], Awaitable[Input | None] | Input | None]


@dataclass(frozen=True)
class Intake:
    driver: Driver
    blueprints: Mapping[str, Blueprint]
    enqueue: Enqueue
    joined: Callable[[], Awaitable[AsyncConnection]] | None = None
    """The host's transaction, if inputs are to commit or roll back with it."""

    async def start(
        self,
        blueprint: Blueprint,
        run_id: str,
        caller: Caller,
        text: str | None,
        state: dict[str, Any],
        background: bool,
    ) -> Run:
        row, events = _new_run(blueprint, run_id, caller, text, state)
        leases = self.driver.leases
        if background or self.joined:
            async with self._transaction() as connection:
                lease = await leases.create(row, events, claim=False, within=connection)
                if lease:
                    await self.enqueue(connection, row)
        else:
            self.driver.graph(blueprint)
            lease = await leases.create(row, events, claim=True)
        if lease is None:
            return await self._repeated_start(row)
        for event in events:
            tell(event)
        return await self.driver.advance(blueprint, lease, history=events[1:]) if lease.held else row.view()

    async def _repeated_start(self, row: Row) -> Run:
        async with self._transaction() as connection:
            found = await self.driver.leases.lock(connection, row.thread)
        if found is None or (found.caller_id, found.workflow) != (row.caller_id, row.workflow):
            raise Conflict(f"The run id {row.id!r} is taken. Choose another, or leave it out.")
        return found.view()

    async def give(
        self,
        run_id: str,
        caller: Caller,
        allow: Callable[[Row, Caller], None],
        admit: Admit,
        *,
        request_id: str | None = None,
        background: bool = False,
        resumed: Mapping[str, Any] | None = None,
    ) -> Run:
        """Queue what `admit` returns, and advance the run unless another process is doing so."""
        background = background or self.joined is not None
        if not background:
            for blueprint in self.blueprints.values():
                self.driver.graph(blueprint)
        async with self._transaction() as connection:
            row = await self.driver.leases.lock(connection, thread(caller, run_id))
            if row is None:
                raise admission.no_such_run(run_id)
            allow(row, caller)
            if row.snapshot.erased:
                raise Conflict(f"Run {row.id} was erased, so it cannot be continued. Start a new run.")
            if request_id is not None and await inputs.is_repeat(self.driver.leases.db, connection, row, request_id):
                return row.view()
            blueprint = self.blueprint_of(row)
            admitted = admit(Locked(row, blueprint, fit(blueprint, row).phase, connection))
            if (new := await admitted if isinstance(admitted, Awaitable) else admitted) is not None:
                await inputs.add(self.driver.leases.db, connection, row, new, request_id)
            elif not (row.due or (resumed is not None and row.status not in _AT_REST)):
                return row.view()
            lease = await self._wake(connection, row, claim=not background)
        return row.view() if lease is None else await self.driver.advance(blueprint, lease, **resumed or {})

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
            await self.enqueue(connection, row)
        return lease

    @asynccontextmanager
    async def _transaction(self) -> AsyncIterator[AsyncConnection]:
        if self.joined is not None:
            yield await self.joined()
        else:
            async with self.driver.leases.db.transaction() as connection:
                yield connection


_AT_REST = set(Status) - {Status.RUNNING, Status.WAITING, Status.LIMIT_REACHED, Status.ERROR, Status.OUTCOME_UNKNOWN}


def _is_run_id(text: str) -> bool:
    return is_name(text) and "/" not in text


def thread(caller: Caller, run_id: str) -> str:
    if not _is_run_id(run_id):
        raise admission.no_such_run(run_id)
    return thread_of(caller.tenant, run_id)


def _new_run(
    blueprint: Blueprint, run_id: str, caller: Caller, text: str | None, state: dict[str, Any]
) -> tuple[Row, list[Event]]:
    if not _is_run_id(run_id):
        raise InvalidInput("A run's id must be 1 to 200 printable characters, with no `/`.")
    start, now = blueprint.start, datetime.now(UTC)
    progress = blueprint.progress(start)
    snapshot = Snapshot(
        format=1,
        shape=blueprint.shape,
        seed=secrets.token_hex(16),
        roles=sorted(caller.roles),
        state=state,
        visit=Visit(phase=start.name, kind=start.kind),
        progress=progress,
        entered={start.name: 0},
    )
    started = {"by": caller.id, "version": blueprint.version, "phase": start.name, "state": state}
    events = [Event(1, 0, now, "started", started | ({"progress": progress.model_dump()} if progress else {}))]
    if text is not None:
        events.append(Event(2, 0, now, "message", {"text": text}))
    row = Row(
        thread=thread_of(caller.tenant, run_id),
        id=run_id,
        tenant=caller.tenant,
        caller_id=caller.id,
        workflow=blueprint.name,
        version=blueprint.version,
        phase=start.name,
        seq=len(events),
        created_at=now,
        updated_at=now,
        now=now,
        text=snapshot.dump(),
    )
    row.snapshot = snapshot
    return row, events
