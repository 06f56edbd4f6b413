"""When each schedule last fired. Its row is never deleted, so no time fires twice."""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import RowMapping, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from phasegate.checkpoints.database import Database
from phasegate.checkpoints.tables import schedules


async def register(db: Database, name: str, salt: str) -> None:
    """A schedule starts when it is first seen."""
    await db.write(db.insert(schedules).values(name=name, salt=salt, fired_at=db.now()).on_conflict_do_nothing())


async def read(db: Database, names: Collection[str]) -> Sequence[RowMapping]:
    return await db.read(select(schedules, db.now().label("now")).where(schedules.c.name.in_(names)))


async def move(connection: AsyncConnection, was: RowMapping, fired_at: datetime, last_run: str) -> bool:
    """False if another process has moved the schedule since it was read."""
    same = (schedules.c.name == was["name"], schedules.c.fired_at == was["fired_at"])
    moved = await connection.execute(update(schedules).where(*same).values(fired_at=fired_at, last_run=last_run))
    return moved.rowcount == 1
