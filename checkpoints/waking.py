"""Making runs due once what they wait for is out of the way: another run's key, a pause, or their own children.

It looks at how things stand, and not at what has just happened, so no crash or race can lose a wake-up.
"""

from sqlalchemy import exists, func, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from phasegate.checkpoints.database import Database
from phasegate.checkpoints.pauses import IN_FORCE
from phasegate.checkpoints.runs import PAUSE, Row, read_on
from phasegate.checkpoints.tables import operations, pauses, runs
from phasegate.core.run import FINISHED, Status

CHILDREN = "children"
AT_A_TIME = 1_000
FOR_ONE_KEY = 20  # at a sweep; only one can take it, and each that does wakes the next
UNFINISHED = [status.value for status in Status if status not in FINISHED]

_child = runs.alias("child")
_WAITS = runs.c.waits_for.is_not(None) & runs.c.holder.is_(None)
_IS_FREE = (
    ~exists().where(operations.c.held_key == runs.c.waits_for)
    & ~exists().where(pauses.c.id == runs.c.waits_for, IN_FORCE)
    & ~exists().where(_child.c.parent == runs.c.thread, _child.c.status.in_(UNFINISHED))
)


async def freed(db: Database, thread: str | None = None, *, only_next: bool = False) -> list[str]:
    """The threads of the runs that wait for nothing any more."""
    place = func.row_number().over(partition_by=runs.c.waits_for, order_by=runs.c.created_at).label("place")
    query = select(runs.c.thread, runs.c.waits_for, place).where(_WAITS, _IS_FREE)
    free = (query if thread is None else query.where(runs.c.thread == thread)).subquery()
    is_for_all = (free.c.waits_for == CHILDREN) | free.c.waits_for.startswith(PAUSE)
    first = (
        select(free.c.thread).where(is_for_all | (free.c.place <= (1 if only_next else FOR_ONE_KEY))).limit(AT_A_TIME)
    )
    return [row["thread"] for row in await db.read(first)]


async def children_to_tend(db: Database, parent: str) -> list[str]:
    """The ids of a run's children that are due, or that are waiting for children of their own."""
    wanted = (runs.c.due_at <= db.now()) | (runs.c.waits_for == CHILDREN)
    return [row["id"] for row in await db.read(select(runs.c.id).where(runs.c.parent == parent, wanted))]


async def make_due(db: Database, connection: AsyncConnection, threads: list[str]) -> list[Row]:
    idle = select(runs.c.thread).where(runs.c.thread.in_(threads), _WAITS).with_for_update(skip_locked=True)
    woken = update(runs).where(runs.c.thread.in_(idle)).values(due_at=db.now(), waits_for=None)
    return await read_on(db, connection, woken.returning(runs, runs.c.due_at.label("now")), whole=False)
