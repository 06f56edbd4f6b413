"""A worker's process, and the protections that can be taken out of it."""

import asyncio
import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import stripe

from benchmarks.faults.plan import CALL_SECONDS, LEASE_SECONDS
from phasegate import Engine, Run
from phasegate.checkpoints import runs
from phasegate.checkpoints.commit import Writer
from phasegate.engine.workflow import blueprint_of
from phasegate.errors import DatabaseError
from phasegate.graphs.refunds import Deps, workflow
from phasegate.graphs.refunds.payments import StripePayments
from phasegate.graphs.refunds.shop import SqlShop
from phasegate.worker import Worker
from tests.support.stripe import FakeStripe

PROTECTIONS = ("fencing", "idempotency-key", "lookup")


def begin(folder: Path) -> None:
    logging.basicConfig(filename=folder / "log", format="%(asctime)s %(process)d %(name)s %(message)s")
    threading.Thread(target=_die_with_parent, daemon=True).start()


def work(db_url: str, stripe_url: str, folder: Path, without: Collection[str]) -> None:
    begin(folder)
    if "fencing" in without:
        _commit_under_any_epoch()
    if "idempotency-key" in without:
        _leave_the_key_to_the_sdk()
    with suppress(DatabaseError):  # it started while Postgres was down, and will be replaced
        asyncio.run(_work(db_url, stripe_url, folder, looks_up="lookup" not in without))


async def _work(db_url: str, stripe_url: str, folder: Path, *, looks_up: bool) -> None:
    async def notify(run: Run) -> None:
        with (folder / "told").open("a") as file:
            file.write(f"{run.id} {run.status}\n")

    flow = workflow()
    pay = blueprint_of(flow).phases["pay"]
    pay.timeout, pay.lookup = CALL_SECONDS, pay.lookup if looks_up else None
    async with SqlShop(db_url) as shop:
        deps = Deps(shop, StripePayments(FakeStripe.key, f"{stripe_url}/{os.getpid()}"))
        engine = Engine(db_url, [flow], deps=deps, notify=notify, lease_seconds=LEASE_SECONDS, pool_size=5)
        async with Worker(engine):
            (folder / f"ready-{os.getpid()}").touch()
            await asyncio.Event().wait()


def _die_with_parent() -> None:
    multiprocessing.parent_process().join()
    os.kill(os.getpid(), signal.SIGKILL)


def _commit_under_any_epoch() -> None:
    fenced = Writer.commit

    async def commit(self, row, change):
        current = await runs.find(self._db, row.thread)
        return await fenced(self, replace(row, epoch=current.epoch), change)

    Writer.commit = commit


def _leave_the_key_to_the_sdk() -> None:
    """It makes up a new one for each call, as it does for anyone who passes none."""
    keyed = stripe.RefundService.create_async
    stripe.RefundService.create_async = lambda self, params, options: keyed(self, params)
