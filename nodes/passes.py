"""What a run has passed, and the approvals that stand or fall with it."""

from typing import TYPE_CHECKING, Literal

from phasegate.checkpoints import approvals
from phasegate.checkpoints.snapshot import Pass, Request
from phasegate.nodes.phase import Go, Phase
from phasegate.nodes.run_state import loose_digest

if TYPE_CHECKING:
    from phasegate.nodes.turn import Turn


def held(turn: "Turn", guard: str, field: str) -> Pass | None:
    """The guard's pass, if it was given for the payload that the field holds now."""
    wanted = (guard, field, turn.state.fingerprint(field))
    return next((each for each in turn.snapshot.passes if (each.guard, each.field, each.fingerprint) == wanted), None)


def carry(turn: "Turn", phase: Phase, go: Go) -> None:
    """Apply an edge to the passes."""
    snapshot, edge = turn.snapshot, go.edge
    snapshot.passes = [each for each in snapshot.passes if edge.keeps(each.field)]
    if edge.passes:
        snapshot.passes = [each for each in snapshot.passes if each.guard != phase.name]
        for field in sorted(turn.blueprint.guarded_by(phase.name)):
            stamp = turn.state.fingerprint(field)
            hashes = {"digest": loose_digest(field, turn.state.value), "fingerprint": stamp}
            snapshot.passes.append(
                Pass(guard=phase.name, field=field, **hashes, skipped=go.skipped, heard=snapshot.heard)
            )
            turn.record("passed", guard=phase.name, field=field, digest=stamp, needed=not go.skipped)
    if edge.completes and any(phase.name in effect.after for effect in turn.blueprint.effects):
        snapshot.completed.setdefault(phase.name, snapshot.step + 1)
    for request in snapshot.requests:
        if request.in_force and not _still_stands(turn, request, go):
            withdraw(turn, request)


def clear(turn: "Turn") -> None:
    turn.snapshot.passes = []
    for request in turn.snapshot.requests:
        withdraw(turn, request)


def withdraw(turn: "Turn", request: Request) -> None:
    request.in_force = False
    if request.approval.status == "open":
        close(turn, request, "void")


def close(turn: "Turn", request: Request, status: Literal["void", "expired"]) -> None:
    request.approval = request.approval.model_copy(update={"status": status})
    turn.writes.append(approvals.close(request.approval))
    turn.record("approval", id=request.approval.id, status=status)


def _still_stands(turn: "Turn", request: Request, go: Go) -> bool:
    if not go.edge.keeps(request.field) or request.fingerprint != turn.state.fingerprint(request.field):
        return False
    # Nobody should be asked to decide on a request that the run has walked away from.
    is_open = request.approval.status == "open"
    return not is_open or turn.blueprint.leads_back(go.edge.target, request.approval.phase, request.field)
