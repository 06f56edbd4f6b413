"""May this caller give this run this input? Each function returns the input, or raises with nothing changed."""

from typing import Any

from pydantic import ValidationError

from phasegate.checkpoints.inputs import Input
from phasegate.checkpoints.runs import Row
from phasegate.core.caller import Caller
from phasegate.core.errors import Busy, Conflict, InvalidInput, NotAllowed, NotFound
from phasegate.core.jsontext import digest, dumps, parse, problems
from phasegate.core.run import FINISHED, Approval, Status
from phasegate.core.text import MAX_NAME, did_you_mean, listed
from phasegate.engine.proof import gaps
from phasegate.nodes.approval import Approve
from phasegate.nodes.blueprint import Blueprint
from phasegate.nodes.end import End
from phasegate.nodes.wait import Wait

MAX_DATA_CHARS = 100_000


def no_such_run(run_id: str) -> NotFound:
    """Another caller's run gets the same words as one that does not exist."""
    return NotFound(f"There is no run {str(run_id)[:MAX_NAME]!r}. Check the id, and whose run it is.")


def require_reader(row: Row, caller: Caller) -> None:
    if not _may_move(row, caller) and not any(r.approval.role in caller.roles for r in row.snapshot.requests):
        raise no_such_run(row.id)


def require_mover(row: Row, caller: Caller) -> None:
    if not _may_move(row, caller):
        require_reader(row, caller)
        raise NotAllowed(f"Only run {row.id}'s own caller, or an operator, may move it.")


def require_sender(row: Row, caller: Caller) -> None:
    if caller.id != row.caller_id:
        require_reader(row, caller)
        raise NotAllowed(f"Only run {row.id}'s own caller may send it a message.")


def require_free(row: Row) -> None:
    if row.busy and row.due_at is not None:
        seconds = (row.due_at - row.now).total_seconds()
        raise Busy(
            f"Run {row.id} is busy: process {row.holder} holds it. If that has died, its lease lapses in "
            f"{seconds:.0f} s; try again then."
        )


def _may_move(row: Row, caller: Caller) -> bool:
    return caller.is_operator or caller.id == row.caller_id


def _require_open(row: Row, phase: object) -> None:
    if row.snapshot.status is Status.CANCELLED or (
        row.status in FINISHED and isinstance(phase, End) and not phase.reopen
    ):
        raise Conflict(f"Run {row.id} has ended as {row.snapshot.status}, and does not reopen. Start a new run.")


def message(row: Row, blueprint: Blueprint, phase: str, text: str) -> Input:
    _require_open(row, blueprint.phases[phase])
    return Input("message", {"text": text, "at": row.now.isoformat()})


def signal(row: Row, blueprint: Blueprint, phase: str, caller: Caller, name: str, data: object) -> Input:
    waits = {p.name: p for p in blueprint.phases.values() if isinstance(p, Wait) and p.signal is not None}
    if name not in waits:
        hint = did_you_mean(name, waits) or f" Its signals: {listed(waits)}."
        raise InvalidInput(f"{row.workflow} has no signal {name[:MAX_NAME]!r}.{hint}")
    _require_open(row, blueprint.phases[phase])
    wait = waits[name]
    try:
        value = wait.signal_type.validate_python({} if data is None else data)
        stored = _storable(wait.signal_type.dump_python(value, mode="json", by_alias=False, round_trip=True))
        if wait.into is not None:
            blueprint.load_field(wait.into, stored)
    except ValueError as error:
        cause = problems(error) if isinstance(error, ValidationError) else error
        raise InvalidInput(
            f"The data of signal {name!r} is not valid ({cause}). Correct it and send it again."
        ) from None
    return Input("signal", {"name": name, "data": stored, "by": caller.id, "at": row.now.isoformat()})


def cancel(row: Row, caller: Caller, reason: str | None) -> Input:
    if row.status in FINISHED:
        raise Conflict(f"Run {row.id} has already ended as {row.status}, so there is nothing to cancel.")
    return Input("cancel", {"by": caller.id, "reason": reason})


