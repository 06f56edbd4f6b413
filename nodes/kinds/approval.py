"""A guard that another person passes, by deciding on a frozen payload."""

import secrets
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Self

from phasegate.checkpoints.snapshot import ApprovalRequest
from phasegate.checkpoints.work.unit import UnitOfWork
from phasegate.core.errors import WorkflowError
from phasegate.core.run import Approval, Status, Vote
from phasegate.core.text import MAX_NAME, is_name, span
from phasegate.nodes import checks, computed
from phasegate.nodes.calling import Function, Words, name_of
from phasegate.nodes.contract import Edge, Outcome, Phase, Phases, State, Stay, Stop, Traits
from phasegate.nodes.description import (
    Computed,
    ConsentFacts,
    Description,
    Facts,
    added,
    changed,
    describe_time,
    describe_words,
    lowered,
    raised,
    time_in_words,
)
from phasegate.nodes.step_context import StepContext

MAX_QUORUM = 50


@dataclass(eq=False, kw_only=True)
class Approve(Phase):
    kind = "approval"

    of: str
    role: str | Function
    approvals: int | Function
    rejections: int
    remind: timedelta | None
    needed: Function | None
    expires: timedelta | datetime | Function | None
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
        return Traits(
            payload=self.of,
            role=self.role if isinstance(self.role, str) else "",
            distinct_from=apart,
            amendable=amendable,
            skippable=skippable,
            needs_format_2=(self.approvals, self.rejections, self.remind) != (1, 1, None),
        )

    def linked(self, phases: Phases, state: State) -> Self:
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
            request = await self._open(step)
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
        return request.approval.status in ("rejected", "amended") and self._is_for_this_payload(work, request)

    def _earlier_rejections(self, work: UnitOfWork) -> list[Vote]:
        """They stay with the payload, so that asking again cannot wear a quorum down."""
        earlier = [each for each in work.snapshot.requests if each.approval.phase == self.name and each.approval.votes]
        votes = [vote for each in earlier if self._is_for_this_payload(work, each) for vote in each.approval.votes]
        return [*{vote.by: vote for vote in votes if not vote.approve}.values()]

    def _is_for_this_payload(self, work: UnitOfWork, request: ApprovalRequest) -> bool:
        if request.field != self.of:
            return False
        is_same = request.fingerprint == work.state.fingerprint(self.of)
        return is_same or work.state.holds(self.of, request.approval.payload)

    def _amend(self, work: UnitOfWork, request: ApprovalRequest) -> Outcome:
        if self.amended is not None:
            with suppress(ValueError):
                work.state.replace(work.snapshot.state | {self.of: request.approval.amendment})
                return self.move("amended")
        work.note(
            "The approver's amendment no longer fits this workflow, so the request counts as rejected.", internal=True
        )
        return self.move("rejected")

    async def _wait(self, step: StepContext, request: ApprovalRequest) -> Outcome:
        expires_at = request.approval.expires_at
        if expires_at is not None and expires_at <= step.now:
            step.guards.close(request, "expired")
            # A decision made in time may not have reached this process yet.
            return self.move("expired") if await step.work.commit(only_if_quiet=True) else Stay()
        if step.work.snapshot.visit.asked is None:
            step.work.announce(await step.words(self.reply))
        due_at = min(filter(None, (expires_at, self._remind(step, request))), default=None)
        return Stop(Status.NEEDS_APPROVAL, due_at, listens=True)

    def _remind(self, step: StepContext, request: ApprovalRequest) -> datetime | None:
        """Send a reminder if one is due, and return the time of the next. Those that an outage missed are not sent."""
        if self.remind is None:
            return None
        approval = request.approval
        if (request.remind_at or approval.requested_at + self.remind) <= step.now:
            step.work.alert(
                f"Reminder: approval {approval.id} is still waiting for the role {approval.role}.", flags=False
            )
        passed = (step.now - approval.requested_at) // self.remind
        step.guards.remind_at(request, approval.requested_at + self.remind * (passed + 1))
        return request.remind_at

    async def _open(self, step: StepContext) -> ApprovalRequest:
        role, approvals = await computed.value(step, self.role), await computed.value(step, self.approvals)
        for problem in _terms_problems(role, approvals):
            raise WorkflowError(f"Phase {self.name!r} {problem}")
        expires_at = await computed.moment(step, "expires", self.expires)
        step.work.state.payload(self.of)  # again, because `needed` is free to change the state
        row, now = step.work.row, step.now
        approval = Approval(
            id=f"ap-{secrets.token_hex(8)}",
            run_id=row.id,
            workflow=row.workflow,
            phase=self.name,
            role=role,
            payload=row.snapshot.state[self.of],
            amendable=self.traits.amendable,
            requested_by=row.caller_id,
            requested_at=now,
            expires_at=expires_at,
            approvals=approvals,
            rejections=self.rejections,
            sources=row.snapshot.sources,
            votes=self._earlier_rejections(step.work),
        )
        return step.guards.open_approval(approval, self.of, self.traits.distinct_from)

    def problems(self, phases: Phases, state: State) -> Iterator[str]:
        yield from checks.phase_names(self.distinct_from, phases)
        yield from checks.functions("ctx", needed=self.needed)
        yield from checks.words(reply=self.reply)
        yield from checks.field(self.of, state)
        yield from checks.time("expires", self.expires)
        yield from checks.duration("remind", self.remind)
        given = {"role": self.role, "approvals": self.approvals}
        yield from checks.functions("ctx", **{name: each for name, each in given.items() if callable(each)})
        yield from _terms_problems(
            "any" if callable(self.role) else self.role, 1 if callable(self.approvals) else self.approvals
        )
        if type(self.rejections) is not int or not 1 <= self.rejections <= MAX_QUORUM:
            yield f"needs `rejections` to be a whole number from 1 to {MAX_QUORUM}."
        if self.rejections > 1 and self.expires is None:
            yield "needs `expires`, because with `rejections` above 1 a split vote could otherwise wait for ever."
        if (self.expires is None) != (self.expired is None):
            yield "needs both `expires` and `expired`, or neither."
        for name in self.distinct_from:
            if phases[name].traits.role is None:
                yield f"lists {name!r} in `distinct_from`, but it is not an approval."

    def describe(self) -> Description:
        return ApprovalDescription(
            **self.described("of", "distinct_from", "rejections", given=["needed"]),
            role=describe_words(self.role),
            approvals=Computed(function=name_of(self.approvals)) if callable(self.approvals) else self.approvals,
            expires_seconds=describe_time(self.expires),
            remind_seconds=self.remind.total_seconds() if self.remind else None,
        )


