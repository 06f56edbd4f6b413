"""One trial of the agency: errands begin, and the storm rages, until the bank has seen enough writes."""

import asyncio
import os
import random
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import monotonic

from benchmarks.faults.agency import checks, flows
from benchmarks.faults.agency.bank import Bank
from benchmarks.faults.agency.people import Operator, People, Story
from benchmarks.faults.agency.plan import FAULTS, UNDO, Errand
from benchmarks.faults.plan import Strike
from benchmarks.faults.storm import Storm
from benchmarks.faults.trial import AT_ONCE, PATIENCE_SECONDS
from tests.support.postgres import Postgres

AFTERTHOUGHTS = 20  # of each kind, which only the last reconciling can find


@dataclass
class Trial:
    evidence: checks.Evidence
    faults: dict[str, dict[str, int]]
    seconds: float
    corrected: int

    def summary(self) -> dict:
        cases, entries = self.evidence.cases, [entry for _, entry in self.evidence.entries]
        kinds = Counter(row["kind"] for case in cases for row in case.journal)
        return {
            "writes": len(entries),
            "seconds": round(self.seconds),
            "endings": dict(Counter(case.status for case in cases).most_common()),
            "along the way": {
                **Counter(case.story.errand.workflow for case in cases),
                "children": sum(len(case.runs[1:]) for case in cases),
                "undos": sum(each.effect.startswith(UNDO) for each in entries),
                "resends": sum(len(each.sent_at) - 1 for each in entries),
                "cancels": sum(case.story.is_cancelled for case in cases),
                "capped runs": kinds["capped"],
                "pauses": len(self.evidence.holds),
                "holds by a pause": kinds["held"],
                "changed later by the bank": sum(bool(each.afterthought) for each in entries),
                "corrected by reconciling": self.corrected,
                "resumed by the operator": sum(bool(case.story.resumes) for case in cases),
            },
            "faults": self.faults,
            "violations": checks.violations(self.evidence),
        }

    def suspects(self) -> list[dict]:
        named = {
            each.partition(":")[0].partition("/")[0]
            for found in self.summary()["violations"].values()
            for each in found
        }
        return [vars(case) for case in self.evidence.cases if named & {run["id"] for run in case.runs}]


async def run(
    postgres: Postgres, folder: Path, errands: Iterable[Errand], writes: int, strikes: list[Strike], rng: random.Random
) -> Trial:
    """`postgres` must be the trial's own, since it is crashed."""
    async with flows.engine_on(postgres.url(), folder, migrate=True):
        waiting, stories, is_over = iter(errands), list[Story](), asyncio.Event()

    async def attend() -> None:
        while len(bank.ledger) < writes and (errand := next(waiting, None)):
            bank.errands[errand.id] = errand
            stories.append(story := Story(errand))
            try:
                await asyncio.wait_for(People(engine, story).see_through(), PATIENCE_SECONDS)
            except Exception as error:
                story.crash = repr(error)

    async with (
        Bank(folder / "bank", rng) as bank,
        Storm(postgres, folder, partial(flows.work, folder=folder), rng) as storm,
        flows.engine_on(storm.url, folder) as engine,
    ):
        bank.before_answering, operator = storm.offer, Operator(engine, bank, stories, rng)
        engine.graph(flows.trips)  # the first takes seconds, which would hold up the bank
        await storm.ready()
        began = monotonic()
        async with asyncio.TaskGroup() as group:
            group.create_task(storm.rage(strikes, lambda: writes if is_over.is_set() else len(bank.ledger)))
            group.create_task(operator.keep_pausing(is_over))
            group.create_task(operator.keep_reconciling(is_over))
            await asyncio.gather(*(attend() for _ in range(AT_ONCE)))
            is_over.set()
        await asyncio.sleep(1)  # for a worker that has just woken to do its worst
        operator.have_afterthoughts(AFTERTHOUGHTS, ended_before=monotonic())
        bank.strangers += ["by-hand-1", "by-hand-2"]
        await operator.reconcile()
        seconds = monotonic() - began
    unreported = {f"bank-{id}" for id in bank.strangers} - operator.reported
    cases = checks.gather(postgres.url(), stories, [*bank.ledger.values()])
    faults = storm.tally() | {
        f"provider: {kind}": dict.fromkeys(("struck", "in a payment"), bank.struck[kind]) for kind in FAULTS
    }
    evidence = checks.Evidence(cases, operator.holds, bank.books, unreported, os.getpid() in bank.senders)
    return Trial(evidence, faults, seconds, operator.corrected)
