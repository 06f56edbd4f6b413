"""Workers in real processes, and a workflow whose every step can be seen and held from outside."""

import asyncio
import inspect
import logging
import os
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import sqlalchemy
from pydantic import BaseModel

from phasegate import Context, Engine, Receipt, Status, Workflow
from phasegate.hosts.worker import Worker
from tests.support.flows import OPS
from tests.support.forks import process


@dataclass
class Desk:
    """A folder that processes share. A step waits for as long as the file `hold-<its name>` is there."""

    folder: Path

    def write(self, book, line):
        with (self.folder / book).open("a") as file:
            file.write(f"{line}\n")

    def read(self, book):
        return (self.folder / book).read_text().splitlines() if (self.folder / book).exists() else []

    def hold(self, name):
        (self.folder / f"hold-{name}").touch()

    def release(self, name):
        (self.folder / f"hold-{name}").unlink()

    async def visit(self, name, run_id):
        self.write(name, run_id)
        await until(lambda: not any((self.folder / f"hold-{held}").exists() for held in (name, run_id)))

    async def notify(self, run):
        await self.visit("told", run.id)


class Parcel(BaseModel):
    label: str = "a parcel"
    lost: bool = False


def parcels(*, version=1):
    """pack -> ship -> done. Its deps are a Desk."""
    flow = Workflow("parcels", Context[Parcel, Desk], version=version)

    @flow.code(passes="ship")
    async def pack(ctx) -> Literal["ship", "lost"]:
        await ctx.deps.visit("pack", ctx.run_id)
        return "lost" if ctx.state.lost else "ship"

    @flow.effect(of="label", guards=["pack"], then="done", declined="lost")
    async def ship(ctx, label: str, operation_id: str) -> Receipt:
        await ctx.deps.visit("ship", ctx.run_id)
        return Receipt(f"shipped-by-{os.getpid()}")

    flow.end("done", Status.COMPLETED, reply="Shipped.")
    flow.end("lost", Status.HANDED_OFF, reply="Someone will look for it.")
    return flow


async def until(condition, seconds=60):
    """Wait for something true, and return it."""
    give_up = time.monotonic() + seconds
    while not (found := await asked if inspect.isawaitable(asked := condition()) else asked):
        assert time.monotonic() < give_up, "It never happened."
        await asyncio.sleep(0.02)
    return found


async def reaches(engine, status, *run_ids):
    async def there():
        runs = [await engine.get(run_id, caller=OPS) for run_id in run_ids]
        return runs if all(run.status == status for run in runs) else None

    return await until(there)


def sql(url, statement):
    """Commit one statement from outside the engine, and return its rows."""
    engine = sqlalchemy.create_engine(url.replace("postgresql:", "postgresql+psycopg:"), poolclass=sqlalchemy.NullPool)
    with engine.begin() as connection:
        result = connection.exec_driver_sql(statement, execution_options={"no_parameters": True})
        return [tuple(row) for row in result] if result.returns_rows else []


def _work(url, desk, concurrency, lease_seconds):
    logging.basicConfig(filename=desk.folder / "log")
    logging.getLogger("phasegate").setLevel(logging.INFO)
    engine = Engine(url, [parcels()], deps=desk, notify=desk.notify, lease_seconds=lease_seconds)
    asyncio.run(Worker(engine, concurrency=concurrency).run())


@contextmanager
def worker_processes(count, url, desk, *, concurrency=10, lease_seconds=15):
    with ExitStack() as stack:
        yield [stack.enter_context(process(_work, url, desk, concurrency, lease_seconds)) for _ in range(count)]
