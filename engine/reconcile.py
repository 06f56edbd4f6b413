"""Comparing what runs say that they wrote with what the providers hold. Nothing here sends a write."""

import asyncio
from collections.abc import AsyncIterable, Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import islice
from time import monotonic
from typing import Any

from phasegate.checkpoints import operations, runs
from phasegate.checkpoints.retention import MAX_AGE
from phasegate.checkpoints.runs import Row
from phasegate.core.caller import Caller
from phasegate.core.errors import Declined, InvalidInput, Refused
from phasegate.core.receipt import Receipt
from phasegate.core.run import Frozen, Operation, Run
from phasegate.core.text import MAX_REASON, clip, explain
from phasegate.core.threads import in_thread
from phasegate.engine.admission import Arrival, Correct, Recheck
from phasegate.engine.intake import Intake
from phasegate.nodes import calling
from phasegate.nodes.provider import Provider
from phasegate.nodes.writes.protocol import Protocol

RECENT = timedelta(days=30)
PAGE = 100
AT_ONCE = 8
MAX_LEDGER = 1_000_000
LEDGER_SECONDS = 1_800

Answer = Receipt | Declined | None


class Finding(Frozen):
    """A write on which we and the provider disagree, or that could not be checked."""

    workflow: str
    """The workflow's name."""
    effect: str
    """The effect's name. For an undo, it begins with "undo:"."""
    run_id: str | None = None
    """The run that made the write. It is None for a write that only the provider's ledger has."""
    tenant: str | None = None
    """That run's tenant."""
    operation: str | None = None
    """The operation's id."""
    reference: str | None = None
    """The provider's own id for the write."""
    status: str | None = None
    """The status that the operation had when it was checked."""
    detail: str
    """What was found, and what is left to do."""
    corrected: bool = False
    """Whether the run now agrees with the provider."""


class Reconciled(Frozen):
    """What `Engine.reconcile` found."""

    checked: int
    """How many operations the provider gave an answer about."""
    differences: list[Finding]
    """Where it disagreed with us, whether or not that has been corrected."""
    unchecked: list[Finding]
    """What could not be compared, and why. None of it counts as a match."""
    dry_run: bool
    """Whether corrections were left out."""


def checked_age(since: object) -> timedelta:
    if not isinstance(since, timedelta) or not timedelta(0) < since <= MAX_AGE:
        raise InvalidInput("`since` must be a duration of up to 100 years, or a past moment with a time zone.")
    return since


