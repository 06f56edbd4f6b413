"""The table of operations. Each row holds its operation's key, and in format 2 its whole record too."""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from sqlalchemy import Boolean, Executable, bindparam, case, func, null, select, update
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.asyncio import AsyncConnection

from phasegate.checkpoints.database import Database
from phasegate.checkpoints.tables import operations, runs
from phasegate.core.jsontext import dumps, escaped
from phasegate.core.run import Operation

Names = Sequence[tuple[str, str]]
"""The workflow and effect that make a write, and then the workflow and phase of each of the run's ancestors."""


@dataclass(frozen=True)
class Changed:
    """An operation as it is to be stored."""

    operation: Operation
    position: int | None = None
    key: str | None = None
    """A key to take. An operation keeps the one that it has until it is stored as settled."""
    sending_as: Names | None = None
    """It is given for as long as an attempt may be on its way, and cleared by a change without it."""


async def store(
    db: Database, thread: str, changes: Iterable[Changed], whole: bool, connection: AsyncConnection
) -> None:
    """Fails the commit if another operation holds a key. With `whole`, the rows take the records themselves."""
    latest: dict[str, Changed] = {}
    for change in changes:
        if earlier := latest.get(change.operation.id):
            key = change.key or (None if change.operation.settled else earlier.key)
            change = replace(change, position=change.position or earlier.position, key=key)
        latest[change.operation.id] = change
    # Keys are freed before any is taken, and taken in one order, so that two commits cannot wait for each other.
    ordered = sorted(latest.values(), key=lambda each: "" if each.key in (None, each.operation.id) else each.key or "")
    rows = [_row(thread, change, whole) for change in ordered]
    await connection.execute(_upsert(db.is_postgres), rows, execution_options=db.options)


def _row(thread: str, change: Changed, whole: bool) -> dict[str, object]:
    operation = change.operation
    return {
        "id": operation.id,
        "thread": thread,
        "status": operation.status,
        "reference": operation.reference and escaped(operation.reference),
        "held_key": change.key,
        "frees": operation.settled and change.key is None,
        "position": change.position,
        "data": dumps(operation.model_dump(mode="json", exclude_defaults=True)) if whole else None,
        "sending_until": operation.deadline if change.sending_as else None,
        "sending_as": change.sending_as and dumps(change.sending_as),
    }


@cache
def _upsert(is_postgres: bool) -> Executable:
    new = postgresql.insert(operations) if is_postgres else sqlite.insert(operations)
    changes = {name: new.excluded[name] for name in ("status", "reference", "data", "sending_until", "sending_as")}
    position, key = (func.coalesce(new.excluded[name], operations.c[name]) for name in ("position", "held_key"))
    held_key = case((bindparam("frees", type_=Boolean), null()), else_=key)
    return new.on_conflict_do_update(
        index_elements=[operations.c.id], set_={**changes, "position": position, "held_key": held_key}
    )


def free_unsent_keys(thread: str) -> Executable:
    """An operation that waits for its turn holds its own id, which stands in nobody's way."""
    unsent = (operations.c.thread == thread, operations.c.status == "claimed", operations.c.held_key != operations.c.id)
    return update(operations).where(*unsent).values(held_key=operations.c.id)


async def holders(db: Database, keys: Collection[str]) -> dict[str, str]:
    """The id of the operation that holds each of these keys, for those that are held."""
    found = await db.read(select(operations.c.held_key, operations.c.id).where(operations.c.held_key.in_(keys)))
    return {row["held_key"]: row["id"] for row in found}


async def in_use(db: Database, keys: Collection[str]) -> dict[str, bool]:
    """Those of these keys that are held, and for each whether a process is working on the run that holds it."""
    is_active = (runs.c.holder.is_not(None) & (runs.c.due_at > db.now())).label("is_active")
    query = select(operations.c.held_key, is_active).join(runs, runs.c.thread == operations.c.thread)
    return {row["held_key"]: row["is_active"] for row in await db.read(query.where(operations.c.held_key.in_(keys)))}


async def unanswered(db: Database, ids: Collection[str]) -> list[str]:
    """Those of these operations that have an attempt on its way."""
    query = select(operations.c.id).where(operations.c.id.in_(ids), operations.c.sending_until > db.now())
    return [row["id"] for row in await db.read(query)]


async def records(db: Database, connection: AsyncConnection, threads: Collection[str]) -> dict[str, list[str]]:
    """The operations of runs in format 2, as JSON."""
    query = select(operations.c.thread, operations.c.data).where(operations.c.thread.in_(threads))
    found: dict[str, list[str]] = {thread: [] for thread in threads}
    rows = await connection.execute(query.order_by(operations.c.position), execution_options=db.options)
    for thread, data in rows.all():
        found[thread].append(data)
    return found


def load(records: Sequence[str]) -> list[Operation]:
    """Every turn reads all of its run's operations, so they are parsed in one go."""
    return [*map(Operation.model_validate, json.loads(f"[{','.join(records)}]"))]


async def known(db: Database, references: Collection[str]) -> set[str]:
    """Those of these references that some operation has."""
    by_text = {escaped(each): each for each in references}
    found = await db.read(select(operations.c.reference).where(operations.c.reference.in_(by_text)))
    return {by_text[row["reference"]] for row in found}
