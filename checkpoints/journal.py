"""Reading a run's journal. Only the lease's holder adds to it, as part of a commit."""

import json
from collections.abc import Collection
from typing import Any
from uuid import UUID

from sqlalchemy import RowMapping, bindparam, or_, select
from sqlalchemy.ext.asyncio import AsyncConnection

from phasegate.checkpoints import pieces
from phasegate.checkpoints.database import Database
from phasegate.checkpoints.tables import checkpoints, journal
from phasegate.core.errors import Incompatible
from phasegate.core.events import Entry, Message, Nudge, Reply, ToolCalled
from phasegate.core.run import Event

SPOKEN = (Message.kind, Reply.kind)
WORKING = (ToolCalled.kind, Nudge.kind)  # a model sees these only during the visit that made them
WINDOW = 200  # so that a turn costs the same however long the run has been

_recent = (
    select(journal)
    .where(journal.c.thread == bindparam("thread"))
    .where(or_(journal.c.kind.in_(SPOKEN), journal.c.kind.in_(WORKING) & (journal.c.step > bindparam("since"))))
    .order_by(journal.c.seq.desc())
    .limit(WINDOW)
)


async def read(db: Database, thread: str, *, after: int, limit: int) -> list[Event]:
    query = select(journal).where(journal.c.thread == thread, journal.c.seq > after).order_by(journal.c.seq)
    return [_event(found) for found in await db.read(query.limit(limit))]


async def of_kinds(db: Database, thread: str, kinds: Collection[type[Entry]]) -> list[Event]:
    query = select(journal).where(journal.c.thread == thread, journal.c.kind.in_([kind.kind for kind in kinds]))
    return [_event(found) for found in await db.read(query.order_by(journal.c.seq))]


async def recent(db: Database, thread: str, *, since: int) -> list[Event]:
    """The latest conversation, with the calls made after step `since`."""
    return [_event(found) for found in reversed(await db.read(_recent, {"thread": thread, "since": since}))]


async def state_after(db: Database, connection: AsyncConnection, thread: str, step: int) -> dict[str, Any]:
    """The state that a step left. Step 0 is the run's start."""
    if step == 0:
        query = select(journal.c.data).filter_by(thread=thread, seq=1)
    else:
        query = select(checkpoints.c.data).filter_by(thread=thread, namespace="", id=str(UUID(int=step)))
    data = json.loads((await connection.execute(query, execution_options=db.options)).scalar_one())
    if step > 0:
        await restore_state(db, connection, thread, data[0])
    state: dict[str, Any] = data["state"] if step == 0 else data[0]["channel_values"]["state"]
    return state


async def restore_state(db: Database, connection: AsyncConnection, thread: str, checkpoint: dict[str, Any]) -> None:
    """Put a large state, which is stored in pieces, back into its checkpoint."""
    if (id := checkpoint.pop("pieces", None)) is not None:
        if (bulk := await pieces.load(db, connection, thread, id)) is None:
            raise Incompatible(f"Part of an earlier state of run {thread} is missing. Restore it from a backup.")
        checkpoint["channel_values"]["state"] = json.loads("{" + "".join(bulk.parts))["state"]


def _event(found: RowMapping) -> Event:
    return Event(found["seq"], found["step"], found["at"], found["kind"], json.loads(found["data"]))
