"""Checking and upgrading the tables. Alembic is imported only when there is something to do."""

import asyncio
import io
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Column, MetaData, NullPool, Table, Text, create_engine, inspect, select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.schema import CreateSchema

from phasegate import migrations
from phasegate.checkpoints import connecting, queue_tables, tables
from phasegate.checkpoints.database import Database
from phasegate.core.errors import DatabaseError, InvalidInput
from phasegate.migrations import REVISIONS, VERSION_TABLE

if TYPE_CHECKING:
    from alembic.config import Config

_ADVISORY_LOCK = 0x70_68_61_73_65  # "phase"
_alembic_lock = threading.Lock()  # Alembic keeps its context in module globals
_version = Table(VERSION_TABLE, MetaData(), Column("version_num", Text))


async def ensure(db: Database, *, migrate: bool) -> None:
    """Return once the tables are the ones that this version needs."""
    if db.is_postgres:
        connecting.require_usable_loop(asyncio.get_running_loop())
    else:
        await asyncio.to_thread(connecting.use_wal, db.url)
    found = await revision(db)
    if found == REVISIONS[-1] and not (migrate and await queue_tables.state(db) in ("absent", "behind")):
        return
    if found is not None and found not in REVISIONS:
        raise DatabaseError(f"The database is at revision {found}, from a newer phasegate. Upgrade phasegate.")
    if not migrate:
        state = "has no phasegate tables" if found is None else f"is at revision {found}, not {REVISIONS[-1]}"
        raise DatabaseError(f"The database {state}. Run `phasegate db upgrade`, or pass migrate=True to Engine.")
    await asyncio.to_thread(_upgrade, db)


async def revision(db: Database) -> str | None:
    async with db.connect() as connection:
        if not await connection.run_sync(lambda sync: inspect(sync).has_table(VERSION_TABLE, db.schema)):
            return None
        found: str | None = await connection.scalar(select(_version.c.version_num))
        return found


def as_sql(db: Database, since: str | None = None) -> str:
    """The migrations after revision `since`, as a script. Needs no connection."""
    from alembic import command

    if since is not None and since not in REVISIONS:
        raise InvalidInput(f"There is no revision {since!r}. The revisions are {', '.join(REVISIONS)}.")
    config = _config(db)
    config.output_buffer = script = io.StringIO()
    if db.schema and since is None:
        script.write(f'CREATE SCHEMA IF NOT EXISTS "{db.schema}";\n\n')
    with _alembic_lock:
        command.upgrade(config, f"{since}:head" if since else "head", sql=True)
    return script.getvalue() + queue_tables.script(db)


def _upgrade(db: Database) -> None:
    """One transaction under the database's own lock, so a process killed midway leaves nothing behind."""
    from alembic import command

    url = db.url if db.is_postgres else db.url.set(drivername="sqlite")
    engine = create_engine(url, poolclass=NullPool, connect_args=connecting.connect_args(url))
    config = _config(db)
    try:
        with _alembic_lock, engine.begin() as connection:
            connection.exec_driver_sql(
                f"SELECT pg_advisory_xact_lock({_ADVISORY_LOCK})" if db.is_postgres else "BEGIN IMMEDIATE"
            )
            if db.schema and not inspect(connection).has_schema(db.schema):
                connection.execute(CreateSchema(db.schema))
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
            if queue := queue_tables.script(db):
                connection.exec_driver_sql(queue, execution_options={"no_parameters": True})
    except DBAPIError as error:
        raise DatabaseError(connecting.failure(db.url, error)) from None


def _config(db: Database) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"metadata": tables.metadata, "schema": db.schema, "dialect": db.url.get_backend_name()})
    config.set_main_option("script_location", str(Path(migrations.__file__).parent).replace("%", "%%"))
    return config
