"""The table in which operations hold their keys. A run's own record of each is in its snapshot."""

from sqlalchemy import Executable, select, update

from phasegate.checkpoints.database import Database
from phasegate.checkpoints.tables import operations
from phasegate.core.jsontext import dumps
from phasegate.core.run import Operation


def claim(db: Database, thread: str, operation: Operation, key: str) -> Executable:
    """Fails the commit if another operation holds the key. An id that was never sent can be claimed again."""
    values = {"status": operation.status, "held_key": key}
    new = db.insert(operations).values(id=operation.id, thread=thread, **values)
    return new.on_conflict_do_update(index_elements=[operations.c.id], set_=values)


def store(operation: Operation) -> Executable:
    reference = operation.reference and dumps(operation.reference)[1:-1]  # escaped, like all that comes from outside
    change = update(operations).where(operations.c.id == operation.id)
    change = change.values(status=operation.status, reference=reference)
    return change.values(held_key=None) if operation.settled else change


async def holder(db: Database, key: str) -> str | None:
    """The thread of the run whose operation holds a key."""
    found = await db.read(select(operations.c.thread).where(operations.c.held_key == key))
    return found[0]["thread"] if found else None
