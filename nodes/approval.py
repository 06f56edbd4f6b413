import secrets
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from phasegate.checkpoints import approvals
from phasegate.checkpoints.inputs import Input
from phasegate.checkpoints.snapshot import Request
from phasegate.core.run import Approval, Status
from phasegate.nodes import passes
from phasegate.nodes.calling import words
from phasegate.nodes.confirm import is_needed
from phasegate.nodes.phase import Edge, Function, Outcome, Park, Phase, Stay, Words
from phasegate.nodes.run_state import loose_digest
from phasegate.nodes.turn import Turn


@dataclass(eq=False, kw_only=True)
class Approve(Phase):
    """A guard that another person passes, by deciding on a frozen payload."""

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

    @cached_property
    def edges(self) -> Sequence[Edge]:
        refusals = {"rejected": self.rejected, "expired": self.expired, "amended": self.amended}
        return [
            Edge(self.approved, "approved", passes=True, completes=True),
            *(Edge(target, label, clears=True) for label, target in refusals.items() if target is not None),
            *([] if self.on_message is None else [Edge(self.on_message, "message")]),
        ]

    async def step(self, turn: Turn) -> Outcome:
        turn.state.payload(self.of)
        request = self._current(turn)
        if request is not None and request.approval.status == "amended":
            return self._amend(turn, request)
        if any(self._was_refused(turn, each) for each in turn.snapshot.requests):
            return self.go("rejected")
        if request is None:
            if not await self.is_needed(turn):
                return self.go("approved", skipped=True)
            request = self._open(turn)
        elif turn.hear():  # before any decision, since the message may withdraw what was approved
            if self.on_message is not None:
                return self.go("message")
            turn.snapshot.visit.asked = None
        if request.approval.status != "open":
            return self.go(request.approval.status)
        return await self._wait(turn, request)

    async def is_needed(self, turn: Turn) -> bool:
        return self.needed is None or await is_needed(turn, self.needed)

    def _current(self, turn: Turn) -> Request | None:
        """This phase's request for the payload as it is now. One for any other payload is withdrawn."""
        stamp, current = turn.state.fingerprint(self.of), None
        for request in turn.snapshot.requests:
            if request.in_force and request.approval.phase == self.name:
                if request.fingerprint == stamp:
                    current = request
                else:
                    passes.withdraw(turn, request)
        return current

    def _was_refused(self, turn: Turn, request: Request) -> bool:
        if request.field != self.of or request.approval.status not in ("rejected", "amended"):
            return False
        is_same = request.fingerprint == turn.state.fingerprint(self.of)
        return is_same or turn.state.holds(self.of, request.approval.payload)

    def _amend(self, turn: Turn, request: Request) -> Outcome:
        if self.amended is not None:
            with suppress(ValueError):
                turn.state.replace(turn.snapshot.state | {self.of: request.approval.amendment})
                return self.go("amended")
        turn.note("The approver's amendment no longer fits this workflow, so the request counts as rejected.")
        return self.go("rejected")

    async def _wait(self, turn: Turn, request: Request) -> Outcome:
        expires_at = request.approval.expires_at
        if expires_at is not None and expires_at <= turn.lease.now:
            passes.close(turn, request, "expired")
            # A decision made in time may not have reached this process yet.
            return self.go("expired") if await turn.commit(only_if_quiet=True) else Stay()
        if turn.snapshot.visit.asked is None:
            turn.say(await words(turn, self.reply))
            turn.snapshot.visit.asked = turn.seq
        return Park(Status.NEEDS_APPROVAL, expires_at, listens=True)

    def _open(self, turn: Turn) -> Request:
        turn.state.payload(self.of)  # again, because `needed` is free to change the state
        row, now = turn.lease.row, turn.lease.now
        approval = Approval(
            id=f"ap-{secrets.token_hex(8)}",
            run_id=row.id,
            workflow=row.workflow,
            phase=self.name,
            role=self.role,
            payload=turn.snapshot.state[self.of],
            amendable=self.amended is not None,
            requested_by=row.caller_id,
            requested_at=now,
            expires_at=None if self.expires is None else now + self.expires,
        )
        request = Request(
            approval=approval,
            field=self.of,
            digest=loose_digest(self.of, turn.state.value),
            fingerprint=turn.state.fingerprint(self.of),
            barred=self.barred(turn.blueprint.phases, [each.approval for each in turn.snapshot.requests]),
        )
        turn.snapshot.requests.append(request)
        turn.writes.append(approvals.open_one(row, approval, request.barred))
        turn.record("approval", id=approval.id, status="open", role=self.role, payload=approval.payload)
        return request

    def barred(self, phases: Mapping[str, Phase], approvals: Iterable[Approval]) -> list[str]:
        """Who has decided an approval that must be distinct from this one, whichever of the two says so."""
        apart = {
            *self.distinct_from,
            *(p.name for p in phases.values() if isinstance(p, Approve) and self.name in p.distinct_from),
        }
        return sorted({each.decided_by for each in approvals if each.phase in apart and each.decided_by})


def take_decision(turn: Turn, decision: Input) -> None:
    """Copy a decision into the run, wherever the run is. The approval's phase acts on it."""
    decided = Approval.model_validate(decision.data["approval"])
    request = next(each for each in turn.snapshot.requests if each.approval.id == decided.id)
    request.approval = decided
    if request.in_force:
        turn.take(decision)
    else:
        turn.discard(decision)