@dataclass
class Reconciler:
    intake: Intake
    give: Callable[[str, Arrival, None, bool], Awaitable[Run]]
    caller: Caller
    since: datetime | None
    dry_run: bool
    per_second: float
    progress: Callable[[int], object] | None
    _checked: int = 0
    _differences: list[Finding] = field(default_factory=list)
    _unchecked: list[Finding] = field(default_factory=list)
    _seen: set[str] = field(default_factory=set)
    _room: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(AT_ONCE))
    _next_call: float = 0

    async def run(self, workflow: str | None, operation: str | None) -> Reconciled:
        db, before = self.intake.driver.leases.db, None
        # The ledgers are read first, so that each write in them has an operation by the time that those are read.
        ledgers = [] if operation is not None else await self._read_ledgers(workflow)
        wanted: dict[str, Any] = {"workflow": workflow, "operation": operation, "wrote_since": self.since}
        while page := await runs.search(db, self.caller, **wanted, before=before, limit=PAGE):
            await asyncio.gather(*(self._check_run(row, operation) for row in page))
            before = (page[-1].created_at, page[-1].thread)
        for about, references in ledgers:
            await self._check_ledger(about, references)
        found = {"differences": self._differences, "unchecked": self._unchecked}
        ordered = {name: sorted(each, key=lambda f: (f.workflow, f.run_id or "")) for name, each in found.items()}
        return Reconciled(checked=self._checked, dry_run=self.dry_run, **ordered)

    # Our operations

    async def _check_run(self, row: Row, named: str | None) -> None:
        try:
            due = [each for each in row.snapshot.operations if self._is_due(each, named)]
            step = await self.intake.driver.look_at(self.intake.blueprint_of(row), row) if due else None
        except Refused as refusal:
            return self._unchecked.append(
                Finding(workflow=row.workflow, effect=row.phase, run_id=row.id, tenant=row.tenant, detail=str(refusal))
            )
        if step is None:
            return None
        writes = []
        for each in due:
            if not row.snapshot.erased and (provider := step.providers.get(each.phase)) and provider.lookup:
                writes.append(Protocol(provider, step, each.id))
            elif each.status != "never_sent":
                why = "Its run was erased." if row.snapshot.erased else "Its effect has no `lookup`."
                self._unchecked.append(_finding(row, each, why))
        with step.sharing_a_copy():
            answers = await asyncio.gather(*map(self._ask, writes))
        for write, answer in zip(writes, answers, strict=True):
            if isinstance(answer, Answer):
                await self._compare(row, write.operation, answer)
            else:
                self._unchecked.append(_finding(row, write.operation, f"The lookup failed. {explain(answer)}"))
        return None

    def _is_due(self, operation: Operation, named: str | None) -> bool:
        """Of a write that was undone, only the undo is checked."""
        if operation.status in ("claimed", "undone") or named not in (None, operation.id, operation.reference):
            return False
        sent_at = operation.last_sent_at or operation.first_sent_at
        return self.since is None or sent_at is None or sent_at >= self.since or not operation.settled

    async def _ask(self, write: Protocol) -> Answer | Exception:
        async with self._room:
            for pause in (1, 2, 4, 8, None):
                self._next_call = (turn := max(self._next_call, monotonic())) + 1 / self.per_second
                await asyncio.sleep(turn - monotonic())
                try:
                    answer: Answer | Exception = await write.ask_provider()
                except Exception as error:
                    answer = error
                if pause is None or (asked_for := _throttled(answer)) is None:
                    break
                self._next_call = max(self._next_call, monotonic() + min(asked_for or pause, 60))
        self._checked += isinstance(answer, Answer)
        if self.progress is not None:
            self.progress(self._checked)
        return answer

    async def _compare(self, row: Row, operation: Operation, answer: Answer) -> None:
        receipt = answer if isinstance(answer, Receipt) else None
        self._seen |= {receipt.reference} if receipt else set()
        if not operation.settled and (row.busy or operation.status not in ("unknown", "pending")):
            return  # its own run is dealing with it
        if (receipt and receipt.pending) or (answer is None and not operation.settled):
            is_same = receipt is not None and operation.status == "pending"
            said = "still has it pending" if receipt else "has no record of it, which proves nothing"
            self._unchecked += [] if is_same else [_finding(row, operation, f"The provider {said}.")]
        elif (difference := _difference(operation, answer)) is not None:
            await self._report(row, operation, receipt, *difference)

    async def _report(self, row: Row, was: Operation, receipt: Receipt | None, status: str | None, detail: str) -> None:
        latest = await runs.find(self.intake.driver.leases.db, row.thread)
        if latest is None or was not in latest.snapshot.operations:
            return  # a live run has moved it on since it was read
        reference, corrected = receipt.reference if receipt else was.reference, False
        if status is not None and not self.dry_run:
            by = Caller.operator(self.caller.id, tenant=row.tenant)
            arrival = (
                Correct(by, was, status, reference, clip(detail, MAX_REASON)) if was.settled else Recheck(by, detail)
            )
            try:
                run = await self.give(row.id, arrival, None, False)
                corrected = any(each.id == was.id and each.status != was.status for each in run.operations)
                detail += "".join(f" {alert}" for alert in run.alerts[-1:] if not corrected or "by hand" in alert)
            except Refused as refusal:
                detail += f" It was not corrected. {refusal}"
        found = _finding(row, was, detail)
        self._differences.append(found.model_copy(update={"reference": reference, "corrected": corrected}))

    # The providers' ledgers

    async def _read_ledgers(self, workflow: str | None) -> list[tuple[dict[str, Any], list[str]]]:
        found = []
        for name, blueprint in self.intake.blueprints.items():
            for provider in (each for each in blueprint.providers.values() if each.ledger and workflow in (None, name)):
                about: dict[str, Any] = {"workflow": name, "effect": provider.name}
                try:
                    async with asyncio.timeout(LEDGER_SECONDS):
                        found.append((about, await self._read_ledger(provider, self.intake.driver.deps[name])))
                except Exception as error:
                    self._unchecked.append(Finding(**about, detail=f"The ledger could not be read. {explain(error)}"))
        return found

    async def _read_ledger(self, provider: Provider, deps: object) -> list[str]:
        async def collect(opened: object) -> list[Receipt]:
            assert provider.ledger is not None
            given: Iterable[Receipt] | AsyncIterable[Receipt] = await calling.invoke(
                provider.ledger, opened, self.since
            )
            if not isinstance(given, AsyncIterable):
                return [*await in_thread(lambda: [*islice(given, MAX_LEDGER + 1)])]  # each page may be a request
            listed = []
            async for receipt in given:
                listed.append(receipt)
                if len(listed) > MAX_LEDGER:
                    break
            return listed

        receipts: list[Receipt] = await calling.with_deps(deps, self.caller, collect, blocking=False)
        if len(receipts) > MAX_LEDGER or not all(isinstance(each, Receipt) for each in receipts):
            raise ValueError(f"It must give at most {MAX_LEDGER:,} Receipts, and nothing else.")
        return [*dict.fromkeys(clip(str(each.reference), 500) for each in receipts)]

    async def _check_ledger(self, about: dict[str, Any], references: list[str]) -> None:
        detail = "The provider has this write, and no run has a record of it. Book it or take it back by hand."
        unseen = [each for each in references if each not in self._seen]
        for start in range(0, len(unseen), 500):
            known = await operations.known(self.intake.driver.leases.db, some := unseen[start : start + 500])
            self._differences += [Finding(**about, reference=each, detail=detail) for each in some if each not in known]
        self._seen.update(unseen)  # two effects may share a ledger