def _terms_problems(role: object, approvals: object) -> Iterator[str]:
    if not is_name(role):
        yield f"needs a `role` of 1 to {MAX_NAME} characters."
    if type(approvals) is not int or not 1 <= approvals <= MAX_QUORUM:
        yield f"needs `approvals` to be a whole number from 1 to {MAX_QUORUM}."


def _needs_fewer(old: int | Computed, new: int | Computed) -> bool:
    return old != 1 and lowered(old, new)  # no function can ask for fewer than one


class ApprovalDescription(Description, kind="approval"):
    loosened_by = {
        "of": changed,
        "role": changed,
        "needed": added,
        "expires_seconds": raised,
        "approvals": _needs_fewer,
        "rejections": raised,
    }

    of: str
    role: str | Computed
    needed: bool
    expires_seconds: float | Computed | None
    distinct_from: list[str]
    approvals: int | Computed = 1
    rejections: int = 1
    remind_seconds: float | None = None

    @cached_property
    def facts(self) -> Facts:
        time = time_in_words(self.expires_seconds)
        expiry = f"within {time}" if time else "never expires"
        reminder = [f"reminds every {span(self.remind_seconds)}"] if self.remind_seconds else []
        risk = f"The approval {self.name} never expires, so a run can wait for ever. Give it `expires` and `expired`."
        expires = "; ".join([f"After {time}" if time else "Never", *reminder])
        return Facts(
            look="approval",
            caption=[*self._caption(), f"if needed, {expiry}" if self.needed else expiry, *reminder],
            risks=[] if time else [risk],
            instant=[edge for edge in self.edges if edge.passes and self.needed],
            consent=ConsentFacts(self.of, self._who(), self.needed, expiry=expires),
        )

    def _caption(self) -> Iterator[str]:
        yield f"guard: {self.role} approves" if isinstance(self.role, str) else f"guard: a role set by {self.role}"
        if self.approvals != 1:
            is_fixed = isinstance(self.approvals, int)
            yield f"needs {self.approvals} approvals" if is_fixed else f"approvals set by {self.approvals}"
        if self.rejections != 1:
            yield f"refused by {self.rejections} rejections"

    def _who(self) -> str:
        people = "Someone" if self.approvals == 1 else f"{self.approvals} different people"
        if isinstance(self.approvals, Computed):
            people = f"As many people as {self.approvals} says"
        role = self.role if isinstance(self.role, str) else f"that {self.role} gives"
        others = "".join(f", nor whoever decided {name}" for name in self.distinct_from)
        refusal = f"; it takes {self.rejections} to reject" * (self.rejections != 1)
        return f"{people} with the role {role}; never the requester{others}{refusal}"
