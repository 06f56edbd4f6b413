"""Connections for the sample shop and the sandbox, which keep their tables apart from the engine's."""

import asyncio
import time
import zlib
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, create_async_engine

from phasegate.errors import DatabaseError, InvalidInput

_SETUP_LOCK = zlib.crc32(b"phasegate.graphs.refunds")
_BUSY_SECONDS = 30
_FORMS = "Write it as postgresql://user:password@host/database or sqlite:///file.db."


class Database:
    """Creates `tables` on first use, and runs `fill` in the same transaction, one process at a time."""

    def __init__(
        self, url: str, tables: sa.MetaData, fill: Callable[[AsyncConnection], Awaitable[None]] | None = None
    ) -> None:
        try:
            self._engine = _engine(_with_driver(url))
        except (sa.exc.ArgumentError, ValueError, TypeError):
            # The text is never quoted: where it does not parse, nobody can tell which part is the password.
            raise InvalidInput(f"The database URL is malformed. {_FORMS}") from None
        self._url = self._engine.url
        self.sqlite = self._engine.dialect.name == "sqlite"
        self._tables = tables
        self._fill = fill
        self._ready = False
        self._setting_up = asyncio.Lock()

    async def read(self, query: sa.Executable) -> Sequence[sa.RowMapping]:
        await self._set_up()
        with self._clear_errors():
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
                await self._use_wal()
            async with self._transaction() as connection:
                if not self.sqlite:
                    await connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_SETUP_LOCK)))
                await connection.run_sync(self._tables.create_all)
                if self._fill:
                    await self._fill(connection)
            self._ready = True

    async def _use_wal(self) -> None:
        """So that readers and the one writer never block each other. The file remembers it."""
        deadline = time.monotonic() + _BUSY_SECONDS
        with self._clear_errors():
            while True:
                try:
                    async with self._engine.connect() as connection:
                        await connection.exec_driver_sql("PRAGMA journal_mode=WAL")
                    return
                except sa.exc.OperationalError as error:
                    # This statement can fail at once, without the busy timeout.
                    if "locked" not in str(error.orig) or time.monotonic() > deadline:
                        raise
                    await asyncio.sleep(0.02)

    @asynccontextmanager
    async def _transaction(self) -> AsyncIterator[AsyncConnection]:
        with self._clear_errors():
            async with self._engine.begin() as connection:
                if self.sqlite:
                    # A transaction that reads first and then writes fails at once, without waiting for the lock.
                    await connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection

    @contextmanager
    def _clear_errors(self) -> Iterator[None]:
        try:
            yield
        except (sa.exc.DBAPIError, sa.exc.TimeoutError, OSError) as error:
            cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
            place = self._url.set(drivername=self._url.get_backend_name(), query={}).render_as_string()
            message = f"{place}: {cause}"
            for secret in filter(None, [self._url.password, *self._url.normalized_query.get("password", ())]):
                message = message.replace(secret, "***")
            raise DatabaseError(f"Cannot use {message}. Check the URL, and that the database is up.") from None


def _with_driver(text: str) -> sa.URL:
    url = sa.make_url(text)
    if url.get_backend_name() == "sqlite":
        if url.database in (None, "", ":memory:") or url.host or url.username:
            raise InvalidInput(f"A SQLite URL must name a file. {_FORMS}")
        return url.set(drivername="sqlite+aiosqlite")
    if url.get_backend_name() not in ("postgres", "postgresql"):
        raise InvalidInput(f"The database must be Postgres or SQLite. {_FORMS}")
    if text.count("@") > 1:
        raise InvalidInput("The database URL has more than one @. Write an @ in a name or password as %40.")
    return url.set(drivername="postgresql+psycopg")


def _engine(url: sa.URL) -> AsyncEngine:
    options: dict[str, Any]
    if url.get_backend_name() == "sqlite":
        # With no pool there is no idle driver thread to keep the process alive.
        options = {"poolclass": sa.NullPool, "connect_args": {"timeout": _BUSY_SECONDS, "isolation_level": None}}
    else:
        options = {
            "pool_pre_ping": True,
            "isolation_level": "READ COMMITTED",  # after waiting for a lock, see what its holder wrote
            "connect_args": {"prepare_threshold": None, "connect_timeout": url.query.get("connect_timeout", 10)},
        }
    return create_async_engine(url, hide_parameters=True, **options)
