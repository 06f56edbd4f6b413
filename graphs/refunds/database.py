"""Database access for the sample shop and the payment sandbox, whose tables are separate from the engine's."""

import asyncio
import zlib
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection, create_async_engine

from phasegate.checkpoints import connecting
from phasegate.errors import DatabaseError

_SETUP_LOCK = zlib.crc32(b"phasegate.graphs.refunds")


class Database:
    """A database that creates `tables` on first use and runs `fill` in the same transaction, one process at a time."""

    def __init__(
        self, url: str, tables: sa.MetaData, fill: Callable[[AsyncConnection], Awaitable[None]] | None = None
    ) -> None:
        self._url = connecting.read_url(url)
        self.sqlite = self._url.get_backend_name() == "sqlite"
        options: dict[str, Any]
        if self.sqlite:
            # Without a pool, no idle driver thread keeps the process alive. `_transaction` issues its own BEGIN.
            options = {"poolclass": sa.NullPool, "connect_args": {"isolation_level": None}}
        else:
            # After waiting for a lock, a transaction must see what the lock's holder wrote.
            options = {"isolation_level": "READ COMMITTED", "connect_args": {}}
        options["connect_args"] |= connecting.connect_args(self._url)
        self._engine = create_async_engine(self._url, hide_parameters=True, **options)
        connecting.look_after(self._engine.sync_engine)
        self._tables = tables
        self._fill = fill
        self._ready = False
        self._setting_up = asyncio.Lock()

    async def read(self, query: sa.Executable) -> Sequence[sa.RowMapping]:
        await self._set_up()
        with self._as_database_error():
            async with self._engine.connect() as connection:
                return (await connection.execute(query)).mappings().all()

    @asynccontextmanager
    async def write(self) -> AsyncIterator[AsyncConnection]:
        await self._set_up()
        async with self._transaction() as connection:
            yield connection

    async def aclose(self) -> None:
        await self._engine.dispose()

    async def _set_up(self) -> None:
        if self._ready:
            return
        async with self._setting_up:
            if self._ready:
                return
            if self.sqlite:
                await asyncio.to_thread(connecting.use_wal, self._url)
            async with self._transaction() as connection:
                if not self.sqlite:
                    await connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_SETUP_LOCK)))
                await connection.run_sync(self._tables.create_all)
                if self._fill:
                    await self._fill(connection)
            self._ready = True

    @asynccontextmanager
    async def _transaction(self) -> AsyncIterator[AsyncConnection]:
        with self._as_database_error():
            async with self._engine.begin() as connection:
                if self.sqlite:
                    # Take the write lock now. A transaction that reads first would fail instead of waiting for it.
                    await connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection

    @contextmanager
    def _as_database_error(self) -> Iterator[None]:
        try:
            yield
        except (sa.exc.DBAPIError, sa.exc.TimeoutError, OSError) as error:
            raise DatabaseError(connecting.failure(self._url, error)) from None
