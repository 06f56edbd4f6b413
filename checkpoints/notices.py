"""Stops that the host has yet to be told about. Each is stored by its own commit, and deleted once delivered."""

import json
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import Executable, delete, select, tuple_, update

from phasegate.checkpoints.database import Database
from phasegate.checkpoints.tables import notices
from phasegate.core.jsontext import dumps
from phasegate.core.run import Run, Status

STATUSES = (Status.NEEDS_APPROVAL, Status.HANDED_OFF, Status.OUTCOME_UNKNOWN)
RETRY_SECONDS = 30


class Notice(NamedTuple):
    thread: str
    seq: int
    run: Run


_key = tuple_(notices.c.thread, notices.c.seq)


def add(db: Database, notice: Notice) -> Executable:
    """A run that fails in the same way again has no new event, and its notice may still be here."""
    data = dumps(notice.run.model_dump(mode="json"))
    new = db.insert(notices).values(thread=notice.thread, seq=notice.seq, due_at=db.now(RETRY_SECONDS), data=data)
    return new.on_conflict_do_nothing()


async def overdue(db: Database, *, limit: int) -> list[Notice]:
    """Take notices whose delivery failed or died, and put off their next try."""
    late = select(notices.c.thread, notices.c.seq).where(notices.c.due_at <= db.now()).order_by(notices.c.due_at)
    taken = update(notices).where(_key.in_(late.limit(limit))).values(due_at=db.now(RETRY_SECONDS))
    found = await db.write(taken.returning(notices))
    readable = []
    for row in found:
        with suppress(ValueError):  # one damaged notice must not hold back the rest
            readable.append(Notice(row["thread"], row["seq"], Run.model_validate(json.loads(row["data"]))))
    return readable


async def delivered(db: Database, notice: Notice) -> None:
    await db.write(delete(notices).where(notices.c.thread == notice.thread, notices.c.seq == notice.seq))
