"""Builds the Engine that the settings describe, which either runs the shipped workflows or is the user's own `app`."""

import asyncio
from collections.abc import AsyncIterator, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager
from inspect import iscoroutine
from pathlib import Path
from typing import Any

from phasegate.checkpoints import schema
from phasegate.checkpoints.database import Database
from phasegate.core.errors import InvalidInput
from phasegate.core.text import MAX_NAME, did_you_mean, listed
from phasegate.engine.blocking import BlockingEngine
from phasegate.engine.engine import Engine, runtime_of
from phasegate.engine.workflow import Workflow
from phasegate.hosts.importing import explained, import_object
from phasegate.hosts.model import chat_model, prices
from phasegate.hosts.notices.notifier import Notifier
from phasegate.hosts.settings import Settings
from phasegate.hosts.shipped import SHIPPED, Progress

Flow = Workflow[Any, Any]

SERVE_ADDRESS = "http://127.0.0.1:8000"


def workflows(settings: Settings, only: Collection[str] | None = None) -> Mapping[str, Flow]:
    """Return the workflows by name, or just those in `only`, which may name children.

    This opens no database, model or deps.
    """
    if settings.app:
        engine = host_engine(settings.app)
        flows = engine.workflows if only is None else runtime_of(engine).workflows
        return {name: flows[name] for name in _chosen(flows, only)}
    return {name: SHIPPED[name].build(settings) for name in _chosen(SHIPPED, only)}


@asynccontextmanager
async def open_engine(
    settings: Settings,
    only: Collection[str] | None = None,
    *,
    advances: bool = True,
    progress: Progress | None = None,
    **options: Any,
) -> AsyncIterator[Engine]:
    """Open an Engine, and make sure that its tables exist.

    If the settings name an `app`, that Engine is used and the other arguments are ignored. Of the other settings,
    only `model.stream` and `notify` apply to it, since they change who is shown what and not what a run does.

    Args:
        settings: Names the database, the model and the workflows' own settings.
        only: The workflows to load. By default, all of them.
        advances: If False, the Engine gets no model or deps. It can still read runs and queue input.
        progress: Receives a running count while a catalogue is being indexed.
        options: Override the Engine's arguments.
    """
    async with AsyncExitStack() as stack:
        if settings.app:
            engine = _configured_host_engine(settings.app, settings)
            runtime_of(engine).starts_schedules = advances
            await _create_tables(runtime_of(engine).db)
        else:
            flows = workflows(settings, only)
            database(settings)  # Reject a bad URL or schema before any deps create their tables.
            if advances and flows:
                if "model" not in options:
                    options["model"] = chat_model(settings.model)
                if "deps" not in options:
                    options["deps"] = {
                        flow: await stack.enter_async_context(SHIPPED[name].open_deps(settings, settings.db, progress))
                        for name, flow in flows.items()
                    }
            engine = _shipped_engine(settings, list(flows.values()), options)
        yield await stack.enter_async_context(engine)


@asynccontextmanager
async def open_existing(settings: Settings) -> AsyncIterator[Engine | None]:
    """Open an Engine for reading runs, or yield None if the database has never been used. This creates nothing."""
    engine = _configured_host_engine(settings.app, settings) if settings.app else _shipped_engine(settings, [], {})
    if await is_unused(runtime_of(engine).db):
        yield None
    else:
        runtime_of(engine).starts_schedules = False
        async with engine:
            yield engine


def database(settings: Settings) -> Database:
    """Return the database that holds the runs. It connects on first use, and the caller must close it."""
    return runtime_of(host_engine(settings.app)).db if settings.app else Database(settings.db, settings.db_schema)


async def is_unused(db: Database) -> bool:
    """Whether the database has no phasegate tables yet. Checking creates nothing, not even an SQLite file."""
    if not db.is_postgres and _is_absent(Path(db.url.database or "")):
        return True
    try:
        return await schema.revision(db) is None
    finally:
        await db.close()


def host_engine(target: str) -> Engine:
    """Import the user's own Engine, which the `app` setting names. It is not opened."""
    found = import_object(target)
    with explained(f"Calling {target}"):
        if callable(found):
            found = _awaited(found())
        if isinstance(found, BlockingEngine):
            found = _awaited(found._make())  # private, since users have no need of it
    if not isinstance(found, Engine):
        raise InvalidInput(
            f"`app` must name an Engine, a BlockingEngine or a function that returns one, and {target} gives "
            f"a {type(found).__name__}."
        )
    return found


def _configured_host_engine(target: str, settings: Settings) -> Engine:
    engine = host_engine(target)
    driver = runtime_of(engine).driver
    driver.streams |= settings.model.stream
    driver.notify = driver.notify or _notifier(settings)
    return engine


def _notifier(settings: Settings) -> Notifier | None:
    return Notifier(settings.notify, link=settings.notify_link or SERVE_ADDRESS) if settings.notify else None


def _awaited(result: object) -> object:
    """Run an async factory on its own event loop, because commands that need no database do not start one."""
    if not iscoroutine(result):
        return result
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, result).result()


def _shipped_engine(settings: Settings, flows: list[Flow], options: dict[str, Any]) -> Engine:
    configured: dict[str, Any] = {
        "mode": settings.model.mode,
        "prices": prices(settings.model),
        "notify": _notifier(settings),
        "schema": settings.db_schema,
        "stream": settings.model.stream,
        "lease_seconds": settings.lease_seconds,
        "pool_size": settings.pool_size,
        "migrate": True,
    }
    return Engine(settings.db, flows, **configured | options)


def _chosen(known: Collection[str], only: Collection[str] | None) -> Collection[str]:
    for name in only or ():
        if name not in known:
            hint = did_you_mean(name, known) or f" The workflows: {listed(known)}."
            raise InvalidInput(f"There is no workflow {name[:MAX_NAME]!r}.{hint}")
    return known if only is None else only


async def _create_tables(db: Database) -> None:
    """Create the tables in an empty database. Existing tables are upgraded only when the user asks for that."""
    if await is_unused(db):
        try:
            await schema.ensure(db, migrate=True)
        finally:
            await db.close()


def _is_absent(file: Path) -> bool:
    return file.parent.is_dir() and not file.exists()
