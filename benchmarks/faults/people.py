"""The customer, supervisor and operator of one refund. They use the public API, and leave the work to workers."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial

from benchmarks.faults.plan import Refund
from benchmarks.faults.provider import Provider
from phasegate import Caller, Engine, Run, Status
from phasegate.errors import Busy, Conflict, DatabaseError

SUPERVISOR = Caller("staff-7", roles={"supervisor"})
OPERATOR = Caller.operator("ops")
POLL_SECONDS = 0.4
WITHDRAWAL = "Never mind, I don't want the refund."


@dataclass
class Story:
    """What the people saw, and what they were told had been accepted."""

    refund: Refund
    accepted: list[str] = field(default_factory=list)
    """Their request ids."""
    decisions: dict[str, str] = field(default_factory=dict)
    resumes: int = 0
    ending: str | None = None
    """The status at which they left the run."""
    crash: str | None = None
    """What the engine raised that no caller should ever see."""


@dataclass
class People:
    engine: Engine
    provider: Provider
    story: Story

    async def see_through(self) -> None:
        refund = self.story.refund
        text = f"Please refund ${refund.cents / 100:.2f} on order {refund.order}."
        start = partial(self.engine.start, "refunds", text, id=refund.id, caller=self._customer, background=True)
        await insist(start)
        await self._attend(until=lambda run: run.status is Status.NEEDS_INPUT)
        if self.story.ending is None:
            await self._give("yes", self.engine.send, refund.id, "yes", caller=self._customer)
            regret = asyncio.create_task(self._regret())
            try:
                await self._attend(until=lambda run: False, can_end=regret.done)
                await regret
            finally:
                regret.cancel()

    @property
    def _customer(self) -> Caller:
        return Caller(self.story.refund.customer)

    async def _regret(self) -> None:
        """It races the supervisor, the worker and the payment."""
        refund = self.story.refund
        if refund.regret is None:
            return
        await asyncio.sleep(refund.regret_seconds)
        if refund.regret == "cancel":
            await self._give("cancel", self.engine.cancel, refund.id, caller=self._customer)
        else:
            await self._give("withdraw", self.engine.send, refund.id, WITHDRAWAL, caller=self._customer)

    async def _attend(self, until: Callable[[Run], bool], can_end: Callable[[], bool] = lambda: True) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            may_end = can_end()
            run = await insist(partial(self.engine.get, self.story.refund.id, caller=OPERATOR))
            if until(run):
                return
            match run.status:
                case Status.NEEDS_APPROVAL:
                    await self._decide(run)
                case Status.OUTCOME_UNKNOWN | Status.ERROR | Status.LIMIT_REACHED:
                    await self._operate(run)
                case Status.RUNNING | Status.WAITING:
                    pass
                case _ if may_end:
                    self.story.ending = run.status.value
                    return

    async def _decide(self, run: Run) -> None:
        approval, approve = run.approval.id, self.story.refund.approve
        if await self._give(approval, self.engine.decide, approval, approve=approve, caller=SUPERVISOR):
            self.story.decisions[approval] = "approved" if approve else "rejected"

    async def _operate(self, run: Run) -> None:
        """Say only what the provider's own records show. Resume only what the engine says that it will not retry."""
        payment = self.story.refund.payment
        if run.status is Status.OUTCOME_UNKNOWN and not self.provider.in_flight[payment]:
            made = [paid for paid in self.provider.ledger if (paid["payment_intent"], paid["amount"]) == payment]
            if all(paid["status"] == "succeeded" for paid in made):
                reference, request_id = made[0]["id"] if made else None, f"resolve-{run.updated_at.timestamp()}"
                await self._give(request_id, self.engine.resolve, run.id, reference=reference, caller=OPERATOR)
        elif run.status is not Status.OUTCOME_UNKNOWN and run.due_at is None:
            self.story.resumes += 1
            await insist(partial(self.engine.resume, run.id, caller=OPERATOR, background=True))

    async def _give(self, request_id: str, method: Callable[..., Awaitable[Run]], *arguments, **options) -> bool:
        if await insist(partial(method, *arguments, **options, request_id=request_id, background=True)) is None:
            return False
        self.story.accepted.append(request_id)
        return True


async def insist(request: Callable[[], Awaitable[Run]]) -> Run | None:
    """Repeat a request until it is answered. None if the answer is that it is too early or too late."""
    while True:
        try:
            return await request()
        except (Busy, Conflict):
            return None
        except DatabaseError:
            await asyncio.sleep(POLL_SECONDS)