def step_to_go_back_to(row: Row, blueprint: Blueprint, phase: str) -> int:
    snapshot = row.snapshot
    if phase not in blueprint.phases:
        hint = did_you_mean(phase, blueprint.phases) or f" Its phases: {listed(blueprint.phases)}."
        raise InvalidInput(f"{row.workflow} has no phase {phase[:MAX_NAME]!r}.{hint}")
    _require_open(row, None)
    if (step := snapshot.entered.get(phase)) is None:
        raise Conflict(f"Run {row.id} has not been in {phase!r}. It can go back to: {listed(snapshot.entered)}.")
    if snapshot.last_sent > step or snapshot.in_flight:
        raise Conflict(f"Run {row.id} has sent a write since it entered {phase!r}, and `back` cannot undo that.")
    for gap in gaps(blueprint, phase, completed=[name for name, at in snapshot.completed.items() if at <= step]):
        raise Conflict(f"Going back clears what was passed, and then {gap}. Go back to {gap.missing!r} or earlier.")
    return step


def require_state_fits(row: Row, blueprint: Blueprint, phase: str, state: dict[str, Any]) -> None:
    try:
        blueprint.load_state(state)
    except ValueError as error:
        raise Conflict(f"The state that run {row.id} had in {phase!r} no longer fits the code ({error}).") from None


def decision(
    row: Row, blueprint: Blueprint, approval: Approval, caller: Caller, approve: bool, amend: object, reason: str | None
) -> Approval:
    """The approval as decided. The database has the last word on whether the decision is first and in time."""
    request = next(each for each in row.snapshot.requests if each.approval.id == approval.id)
    if approval.role not in caller.roles:
        raise NotAllowed(f"Approval {approval.id} needs the role {approval.role!r}, which {caller.id} lacks.")
    if caller.id == approval.requested_by:
        raise NotAllowed(f"{caller.id} asked for approval {approval.id}, so someone else must decide it.")
    if caller.id in request.barred:
        raise NotAllowed(f"{caller.id} decided an earlier approval of this run, so someone else must decide this one.")
    if approval.status != "open":
        by = f" by {approval.decided_by}" if approval.decided_by else ""
        raise Conflict(f"Approval {approval.id} is already {approval.status}{by}. There is nothing left to decide.")
    changes = {"decided_by": caller.id, "decided_at": row.now, "reason": reason}
    changes["status"] = "approved" if approve else "rejected"
    if amend is not None:
        if not approve or not isinstance(phase := blueprint.phases[approval.phase], Approve) or phase.amended is None:
            raise InvalidInput("An amendment needs approve=True, and an approval declared with `amended=`.")
        try:
            value = blueprint.load_field(request.field, amend)
            if digest(request.field, value) != request.digest:
                changes |= {"status": "amended", "amendment": _storable(blueprint.dump_field(request.field, value))}
        except ValueError as error:
            raise InvalidInput(f"The amendment is not valid ({error}). Give the whole payload.") from None
    return approval.model_copy(update=changes)


def resolution(row: Row, caller: Caller, reference: str | None, reason: str | None) -> Input:
    if not caller.is_operator:
        require_reader(row, caller)
        raise NotAllowed("Only an operator may resolve an operation. Use Caller.operator.")
    operation = row.snapshot.unsettled
    if operation is None or operation.status not in ("unknown", "pending"):
        raise Conflict(f"Run {row.id} has no operation whose outcome is open, so there is nothing to resolve.")
    if reference is None and operation.deadline is not None and row.now < operation.deadline:
        seconds = (operation.deadline - row.now).total_seconds()
        raise Conflict(
            f"The last attempt at {operation.id} could still land. Wait {seconds + 0.5:.0f} s, "
            "look at the provider again, and then resolve it."
        )
    said = {"operation": operation.id, "attempts": operation.attempts, "reference": reference}
    return Input("resolve", said | {"by": caller.id, "reason": reason})


def _storable(data: object) -> Any:
    if len(text := dumps(data)) > MAX_DATA_CHARS:
        raise ValueError(f"it is over {MAX_DATA_CHARS:,} characters of JSON")
    return parse(text)
