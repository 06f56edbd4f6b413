"""The guards that a run has passed, and the approvals that stand or fall with them."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from phasegate.checkpoints import approvals
from phasegate.checkpoints.inputs import Input
from phasegate.checkpoints.snapshot import ApprovalRequest, Pass
from phasegate.checkpoints.work.state import loose_digest
from phasegate.checkpoints.work.unit import UnitOfWork
from phasegate.core import events
from phasegate.core.run import Approval


@dataclass(frozen=True)
class Guards:
    work: UnitOfWork

    def held(self, guard: str, field: str, effect: str | None = None) -> Pass | None:
        """The guard's pass, if it was given for the payload that the field holds now, and `effect` may use it."""
        wanted = (guard, field, self.work.state.fingerprint(field))
        passes = (each for each in self.work.snapshot.passes if effect is None or each.effect in (None, effect))
        return next((each for each in passes if (each.guard, each.field, each.fingerprint) == wanted), None)

    def grant(self, guard: str, uses: Mapping[str, Sequence[str | None]], *, skipped: bool) -> None:
        """Pass the payloads that these fields hold now, in place of whatever the guard passed before.

        `uses` gives for each field the effects that get a pass each, or None for one pass that any of them may use.
        """
        work, snapshot = self.work, self.work.snapshot
        self.keep(lambda each: each.guard != guard)
        for field, effects in sorted(uses.items()):
            stamp, digest = work.state.fingerprint(field), loose_digest(field, work.state.value)
            given = Pass(
                guard=guard, field=field, digest=digest, fingerprint=stamp, skipped=skipped, heard=snapshot.heard
            )
            snapshot.passes += [given.model_copy(update={"effect": effect}) for effect in effects]
            work.record(events.Passed(guard=guard, field=field, digest=stamp, needed=not skipped))

    def keep(self, wanted: Callable[[Pass], bool]) -> None:
        self.work.snapshot.passes = [*filter(wanted, self.work.snapshot.passes)]

    def complete(self, phase: str) -> None:
        """Remember that the run has passed a phase which an effect lists in `after`."""
        self.work.snapshot.completed.setdefault(phase, self.work.snapshot.step + 1)

    def clear(self) -> None:
        self.work.snapshot.passes = []
        for request in self.work.snapshot.requests:
            self.withdraw(request)

    def open_approval(self, approval: Approval, field: str, distinct_from: Collection[str]) -> ApprovalRequest:
        work, requests = self.work, self.work.snapshot.requests
        request = ApprovalRequest(
            approval=approval,
            field=field,
            digest=loose_digest(field, work.state.value),
            fingerprint=work.state.fingerprint(field),
            barred=deciders(distinct_from, [each.approval for each in requests]),
        )
        requests.append(request)
        opened = events.ApprovalChanged(id=approval.id, status="open", role=approval.role, payload=approval.payload)
        work.record(opened, approvals.open_one(work.row, approval, request.barred))
        return request

    def take_decision(self, decision: Input[events.Decision]) -> None:
        """Copy a decision into the run, wherever the run is. The approval's phase acts on it later."""
        decided = Approval.model_validate(decision.entry.approval)
        request = next(each for each in self.work.snapshot.requests if each.approval.id == decided.id)
        is_late_vote = decided.status == "open" and request.approval.status != "open"
        request.approval = request.approval.model_copy(update={"votes": decided.votes}) if is_late_vote else decided
        (self.work.take if request.in_force else self.work.discard)(decision)

    def remind_at(self, request: ApprovalRequest, moment: datetime) -> None:
        request.remind_at = moment

    def withdraw(self, request: ApprovalRequest) -> None:
        request.in_force = False
        if request.approval.status == "open":
            self.close(request, "void")

    def close(self, request: ApprovalRequest, status: Literal["void", "expired"]) -> None:
        request.approval = closed = request.approval.model_copy(update={"status": status})
        self.work.record(
            events.ApprovalChanged(id=closed.id, status=status), approvals.close(closed, self.work.lease.now)
        )


def deciders(phases: Collection[str], among: Iterable[Approval]) -> list[str]:
    """The people who have decided, or voted on, an approval in one of these phases."""
    theirs = [each for each in among if each.phase in phases]
    return sorted({by for each in theirs for by in (each.decided_by, *(vote.by for vote in each.votes)) if by})