def _difference(operation: Operation, answer: Answer) -> tuple[str | None, str] | None:
    """The status that the provider's answer calls for, if it settles that, and the difference in words."""
    if isinstance(answer, Declined):
        is_news = operation.status in ("done", "unknown", "pending")
        return ("reversed", f"The provider has failed it: {explain(answer)}") if is_news else None
    if operation.status != "done":
        return None if answer is None else ("done", f"The provider has made it, though it was {operation.status} here.")
    if answer is None:
        return None, "It is done here, and the provider's lookup does not find it. Check it by hand."
    if answer.reference != operation.reference:
        return None, f"It is recorded here as {operation.reference}, which is not the provider's reference."
    return None


def _throttled(answer: object) -> float | None:
    """The seconds that a provider asks us to wait, or 0 if it does not say. None if this is no rate limit."""
    if not isinstance(answer, Exception) or isinstance(answer, Declined):
        return None
    if isinstance(seconds := getattr(answer, "retry_after", None), int | float):
        return max(seconds, 0)
    codes = [
        getattr(each, name, None)
        for each in (answer, getattr(answer, "response", None))
        for name in ("status_code", "http_status", "status")
    ]
    return 0 if 429 in codes else None


def _finding(row: Row, operation: Operation, detail: str) -> Finding:
    run: dict[str, Any] = {"workflow": row.workflow, "run_id": row.id, "tenant": row.tenant}
    write: dict[str, Any] = {"effect": operation.phase, "operation": operation.id, "reference": operation.reference}
    return Finding(**run, **write, status=operation.status, detail=detail)
