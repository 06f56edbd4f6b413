"""Parses database URLs, configures connections and words their errors, for the engine and for the sample shop."""

import asyncio
import os
import re
import select
import sqlite3
import ssl
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from sqlalchemy import URL, Engine, ExceptionContext, event, make_url
from sqlalchemy.exc import ArgumentError, DisconnectionError

from phasegate.checkpoints.url_options import SCHEMA_KEYS, for_libpq
from phasegate.core.errors import DatabaseError, InvalidInput
from phasegate.core.text import is_sendable, redact

BUSY_SECONDS = 30
MAX_URL = 4_000

# With these timeouts, a statement fails when the network dies instead of hanging.
_POSTGRES_DEFAULTS = {
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 25_000,
    "application_name": "phasegate",
}
# A dashboard's copy button may give the URL in quotes, as a line of a .env file, or as a psql command.
_PASTED = re.compile(r"""(?:psql\s+|(?:export\s+)?\w+\s*=\s*)?(["']?)(?:jdbc:)?(?P<url>.*)\1""", re.DOTALL)
_DISK_FULL = ("53100", sqlite3.SQLITE_FULL)
_READ_ONLY = ("25006", sqlite3.SQLITE_READONLY)
_FORMS = "Write postgresql://user:password@host/database or sqlite:///file.db."


def read_url(text: str) -> URL:
    """Parse a URL and choose its async driver. Errors never quote the text, since any part could be a password."""
    try:
        if len(text) > MAX_URL or not is_sendable(unquote(text)):  # libpq would stop at a NUL, and use its defaults
            raise InvalidInput(f"The database URL must be up to {MAX_URL:,} characters, with no NUL. {_FORMS}")
        url = _with_driver(_parse(text), has_second_at=text.count("@") > 1)
        url.get_dialect()().create_connect_args(url)
    except (ArgumentError, ValueError, TypeError):
        raise InvalidInput(f"The database URL, or an option after its `?`, cannot be read. {_FORMS}") from None
    return url


def schema_in(text: str) -> str | None:
    """The schema that a readable URL names, as Prisma's do. Prisma writes `public` when nobody has chosen one."""
    url = _parse(text)
    named = [name for key in SCHEMA_KEYS for name in url.normalized_query.get(key, ())]
    return named[-1] if named and named[-1] != "public" and url.get_backend_name() != "sqlite" else None


def _parse(text: str) -> URL:
    found = _PASTED.fullmatch(text.strip())
    assert found is not None
    url = make_url(found["url"])
    return url.set(drivername=url.drivername.lower())


def _with_driver(url: URL, *, has_second_at: bool) -> URL:
    match url.get_backend_name():
        case "postgresql" | "postgres" | "postgis":
            # With an `@` in the password, the rest of the password would be taken for the host and printed in errors.
            is_cut_short = url.database is None and url.password and "@" in "".join(map(str, url.query.values()))
            if has_second_at and (is_cut_short or "@" in f"{url.host}{url.database}{[*url.query]}"):
                raise InvalidInput("The database URL has a second `@`. Write one in a password as %40.")
            if url.password == "[YOUR-PASSWORD]":
                raise InvalidInput("The database URL still says [YOUR-PASSWORD]. Put the password in its place.")
            return url.set(drivername="postgresql+psycopg", query=for_libpq(url.query))
        case "prisma":
            raise InvalidInput("That is a URL for Prisma Accelerate. Use the database's direct postgres:// URL.")
        case "sqlite" if url.database in (None, "", ":memory:"):
            raise InvalidInput("An in-memory database would lose every run. Name a file: sqlite:///phasegate.db.")
        case "sqlite":
            return url.set(drivername="sqlite+aiosqlite")
        case other:
            raise InvalidInput(f"The database must be Postgres or SQLite, not {other[:40]!r}. {_FORMS}")


def require_schema_name(url: URL, schema: str) -> None:
    if url.get_backend_name() == "sqlite":
        raise InvalidInput("SQLite has no schemas. Leave `schema` out, or use Postgres.")
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,62}", schema):
        raise InvalidInput("A schema's name must be up to 63 letters, digits and underscores.")


def require_usable_loop(loop: asyncio.AbstractEventLoop) -> None:
    if any(kind.__name__ == "BaseProactorEventLoop" for kind in type(loop).__mro__):
        raise DatabaseError(
            "The Postgres driver cannot run on Windows' default event loop. Before starting the loop, call "
            "asyncio.set_event_loop_policy(asyncio.WindowsSelectorEventLoopPolicy()), or use BlockingEngine."
        )


