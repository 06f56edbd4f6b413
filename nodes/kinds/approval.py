"""A guard that another person passes, by deciding on a frozen payload."""

import secrets
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property
from typing import Self

from phasegate.checkpoints.snapshot import ApprovalRequest
from phasegate.checkpoints.work.unit import UnitOfWork
from phasegate.core.run import Approval, Status
from phasegate.core.text import span
from phasegate.nodes import checks
from phasegate.nodes.calling import Function, Words
from phasegate.nodes.contract import Edge, Outcome, Phase, Phases, State, Stay, Stop, Traits
from phasegate.nodes.description import ConsentFacts, Description, Facts, added, changed, raised, seconds
from phasegate.nodes.step_context import StepContext


@dataclass(eq=False, kw_only=True)
class Approve(Phase):
    kind = "approval"

    of: str
    role: str
    needed: Function | None
    expires: timedelta | None
    distinct_from: Sequence[str]
    reply: Words
    approved: str
    rejected: str
    expired: str | None
    amended: str | None
    on_message: str | None
    named_by: Collection[str] = ()
    """The approvals that list this one in their own `distinct_from`, which binds both ways."""

    @cached_property
    def edges(self) -> Sequence[Edge]:
        refusals = {"rejected": self.rejected, "expired": self.expired, "amended": self.amended}
        return [
            Edge(self.approved, "approved", passes=True, completes=True),
            *(Edge(target, label, clears=True) for label, target in refusals.items() if target is not None),
            *([] if self.on_message is None else [Edge(self.on_message, "message")]),
        ]

    @cached_property
    def traits(self) -> Traits:
        apart, amendable, skippable = {*self.distinct_from, *self.named_by}, bool(self.amended), self.needed is not None
        return Traits(payload=self.of, role=self.role, distinct_from=apart, amendable=amendable, skippable=skippable)

    def linked(self, phases: Phases) -> Self:
        return replace(self, named_by=[name for name, each in phases.items() if self.name in each.traits.distinct_from])

    async def run(self, step: StepContext) -> Outcome:
        work = step.work
        work.state.payload(self.of)
        request = self._current(step)
        if request is not None and request.approval.status == "amended":
            return self._amend(work, request)
        if any(self._was_refused(work, each) for each in work.snapshot.requests):
            return self.move("rejected")
        if request is None:
            if not await self.is_needed(step):
                return self.move("approved", skipped=True)
            request = self._open(step)
        elif work.hear():  # before any decision, since the message may withdraw what was approved
            if self.on_message is not None:
                return self.move("message")
            work.forget_announcement()
        if request.approval.status != "open":
            return self.move(request.approval.status)
        return await self._wait(step, request)

    async def is_needed(self, step: StepContext) -> bool:
        return await step.needs(self.needed)

    def _current(self, step: StepContext) -> ApprovalRequest | None:
        """This phase's request for the payload as it is now. One for any other payload is withdrawn."""
        stamp, current = step.work.state.fingerprint(self.of), None
        for request in step.work.snapshot.requests:
            if request.in_force and request.approval.phase == self.name:
                if request.fingerprint == stamp:
                    current = request
                else:
                    step.guards.withdraw(request)
        return current

    def _was_refused(self, work: UnitOfWork, request: ApprovalRequest) -> bool:
        if request.field != self.of or request.approval.status not in ("rejected", "amended"):
            return False
        is_same = request.fingerprint == work.state.fingerprint(self.of)
        return is_same or work.state.holds(self.of, request.approval.payload)

    def _amend(self, work: UnitOfWork, request: ApprovalRequest) -> Outcome:
        if self.amended is not None:
            with suppress(ValueError):
                work.state.replace(work.snapshot.state | {self.of: request.approval.amendment})
                return self.move("amended")
        work.note("The approver's amendment no longer fits this workflow, so the request counts as rejected.")
        return self.move("rejected")

    async def _wait(self, step: StepContext, request: ApprovalRequest) -> Outcome:
        expires_at = request.approval.expires_at
        if expires_at is not None and expires_at <= step.now:
            step.guards.close(request, "expired")
            # A decision made in time may not have reached this process yet.
            return self.move("expired") if await step.work.commit(only_if_quiet=True) else Stay()
        if step.work.snapshot.visit.asked is None:
            step.work.announce(await step.words(self.reply))
        return Stop(Status.NEEDS_APPROVAL, expires_at, listens=True)

    def _open(self, step: StepContext) -> ApprovalRequest:
        step.work.state.payload(self.of)  # again, because `needed` is free to change the state
        row, now = step.work.row, step.now
        approval = Approval(
            id=f"ap-{secrets.token_hex(8)}",
            run_id=row.id,
            workflow=row.workflow,
            phase=self.name,
            role=self.role,
            payload=row.snapshot.state[self.of],
            amendable=self.traits.amendable,
            requested_by=row.caller_id,
            requested_at=now,
            expires_at=None if self.expires is None else now + self.expires,
        )
        return step.guards.open_approval(approval, self.of, self.traits.distinct_from)

    def problems(self, phases: Phases, state: State) -> Iterator[str]:
        yield from checks.phase_names(self.distinct_from, phases)
        yield from checks.functions("ctx", needed=self.needed)
        yield from checks.words(reply=self.reply)
        yield from checks.field(self.of, state)
        yield from checks.duration("expires", self.expires)
        if (self.expires is None) != (self.expired is None):
            yield "needs both `expires` and `expired`, or neither."
        for name in self.distinct_from:
            if phases[name].traits.role is None:
                yield f"lists {name!r} in `distinct_from`, but it is not an approval."

    def describe(self) -> Description:
        options = self.described("of", "role", "distinct_from", given=["needed"])
        return ApprovalDescription(**options, expires_seconds=seconds(self.expires))


class ApprovalDescription(Description, kind="approval"):
    loosened_by = {"of": changed, "role": changed, "needed": added, "expires_seconds": raised}

    of: str
    role: str
    needed: bool
    expires_seconds: float | None
    distinct_from: list[str]

    @cached_property
    def facts(self) -> Facts:
        time = span(self.expires_seconds) if self.expires_seconds else None
        expiry = f"within {time}" if time else "never expires"
        others = "".join(f", nor whoever decided {name}" for name in self.distinct_from)
        who = f"Someone with the role {self.role}; never the requester{others}"
        risk = f"The approval {self.name} never expires, so a run can wait for ever. Give it `expires` and `expired`."
        return Facts(
            look="approval",
            caption=[f"guard: {self.role} approves", f"if needed, {expiry}" if self.needed else expiry],
            risks=[] if time else [risk],
            instant=[edge for edge in self.edges if edge.passes and self.needed],
            consent=ConsentFacts(self.of, who, self.needed, expiry=f"After {time}" if time else "Never"),
        )
