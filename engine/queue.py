"""Wake-ups for workers. A job only names a run that is already due, so one that is lost or doubled does no harm."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from time import monotonic

from sqlalchemy import text
from sqlalchemy.ext.asyncio import AsyncConnection

from phasegate.checkpoints.database import Database
from phasegate.checkpoints.queue_tables import qualified
from phasegate.checkpoints.runs import Row

TIDY_SECONDS = 60
_MAX_NAME_BYTES = 40  # what Procrastinate's prefix leaves of a Postgres channel's name


def queue_name(workflow: str, version: int) -> str:
    """Each version has its own queue, so that old code is never handed a newer run."""
    return f"{version}.{workflow}".encode()[:_MAX_NAME_BYTES].decode(errors="ignore")


class Queue:
    """The sending side, in plain SQL: it works on any driver's transaction, and never imports Procrastinate."""

    def __init__(self, db: Database) -> None:
        self.db = db
        self._function = qualified(db, "phasegate_enqueue")
        self._found = False
        self._tidy_at = 0.0

    async def enqueue(self, connection: AsyncConnection, row: Row) -> None:
        """Ask a worker to look at a run, as part of the transaction that made it due."""
        if await self._exists(connection):
            job = {"queue": queue_name(row.workflow, row.version), "tenant": row.tenant, "id": row.id}
            await connection.execute(text(f"SELECT {self._function}(:queue, :tenant, :id)"), job)

    async def tidy(self) -> None:
        """Now and then, drop the jobs that no worker came for."""
        if not self.db.is_postgres or monotonic() < self._tidy_at:
            return
        self._tidy_at = monotonic() + TIDY_SECONDS
        async with self.connect() as connection:
            if await self._exists(connection):
                await connection.exec_driver_sql(
                    "DELETE FROM procrastinate_jobs WHERE id IN (SELECT id FROM procrastinate_jobs "
                    "WHERE task_name = 'phasegate.wake' AND scheduled_at < now() - interval '1 hour' "
                    "LIMIT 10000 FOR UPDATE SKIP LOCKED)"
                )

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[AsyncConnection]:
        """A connection on which Procrastinate's bare names are found. It keeps no session state, for PgBouncer."""
        async with self.db.transaction() if self.db.schema else self.db.connect() as connection:
            if self.db.schema:
                await connection.exec_driver_sql(f'SET LOCAL search_path = "{self.db.schema}"')
            yield connection

    async def _exists(self, connection: AsyncConnection) -> bool:
        if self.db.is_postgres and not self._found:
            asked = text("SELECT to_regproc(:name) IS NOT NULL")
            self._found = bool(await connection.scalar(asked, {"name": self._function}))
        return self._found
