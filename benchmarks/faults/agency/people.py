"""The agency's customers, approvers and operator. They use the public API, and leave the work to workers."""

import asyncio
import random
from dataclasses import dataclass, field
from functools import partial
from time import monotonic

from benchmarks.faults.agency.bank import Bank
from benchmarks.faults.agency.flows import ROLE
from benchmarks.faults.agency.plan import TRIP, UNDO, WORKFLOW_OF, Errand
from benchmarks.faults.people import OPERATOR, insist
from benchmarks.faults.plan import CALL_SECONDS, LEASE_SECONDS
from phasegate import Caller, Engine, Run, Status
from phasegate.core.run import FINISHED

POLL_SECONDS = 1


@dataclass
class Story:
    """What the people did about one errand, and what they saw."""

    errand: Errand
    consented_at: float | None = None
    """Just before the yes, or the second approval, was given."""
    is_cancelled: bool = False
    ending: str | None = None
    reply: str = ""
    ended_at: float | None = None
    resumes: int = 0
    crash: str | None = None


@dataclass
class Hold:
    """From when `pause` returned until just before `unpause` was called."""

    workflow: str
    effect: str | None
    began: float
    ended: float


@dataclass
class People:
    engine: Engine
    story: Story

    async def see_through(self) -> None:
        story, errand, engine = self.story, self.story.errand, self.engine
        caller, state = Caller(errand.firm), {"lines": errand.lines}
        await insist(partial(engine.start, errand.workflow, id=errand.id, state=state, caller=caller, background=True))
        run = await self._until(Status.NEEDS_INPUT, Status.NEEDS_APPROVAL)
        if run.approval is None:
            story.consented_at = monotonic() if errand.consents else None
            await self._give(engine.send, run.id, "yes" if errand.consents else "no", caller=caller)
        else:
            await self._give(engine.decide, run.approval.id, approve=True, caller=Caller("ben", {ROLE}))
            story.consented_at = monotonic() if errand.consents else None
            await self._give(engine.decide, run.approval.id, approve=errand.consents, caller=Caller("cy", {ROLE}))
        if errand.cancelled_by is not None:
            await asyncio.sleep(errand.cancel_seconds)
            by = caller if errand.cancelled_by == "caller" else OPERATOR
            story.is_cancelled = await self._give(engine.cancel, run.id, caller=by) is not None
        run = await self._until(*FINISHED)
        story.ending, story.reply, story.ended_at = run.status.value, run.reply, monotonic()

    async def _until(self, *wanted: Status) -> Run:
        """Meanwhile, resume only what the engine says that it will not retry."""
        while True:
            await asyncio.sleep(POLL_SECONDS)
            if (run := await insist(partial(self.engine.get, self.story.errand.id, caller=OPERATOR))).status in wanted:
                return run
            children = await insist(partial(self.engine.list, parent=run.id, caller=OPERATOR)) if run.children else []
            for each in (run, *children):
                if each.status in (Status.ERROR, Status.OUTCOME_UNKNOWN) and each.due_at is None:
                    self.story.resumes += 1
                    await insist(partial(self.engine.resume, each.id, caller=OPERATOR, background=True))

    async def _give(self, method, *arguments, **options) -> Run | None:
        return await insist(partial(method, *arguments, **options, request_id="once", background=True))


@dataclass
class Operator:
    """Pauses writes now and then, and reconciles beside the live runs."""

    engine: Engine
    bank: Bank
    stories: list[Story]
    rng: random.Random
    holds: list[Hold] = field(default_factory=list)
    corrected: int = 0
    reported: set[str] = field(default_factory=set)
    """The references that reconciling found no run for."""

    async def keep_pausing(self, is_over: asyncio.Event) -> None:
        while not is_over.is_set():
            effect = self.rng.choice([*WORKFLOW_OF])
            workflow, effect = WORKFLOW_OF[effect], effect if effect in TRIP[1:] else None
            await insist(partial(self.engine.pause, workflow, effect=effect, caller=OPERATOR))
            began = monotonic()
            await asyncio.sleep(self.rng.uniform(0.5, 2))
            self.holds.append(Hold(workflow, effect, began, monotonic()))
            await insist(partial(self.engine.unpause, workflow, caller=OPERATOR))
            await asyncio.wait([waiting := asyncio.create_task(is_over.wait())], timeout=self.rng.uniform(1, 5))
            waiting.cancel()

    async def keep_reconciling(self, is_over: asyncio.Event) -> None:
        """As webhooks would: for a write that the bank has changed its mind about, and for one that is under way."""
        while not is_over.is_set():
            await asyncio.sleep(1)
            # By then, a worker that froze while it had the run has woken.
            changed = self.have_afterthoughts(1, ended_before=monotonic() - LEASE_SECONDS - 2 * CALL_SECONDS)
            for id in [*changed, *[*self.bank.ledger][-1:]]:
                await self.reconcile(operation=id)

    def have_afterthoughts(self, how_many: int, ended_before: float) -> list[str]:
        """Have the bank fail writes that it made, and make some that it refused."""
        entries = self.bank.ledger.values()
        over = {story.errand.id for story in self.stories if (story.ended_at or ended_before) < ended_before}
        over -= {each.errand for each in entries if each.effect.startswith(UNDO)}
        chosen = []
        for status in ("made", "refused"):
            some = [each for each in entries if each.errand in over and each.status == status and not each.afterthought]
            chosen += self.rng.sample(some, min(how_many, (len(some) + 1) // 2))
        for entry in chosen:
            self.bank.think_again(entry)
        return [entry.id for entry in chosen]

    async def reconcile(self, **options: object) -> None:
        report = await insist(partial(self.engine.reconcile, caller=OPERATOR, per_second=10_000, **options))
        self.corrected += sum(each.corrected for each in report.differences)
        self.reported |= {each.reference for each in report.differences if each.run_id is None}