def connect_args(url: URL) -> dict[str, Any]:
    if url.get_backend_name() == "sqlite":
        return {"timeout": BUSY_SECONDS}
    defaults: dict[str, Any] = {"prepare_threshold": None} | _POSTGRES_DEFAULTS
    if url.query.get("sslmode") == "verify-full" and not _has_own_authority():
        defaults["sslrootcert"] = ssl.get_default_verify_paths().cafile or "system"
    return {key: value for key, value in defaults.items() if key not in url.query}


def _has_own_authority() -> bool:
    """Whether libpq has been given certificates to trust. Unlike other drivers, it does not use the system's."""
    folder = Path(os.environ.get("APPDATA", ""), "postgresql") if sys.platform == "win32" else Path("~/.postgresql")
    is_set = "PGSSLROOTCERT" in os.environ or "PGSERVICE" in os.environ
    return is_set or os.path.exists(os.path.expanduser(folder / "root.crt"))  # noqa: PTH110, PTH111 - they never raise


def look_after(engine: Engine) -> None:
    """Make the pool replace connections that the server has closed or that have become read-only."""
    event.listen(engine, "handle_error", _drop_if_read_only)
    if engine.dialect.name == "postgresql":
        event.listen(engine, "checkout", _drop_if_closed)
        event.listen(engine, "connect", _prepare_if_direct)


def refusal_to_write(error: BaseException) -> str | None:
    """Return advice for the user if the database is up but refuses writes for now, and None for any other error."""
    code = _code(getattr(error, "orig", None) or error)
    if code in _DISK_FULL:
        return "Its disk is full. Free some space, and runs go on by themselves"
    if code in _READ_ONLY:
        return "It is read-only, as it may be during a failover. Runs go on by themselves once it takes writes"
    return None


def failure(url: URL, error: Exception) -> str:
    """Describe a database error without revealing any password, statement or parameter."""
    where = url.database if url.get_backend_name() == "sqlite" else f"{url.host or 'localhost'}/{url.database or ''}"
    cause = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
    secrets = [url.password or "", *url.normalized_query.get("password", ())]
    advice = refusal_to_write(error) or (
        "Check its path and permissions" if url.get_backend_name() == "sqlite" else "Check its URL, and that it is up"
    )
    return f"The database at {where} failed: {redact(cause, secrets).rstrip('.')}. {advice}."


def use_wal(url: URL) -> None:
    """Switch a SQLite file to write-ahead logging for good, so that readers and the writer do not block each other."""
    # Changing the journal mode fails at once, whatever the busy timeout, if another process is doing the same.
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            with closing(sqlite3.connect(url.database or "", uri="uri" in url.query)) as connection:
                connection.execute("PRAGMA journal_mode=WAL")
            return
        except sqlite3.Error as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise DatabaseError(failure(url, error)) from None
            time.sleep(0.01)


def is_direct(driver: Any) -> bool:
    """Whether a connection is a session of its own, with no pooler such as PgBouncer between it and the server."""
    return driver.prepare_threshold is not None


def _prepare_if_direct(connection: Any, _: object) -> None:
    """Prepared statements belong to a session, which a pooler does not keep. A pooler makes its process ids up."""
    cursor, driver = connection.cursor(), connection.driver_connection
    cursor.execute("SELECT pg_backend_pid()")
    if cursor.fetchone()[0] == driver.info.backend_pid:
        driver.prepare_threshold = 5
    cursor.close()
    connection.rollback()


def _drop_if_closed(connection: Any, *_: object) -> None:
    """An idle connection has nothing to read unless the server closed it. Unlike a ping, this costs no round trip."""
    driver = connection.driver_connection
    if driver.closed or _readable(driver.fileno()):
        raise DisconnectionError


def _drop_if_read_only(context: ExceptionContext) -> None:
    """Reconnect, since a connection stays read-only even after the server recovers or its address moves to another."""
    if _code(context.original_exception) in _READ_ONLY:
        context.is_disconnect = True  # which replaces every connection in the pool


def _code(error: BaseException) -> object:
    return getattr(error, "sqlstate", None) or getattr(error, "sqlite_errorcode", 0) & 0xFF


def _readable(socket: int) -> bool:
    if sys.platform == "win32":
        return bool(select.select([socket], [], [], 0)[0])
    poll = select.poll()
    poll.register(socket, select.POLLIN)
    return bool(poll.poll(0))
