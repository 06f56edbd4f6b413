import secrets
from collections.abc import Sequence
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
        turn.payload(self.of)
        stamp = passes.fingerprint(turn, self.of)
        requests = [request for request in turn.snapshot.requests if request.digest == stamp]
        request = next((each for each in requests if each.in_force and each.approval.phase == self.name), None)
        if request is not None and request.approval.status == "amended":
            setattr(turn.state, self.of, turn.blueprint.load_field(self.of, request.approval.amendment))
            return self.go("amended")
        if any(each.approval.status in ("rejected", "amended") for each in requests):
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
        turn.settle_state()
        row, now, stamp = turn.lease.row, turn.lease.now, passes.fingerprint(turn, self.of)
        approval = Approval(
            id=f"ap-{secrets.token_hex(8)}",
            run_id=row.id,
            workflow=row.workflow,
            phase=self.name,
            role=self.role,
            payload=turn.blueprint.dump_field(self.of, turn.payload(self.of)),
            amendable=self.amended is not None,
            requested_by=row.caller_id,
            requested_at=now,
            expires_at=None if self.expires is None else now + self.expires,
        )
        request = Request(approval=approval, field=self.of, digest=stamp, barred=self._barred(turn))
        turn.snapshot.requests.append(request)
        turn.writes.append(approvals.open_one(row, approval, request.barred))
        turn.record("approval", id=approval.id, status="open", role=self.role, payload=approval.payload)
        return request

    def _barred(self, turn: Turn) -> list[str]:
        """Who has decided an approval that must be distinct from this one, whichever of the two says so."""
        phases = turn.blueprint.phases.values()
        apart = {
            *self.distinct_from,
            *(p.name for p in phases if isinstance(p, Approve) and self.name in p.distinct_from),
        }
        decided = (request.approval for request in turn.snapshot.requests if request.approval.phase in apart)
        return sorted({approval.decided_by for approval in decided if approval.decided_by})


def take_decision(turn: Turn, decision: Input) -> None:
    """Copy a decision into the run, wherever the run is. The approval's phase acts on it."""
    decided = Approval.model_validate(decision.data["approval"])
    turn.take(decision)
    for request in turn.snapshot.requests:
        if request.approval.id == decided.id:
            request.approval = decided
