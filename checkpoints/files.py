"""The content of a run's files, which is kept out of its state and its journal."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from phasegate.checkpoints.database import Database
from phasegate.checkpoints.tables import files
from phasegate.core.files import MAX_RUN_BYTES, File, TooLarge, about


async def add(db: Database, connection: AsyncConnection, thread: str, new: Sequence[File]) -> None:
    """Store files, in a transaction that holds the run's row."""
    if not new:
        return
    rows: dict[str, dict[str, Any]] = {
        (told := about(file))["id"]: told | {"thread": thread, "data": file.data} for file in new
    }
    others = select(func.sum(files.c.size)).where(files.c.thread == thread, files.c.id.not_in(rows))
    stored = await connection.scalar(others, execution_options=db.options) or 0
    if stored + sum(row["size"] for row in rows.values()) > MAX_RUN_BYTES:
        raise TooLarge(f"A run can hold {MAX_RUN_BYTES:,} bytes of files, and this one is full. Start a new run.")
    await connection.execute(db.insert(files).on_conflict_do_nothing(), [*rows.values()], execution_options=db.options)


async def read(db: Database, thread: str, ids: Sequence[str]) -> list[File]:
    """The files of these ids, in the same order. An id that the run lacks is left out."""
    found = await db.read(select(files).where(files.c.thread == thread, files.c.id.in_(ids))) if ids else []
    by_id = {row["id"]: File(row["data"], row["media_type"], row["name"]) for row in found}
    return [by_id[each] for each in ids if each in by_id]
