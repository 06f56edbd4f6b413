"""A pool of connections, its transactions and its clock."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, nullcontext
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Executable,
    Interval,
    RowMapping,
    Table,
    bindparam,
    event,
    func,
    select,
    type_coerce,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import DBAPIError, IntegrityError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.ext.asyncio import AsyncConnection, create_async_engine

from phasegate.checkpoints import connecting
from phasegate.checkpoints.hooks import StorageHooks
from phasegate.checkpoints.tables import Instant
from phasegate.core.errors import DatabaseError
from phasegate.core.moment import Moment

# The timeout frees a run's row from a process that froze inside a transaction.
_BEGIN_POSTGRES = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '10s'"
POOL_SECONDS = 60
_NO_SYNC = "PRAGMA synchronous=OFF"


class Disconnected(DatabaseError):
    """A statement failed. If it was a commit, it may have landed all the same."""


class Unwritable(Disconnected):
    """The database refused a write, because it is read-only or its disk is full. Nothing was committed."""


class Database:
    def __init__(
        self, url: str, schema: str | None = None, pool_size: int = 10, hooks: StorageHooks | None = None
    ) -> None:
        self.url, self.hooks = connecting.read_url(url), hooks or StorageHooks()
        schema = connecting.schema_in(url) if schema is None else schema
        if schema is not None:
            connecting.require_schema_name(self.url, schema)
        self.schema = schema
        self.is_postgres = self.url.get_backend_name() == "postgresql"
        self.options: dict[str, Any] = {"schema_translate_map": {None: schema}} if schema else {}
        self._refused_at: Moment | None = None
        self._shared = max(pool_size - self.is_postgres, 1)  # one connection is kept for heartbeats
        self._writer, self._room = asyncio.Lock(), asyncio.Semaphore(self._shared)
        self._engine = create_async_engine(
            self.url,
            isolation_level="AUTOCOMMIT",
            pool_size=pool_size,
            max_overflow=0,
            pool_timeout=POOL_SECONDS,
            pool_reset_on_return=None,
            skip_autocommit_rollback=True,
            hide_parameters=True,
            connect_args=connecting.connect_args(self.url),
            execution_options=self.options,
        )
        connecting.look_after(self._engine.sync_engine)
        if not (self.is_postgres or self.hooks.syncs_to_disk):
            event.listen(self._engine.sync_engine, "connect", lambda new, _: new.cursor().execute(_NO_SYNC))

    @property
    def was_unwritable(self) -> bool:
        """Whether it has refused one of this process's writes in the last few minutes."""
        return self._refused_at is not None and self._refused_at.seconds_ago < 600

    def now(self, plus_seconds: float = 0) -> ColumnElement[datetime]:
        """The database's clock, read each time that a statement runs. SQLite's is this machine's."""
        ahead = timedelta(seconds=plus_seconds)
        if self.is_postgres:
            offset = bindparam(None, type_=Interval, callable_=lambda: self.hooks.clock_ahead + ahead)
            return type_coerce(func.statement_timestamp() + offset, Instant)
        return bindparam(None, type_=Instant, callable_=lambda: datetime.now(UTC) + self.hooks.clock_ahead + ahead)

    async def clock(self) -> datetime:
        now: datetime = (await self.read(select(self.now().label("now"))))[0]["now"]
        return now

    def insert(self, table: Table) -> postgresql.Insert | sqlite.Insert:
        """An insert that can say what to do on a conflict."""
        return postgresql.insert(table) if self.is_postgres else sqlite.insert(table)

    async def read(self, statement: Executable, values: Mapping[str, Any] | None = None) -> Sequence[RowMapping]:
        async with self.connect() as connection:
            return (await connection.execute(statement, values)).mappings().all()

    async def write(
        self, statement: Executable, values: Mapping[str, Any] | None = None, *, is_urgent: bool = False
    ) -> Sequence[RowMapping]:
        """Commit one statement. One that `is_urgent` does not queue for a connection."""
        async with self._one_writer(), self.connect(is_urgent=is_urgent) as connection:
            result = await connection.execute(statement, values)
            return result.mappings().all() if result.returns_rows else []

    @asynccontextmanager
    async def connect(self, *, is_urgent: bool = False) -> AsyncIterator[AsyncConnection]:
        room = None if is_urgent else await self._wait_for_room()
        try:
            connection = await self._engine.connect()
            try:
                yield connection
            finally:
                await connection.close()
        except IntegrityError:
            raise
        except (DBAPIError, PoolTimeout) as error:
            if connecting.refusal_to_write(error) is None:
                raise Disconnected(connecting.failure(self.url, error)) from None
            self._refused_at = Moment()
            raise Unwritable(connecting.failure(self.url, error)) from None
        finally:
            if room is not None:
                room.release()

    async def _wait_for_room(self) -> asyncio.Semaphore:
        room = self._room
        try:
            async with asyncio.timeout(POOL_SECONDS) if room.locked() else nullcontext():
                await room.acquire()
        except TimeoutError:
            raise Disconnected(f"No database connection came free in {POOL_SECONDS} s. Raise `pool_size`.") from None
        return room

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[AsyncConnection]:
        async with self._one_writer(), self.connect() as connection:
            await connection.exec_driver_sql(_BEGIN_POSTGRES if self.is_postgres else "BEGIN IMMEDIATE")
            try:
                yield connection
                await connection.exec_driver_sql("COMMIT")
            except BaseException:
                await _roll_back(connection)
                raise

    async def close(self) -> None:
        await self._engine.dispose()
        self._writer, self._room = asyncio.Lock(), asyncio.Semaphore(self._shared)  # they belong to one event loop

    def _one_writer(self) -> asyncio.Lock | nullcontext[None]:
        # SQLite has one writer anyway, and its own way of waiting is to sleep and try again.
        return nullcontext() if self.is_postgres else self._writer


async def _roll_back(connection: AsyncConnection) -> None:
    if not connection.invalidated:
        try:
            await connection.exec_driver_sql("ROLLBACK")
        except DBAPIError:
            await connection.invalidate()
