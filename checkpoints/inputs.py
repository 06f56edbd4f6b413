"""The queue of what has reached a run from outside. Anyone may add to it; only the lease's holder takes from it."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Executable, bindparam, func, insert, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from phasegate.checkpoints.database import Database
from phasegate.checkpoints.runs import Row
from phasegate.checkpoints.tables import inputs
from phasegate.core.errors import Conflict
from phasegate.core.jsontext import dumps

Kind = Literal["message", "signal", "decision", "resolve", "cancel", "back"]

MAX_QUEUED = 50


@dataclass(frozen=True)
class Input:
    kind: Kind
    data: dict[str, Any]
    number: int = 0
    after_seq: int = 0


# Rows stay after they are taken, for their request ids. `first` keeps a long run from scanning them all.
_waiting = (inputs.c.thread == bindparam("thread"), inputs.c.number >= bindparam("first"), inputs.c.data.is_not(None))
_queued = select(inputs).where(*_waiting).order_by(inputs.c.number)
_count = select(func.count()).where(*_waiting)


async def queued(db: Database, thread: str, *, first: int) -> list[Input]:
    found = await db.read(_queued, {"thread": thread, "first": first})
    return [Input(row["kind"], json.loads(row["data"]), row["number"], row["after_seq"]) for row in found]


async def is_repeat(db: Database, connection: AsyncConnection, row: Row, request_id: str) -> bool:
    query = select(inputs.c.number).where(inputs.c.thread == row.thread, inputs.c.request_id == request_id)
    return await connection.scalar(query, execution_options=db.options) is not None


async def add(db: Database, connection: AsyncConnection, row: Row, new: Input, request_id: str | None) -> None:
    """Queue an input. The transaction holds the run's row, and must go on to store `row.inputs`."""
    first = row.snapshot.first_input
    # A full queue must never keep out a cancel or a decision.
    if new.kind in ("message", "signal") and row.inputs - first + 1 >= MAX_QUEUED:
        waiting = await connection.scalar(_count, {"thread": row.thread, "first": first}, execution_options=db.options)
        if (waiting or 0) >= MAX_QUEUED:
            raise Conflict(f"Run {row.id} has {MAX_QUEUED} inputs waiting. Let it catch up, then send this again.")
    row.inputs += 1
    values = {"thread": row.thread, "number": row.inputs, "request_id": request_id, "after_seq": row.seq}
    values |= {"kind": new.kind, "data": dumps(new.data)}
    await connection.execute(insert(inputs), values, execution_options=db.options)


def take(thread: str, numbers: Collection[int]) -> Executable:
    return update(inputs).where(inputs.c.thread == thread, inputs.c.number.in_(numbers)).values(data=None)
