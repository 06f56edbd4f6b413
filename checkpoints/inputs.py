"""Each run's queue of inputs. Any process may add to it, and only the one that holds the lease takes from it."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from sqlalchemy import Executable, RowMapping, bindparam, insert, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from phasegate.checkpoints.database import Database
from phasegate.checkpoints.runs import Row
from phasegate.checkpoints.tables import inputs
from phasegate.core.errors import Conflict
from phasegate.core.events import KINDS, Entry
from phasegate.core.jsontext import dumps

E = TypeVar("E", bound=Entry)

MAX_QUEUED = 50


@dataclass(frozen=True)
class Input(Generic[E]):
    entry: E
    number: int
    after_seq: int
    """The number of the run's latest event when the input arrived."""


# Rows stay after they are taken, for their request ids. `first` keeps a long run from scanning them all.
_waiting = (inputs.c.thread == bindparam("thread"), inputs.c.number >= bindparam("first"), inputs.c.data.is_not(None))
_queued = select(inputs).where(*_waiting).order_by(inputs.c.number)


async def queued(db: Database, thread: str, *, first: int) -> list[Input[Any]]:
    return [*map(_input, await db.read(_queued, {"thread": thread, "first": first}))]


async def unread(db: Database, connection: AsyncConnection, row: Row) -> list[Entry]:
    """What waits for a run, read on a connection that the caller already holds."""
    if row.inputs < row.snapshot.first_input:
        return []
    values = {"thread": row.thread, "first": row.snapshot.first_input}
    found = await connection.execute(_queued, values, execution_options=db.options)
    return [_input(each).entry for each in found.mappings()]


async def is_repeat(db: Database, connection: AsyncConnection, row: Row, request_id: str) -> bool:
    query = select(inputs.c.number).where(inputs.c.thread == row.thread, inputs.c.request_id == request_id)
    return await connection.scalar(query, execution_options=db.options) is not None


async def add(db: Database, connection: AsyncConnection, row: Row, new: Entry, request_id: str | None) -> None:
    """Queue an input. The transaction holds the run's row, and must go on to store `row.inputs`."""
    if row.inputs - row.snapshot.first_input + 1 >= MAX_QUEUED:
        # Counted for each kind and sender, so that nobody's inputs can keep out another's.
        senders = [(each.kind, each.stored().get("by")) for each in await unread(db, connection, row)]
        if senders.count((new.kind, new.stored().get("by"))) >= MAX_QUEUED:
            raise Conflict(f"Run {row.id} has {MAX_QUEUED} inputs waiting. Let it catch up, then send this again.")
    row.inputs += 1
    values = {"thread": row.thread, "number": row.inputs, "request_id": request_id, "after_seq": row.seq}
    # Processes of the first release may read this, and they expect a signal's `data` even if it is None.
    values |= {"kind": new.kind, "data": dumps(new.stored(with_none=True))}
    await connection.execute(insert(inputs), values, execution_options=db.options)


def take(thread: str, numbers: Collection[int]) -> Executable:
    return update(inputs).where(inputs.c.thread == thread, inputs.c.number.in_(numbers)).values(data=None)


def _input(found: RowMapping) -> Input[Any]:
    return Input(KINDS[found["kind"]].of(json.loads(found["data"])), found["number"], found["after_seq"])
