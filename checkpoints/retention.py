"""Removing what is no longer wanted: old runs, and one person's words."""

from collections.abc import AsyncIterator, Collection, Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, Select, Table, delete, exists, func, insert, select, text, true, tuple_, update
from sqlalchemy.ext.asyncio import AsyncConnection

from phasegate.checkpoints import caps, operations, tables
from phasegate.checkpoints.database import Database
from phasegate.checkpoints.runs import Row, read_on, rows
from phasegate.checkpoints.snapshot import Snapshot, StopReport, Visit
from phasegate.checkpoints.tables import runs
from phasegate.checkpoints.waking import UNFINISHED
from phasegate.core import events
from phasegate.core.caller import Caller
from phasegate.core.errors import Incompatible, InvalidInput, NotAllowed
from phasegate.core.jsontext import dumps
from phasegate.core.run import FINISHED, Frozen, Operation, Status

BATCH = 500
MAX_AGE = timedelta(days=36_500)

_CONTENT = [
    table for table in tables.metadata.tables.values() if "thread" in table.c and table not in (runs, tables.operations)
]
_PARENT = runs.alias("parent_run")
_ORDER = (runs.c.created_at, runs.c.thread)


class Pruned(Frozen):
    runs: int
    """How many were deleted, or in a dry run would be."""
    kept: int
    """How many are finished and old, but have a lease, an unsettled write, a waiting notice or a parent in use."""
    dry_run: bool


class Erased(Frozen):
    runs: list[str]
    """The ids of the runs that were erased, or in a dry run would be."""
    left: dict[str, str]
    """Each run that cannot be erased yet, and what to do about it."""
    dry_run: bool


async def prune(db: Database, caller: Caller, older_than: timedelta, *, dry_run: bool) -> Pruned:
    require_operator(caller, "prune runs")
    if not isinstance(older_than, timedelta) or not timedelta(0) <= older_than <= MAX_AGE:
        raise InvalidInput("The age must be a duration from zero to 100 years, such as timedelta(days=90).")
    cutoff = await db.clock() - older_than
    old = (
        runs.c.status.in_([status.value for status in FINISHED])
        & (runs.c.updated_at <= cutoff)
        & (runs.c.created_at <= cutoff)  # implied, but it has the index
        & (true() if caller.tenant is None else runs.c.tenant == caller.tenant)
    )
    needs_children = _PARENT.c.status.in_(UNFINISHED) | (_PARENT.c.updated_at > cutoff)  # it may be reopened
    free = (
        runs.c.holder.is_(None)
        & ~exists().where(tables.operations.c.thread == runs.c.thread, tables.operations.c.held_key.is_not(None))
        & ~exists().where(tables.notices.c.thread == runs.c.thread)
        & ~exists().where(_PARENT.c.thread == runs.c.parent, needs_children)
    )
    deleted = await _count(db, old & free) if dry_run else await _delete_runs(db, old & free)
    if not dry_run:
        await caps.tidy(db, caller.tenant)
    return Pruned(runs=deleted, kept=await _count(db, old & ~free), dry_run=dry_run)


async def _delete_runs(db: Database, unwanted: ColumnElement[bool]) -> int:
    deleted = 0
    async for threads in _batches(db, unwanted):
        async with db.transaction() as connection:
            # Asked again under the lock that every input takes, so a run either reopens or goes whole.
            still = select(runs.c.thread).where(runs.c.thread.in_(threads), unwanted).with_for_update(skip_locked=True)
            locked = (await connection.scalars(still)).all()
            await _delete(connection, [*_CONTENT, tables.operations, runs], locked)
        deleted += len(locked)
    return deleted


