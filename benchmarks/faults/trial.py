"""One trial: a database, a provider, workers and people, a storm, and then the evidence."""

import asyncio
import random
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import monotonic

import psycopg

from benchmarks.faults import checks, plan
from benchmarks.faults.people import People, Story
from benchmarks.faults.provider import Provider
from benchmarks.faults.storm import Storm
from benchmarks.faults.worker import work
from phasegate import Caller, Engine
from phasegate.graphs.refunds import Deps, workflow
from phasegate.graphs.refunds.shop import SqlShop
from tests.support.postgres import Postgres

AT_ONCE = 48
PATIENCE_SECONDS = 300  # after which a refund's people leave it, and the checks find it stuck


@dataclass
class Trial:
    cases: list[checks.Case]
    faults: dict[str, dict[str, int]]
    seconds: float

    def summary(self) -> dict:
        cases = self.cases
        return {
            "refunds": len(cases),
            "seconds": round(self.seconds),
            "endings": dict(Counter(case.status for case in cases).most_common()),
            "along the way": {
                "orders": len({case.story.refund.order for case in cases}),
                "payments": sum(len(case.payments) for case in cases),
                "decisions": sum(len(case.story.decisions) for case in cases),
                "withdrawals and cancels": sum(bool({"withdraw", "cancel"} & {*case.story.accepted}) for case in cases),
                "unknown outcomes": sum(bool(case.events("stopped", status="outcome_unknown")) for case in cases),
                "resolved by the operator": sum(bool(case.events("resolve")) for case in cases),
                "resumed by the operator": sum(bool(case.story.resumes) for case in cases),
            },
            "faults": self.faults,
            "violations": checks.violations(cases),
        }

    def suspects(self) -> list[dict]:
        return [vars(case) for case in self.cases if any(checks.violations([case]).values())]


async def run(
    postgres: Postgres,
    folder: Path,
    refunds: list[plan.Refund],
    strikes: list[plan.Strike],
    rng: random.Random,
    without: list[str],
) -> Trial:
    """`postgres` must be the trial's own, since it is crashed."""
    await _prepare(postgres.url(), refunds, folder / "shop.json", without)
    (told := folder / "told").touch()
    stories = [Story(refund) for refund in refunds]
    with Provider(refunds, rng) as provider:
        worker = partial(work, stripe_url=provider.url, folder=folder, without=without)
        async with Storm(postgres, folder, worker, rng) as storm:
            provider.before_answering, began = storm.offer_from_a_thread, monotonic()
            with suppress(TimeoutError):
                async with asyncio.timeout(2 * PATIENCE_SECONDS + len(refunds)):
                    await _weather(storm, strikes, provider, stories)
            seconds = monotonic() - began
    faults = storm.tally()
    for kind in plan.PROVIDER_FAULTS:
        faults[f"provider: {kind}"] = dict.fromkeys(("struck", "in a payment"), provider.struck[kind])
    faults["provider: failed read"] = {"struck": provider.struck["failed read"]}
    cases = checks.gather(postgres.url(), stories, provider.ledger, told.read_text().splitlines())
    return Trial(cases, faults, seconds)


async def _prepare(url: str, refunds: list[plan.Refund], shop_file: Path, without: list[str]) -> None:
    plan.write_shop(refunds, shop_file)
    async with SqlShop(url, shop_file) as shop, _engine(url, shop, migrate=True):
        await shop.account(Caller(refunds[0].customer))  # the first read loads the file
    if "fencing" in without:
        # These keys are a second fence: they refuse a stale holder's step, since its numbers are taken.
        async with await psycopg.AsyncConnection.connect(url) as connection:
            for table in ("phasegate_journal", "phasegate_checkpoints"):
                await connection.execute(f"ALTER TABLE {table} DROP CONSTRAINT {table}_pkey")
                await connection.execute(f"CREATE INDEX ON {table} (thread)")


async def _weather(storm: Storm, strikes: list[plan.Strike], provider: Provider, stories: list[Story]) -> None:
    room, ended = asyncio.Semaphore(AT_ONCE), []

    async def attend(story: Story) -> None:
        async with room:
            try:
                async with asyncio.timeout(PATIENCE_SECONDS):
                    await People(engine, provider, story).see_through()
            except TimeoutError:
                pass
            except Exception as error:
                story.crash = repr(error)
        ended.append(story)

    await storm.ready()
    async with SqlShop(storm.url) as shop, _engine(storm.url, shop) as engine, asyncio.TaskGroup() as group:
        group.create_task(storm.rage(strikes, lambda: len(ended)))
        for story in stories:
            group.create_task(attend(story))
    await asyncio.sleep(1)  # for a worker that has just woken to do its worst


def _engine(url: str, shop: SqlShop, **options: bool) -> Engine:
    """For inputs and reads. It advances no run, so it never reaches for its payments."""
    return Engine(url, [workflow()], deps=Deps(shop, payments=None), **options)
