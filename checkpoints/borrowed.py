"""Runs our statements in a blocking host's own transaction: Django's, or one of SQLAlchemy's."""

import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from datetime import datetime
from functools import cache, partial
from importlib import import_module
from typing import Any, Self

from sqlalchemy import Connection, CursorResult, Engine, NullPool, Result, create_engine
from sqlalchemy.exc import DBAPIError

from phasegate.checkpoints import connecting
from phasegate.checkpoints.database import Database
from phasegate.core.errors import DatabaseError, InvalidInput

InHostThread = Callable[[Callable[[], Any]], Awaitable[Any]]

_lent: ContextVar[Any] = ContextVar("lent")


class Borrowed:
    """Has the methods of AsyncConnection that inputs use. Each statement runs in the thread that owns the transaction.

    Enter it in that thread, around one call of the Engine.
    """

    closed = False

    def __init__(self, transaction: Any, db: Database, in_host_thread: InHostThread) -> None:
        self._transaction, self._db, self._in_host_thread = transaction, db, in_host_thread
        self._stack = ExitStack()
        self._opened: Connection | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)

    async def connection(self) -> Self:
        return self

    async def execute(self, *arguments: Any, **options: Any) -> Result[Any]:
        result: Result[Any] = await self._in_host_thread(partial(self._execute, *arguments, **options))
        return result

    async def scalar(self, *arguments: Any, **options: Any) -> Any:
        return (await self.execute(*arguments, **options)).scalar()

    def _execute(self, *arguments: Any, **options: Any) -> Result[Any]:
        django = sys.modules.get("django.db")
        django_error = django.Error if django else DBAPIError
        try:
            self._opened = self._opened or self._open()
            result: CursorResult[Any] = self._opened.execute(*arguments, **options)
            return result.freeze()() if result.returns_rows else result
        except (DBAPIError, django_error) as error:
            cause = connecting.failure(self._db.url, error)
            raise DatabaseError(f"{cause} The transaction given to `within` must be on that database.") from None

    def _open(self) -> Connection:
        given = self._transaction
        if _is_django(given):
            self._require_kind(given.vendor)
            return self._stack.enter_context(_through_django(given))
        connection: Connection = given if isinstance(given, Connection) else given.connection()
        self._require_kind(connection.dialect.name)
        return connection

    def _require_kind(self, kind: str) -> None:
        if kind != (own := self._db.url.get_backend_name()):
            raise InvalidInput(f"The transaction is on {kind}, and the Engine is on {own}. Give both one database.")


def require_transaction(given: object) -> None:
    from sqlalchemy.orm import Session, scoped_session

    if not (isinstance(given, Connection | Session | scoped_session) or _is_django(given)):
        raise InvalidInput(
            f"`within` was given a {type(given).__name__}. Give it django.db.connection, or a SQLAlchemy Connection "
            "or Session."
        )


def _is_django(given: object) -> bool:
    return hasattr(given, "vendor") and hasattr(given, "alias")


@contextmanager
def _through_django(connection: Any) -> Iterator[Connection]:
    """Django's own `atomic` makes the call all or nothing, whether or not the host has opened a transaction."""
    with import_module("django.db.transaction").atomic(using=connection.alias):
        token = _lent.set(_DjangoConnection(connection))
        try:
            with _engine_for(connection.vendor).connect() as opened:
                yield opened
        finally:
            _lent.reset(token)


@cache
def _engine_for(vendor: str) -> Engine:
    common: dict[str, Any] = {"creator": lambda: _lent.get(), "poolclass": NullPool, "hide_parameters": True}
    if vendor == "sqlite":
        return create_engine("sqlite://", paramstyle="format", **common)
    return create_engine("postgresql+psycopg://", use_native_hstore=False, **common)


class _DjangoConnection:
    """Django's connection as a DB-API one, which SQLAlchemy can use but can neither commit, close nor set up."""

    def __init__(self, django: Any) -> None:
        self._django = django

    def __getattr__(self, name: str) -> Any:
        if name in ("commit", "rollback", "close", "add_notice_handler", "create_function"):
            return lambda *_, **__: None
        return getattr(self._django.connection, name)

    def cursor(self) -> Any:
        cursor = self._django.cursor()
        if self._django.vendor == "sqlite":
            return _TextTimesCursor(cursor)
        from psycopg.types.datetime import TimestamptzLoader

        cursor.adapters.register_loader("timestamptz", TimestamptzLoader)  # Without USE_TZ, Django's drops the offset.
        return cursor


class _TextTimesCursor:
    """Django has SQLite's driver parse times, and SQLAlchemy expects to do that itself."""

    def __init__(self, cursor: Any) -> None:
        self._cursor = cursor

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cursor, name)

    def fetchall(self) -> list[tuple[Any, ...]]:
        return [
            tuple(str(each) if isinstance(each, datetime) else each for each in row) for row in self._cursor.fetchall()
        ]