async def erase(db: Database, caller_id: str, caller: Caller, reason: str | None, *, dry_run: bool) -> Erased:
    require_operator(caller, "erase a caller")
    erased, left = list[str](), dict[str, str]()
    theirs = (runs.c.caller_id == caller_id) & (runs.c.tenant == caller.tenant)
    async for threads in _batches(db, theirs):
        for thread in threads:
            async with db.transaction() as connection:
                locked = rows(db).where(runs.c.thread == thread, theirs).with_for_update()
                for row in await read_on(db, connection, locked):
                    if (obstacle := _obstacle(row, left)) is not None:
                        left[row.id] = obstacle
                    elif not row.snapshot.erased:
                        erased.append(row.id)
                        if not dry_run:
                            await _erase(db, connection, row, events.Erased(by=caller.id, reason=reason or None))
    if not dry_run and not db.is_postgres:  # deleted text stays in the file, and in its log, until these are rewritten
        await db.write(text("VACUUM"))
        await db.write(text("PRAGMA wal_checkpoint(TRUNCATE)"))
    return Erased(runs=erased, left=left, dry_run=dry_run)


def _obstacle(row: Row, left: Collection[str]) -> str | None:
    """`left` has the runs that could not be erased. A parent is older than its children, so its turn comes first."""
    if row.parent_id in left:
        return f"It is part of run {row.parent_id}, which cannot be erased yet. Erase again once that can be."
    if row.busy:
        return f"Process {row.holder} is working on it. Erase again once it has stopped."
    try:
        snapshot = row.snapshot
    except Incompatible as unreadable:
        return str(unreadable)
    if snapshot.in_flight:
        return f"Its write {snapshot.unsettled[0].id} is not settled. Resume or resolve the run, then erase again."
    if snapshot.undoable or snapshot.undoing:
        return "It may still need to undo a write. Let it finish or cancel it, then erase again."
    return None


async def _erase(db: Database, connection: AsyncConnection, row: Row, account: events.Erased) -> None:
    """The run's id and its operations' ids stay, so that a repeated request still finds that it was dealt with."""
    old = row.snapshot
    bare = Snapshot(
        format=old.format,
        erased=True,
        shape=old.shape,
        seed="",
        step=old.step,
        status=row.status if row.status in FINISHED else Status.CANCELLED,
        state={},
        visit=Visit(phase=old.visit.phase, kind=old.visit.kind),
        usage=old.usage,
        stop=StopReport(reply="This run was erased."),
        operations=[_bare(operation) for operation in old.operations],
    )
    await _delete(connection, _CONTENT, [row.thread])
    if bare.operations:
        await operations.store(db, row.thread, map(operations.Changed, bare.operations), bare.format == 2, connection)
    event = {"seq": row.seq + 1, "step": old.step, "at": row.now, "kind": account.kind, "data": dumps(account.stored())}
    await connection.execute(insert(tables.journal).values(thread=row.thread, **event))
    # The new epoch fences out a holder whose lease has lapsed.
    closed = {
        "status": bare.status.value,
        "holder": None,
        "due_at": None,
        "waits_for": None,
        "flagged_at": None,
        "epoch": row.epoch + 1,
    }
    changed = update(runs).where(runs.c.thread == row.thread)
    await connection.execute(changed.values(snapshot=bare.dump(), seq=row.seq + 1, updated_at=row.now, **closed))


def _bare(operation: Operation) -> Operation:
    unsent = {} if operation.settled else {"status": "never_sent", "settled": True}
    return operation.model_copy(update={"payload": None, "description": "erased", "reason": None, **unsent})


async def _batches(db: Database, wanted: ColumnElement[bool]) -> AsyncIterator[list[str]]:
    first: Select[Any, Any] = select(*_ORDER).where(wanted).order_by(*_ORDER).limit(BATCH)
    query = first
    while found := await db.read(query):
        yield [each["thread"] for each in found]
        time, thread = found[-1].values()
        query = first.where(runs.c.created_at >= time, tuple_(*_ORDER) > (time, thread))


async def _count(db: Database, wanted: ColumnElement[bool]) -> int:
    return int((await db.read(select(func.count().label("runs")).select_from(runs).where(wanted)))[0]["runs"])


async def _delete(connection: AsyncConnection, among: Sequence[Table], threads: Sequence[str]) -> None:
    for table in among:
        await connection.execute(delete(table).where(table.c.thread.in_(threads)))


def require_operator(caller: Caller, action: str) -> None:
    if not caller.is_operator:
        raise NotAllowed(f"Only an operator may {action}. Use Caller.operator.")
