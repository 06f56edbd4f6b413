"""Whether a run may go back. It is asked when the request arrives, and again when its turn comes."""

from phasegate.checkpoints.runs import Row
from phasegate.core.run import FINISHED
from phasegate.core.text import listed
from phasegate.nodes.blueprint import Blueprint
from phasegate.nodes.proof import gaps


def objection(blueprint: Blueprint, row: Row, phase: str, step: int, by_operator: bool) -> str | None:
    snapshot, run_id = row.snapshot, row.id
    if snapshot.closed is not None or (row.parent is not None and snapshot.status in FINISHED):
        return f"Run {run_id} has ended for good, so it cannot go back. Start a new run."
    if snapshot.undoing is not None or snapshot.awaits_children:
        doing = "undoing its writes" if snapshot.undoing else "waiting for its children"
        return f"Run {run_id} is {doing}, so it cannot go back until that is over."
    if not by_operator and blueprint.is_closed(snapshot.visit.phase):
        return f"Run {run_id} has ended, and does not reopen, so only an operator can take it back. Start a new run."
    if phase not in blueprint.phases or not 0 <= step <= snapshot.entered.get(phase, -1):
        return f"Run {run_id} has not been in {phase!r}. It can go back to: {listed(snapshot.entered)}."
    if snapshot.last_sent > step or snapshot.in_flight:
        return f"Run {run_id} has sent a write since it entered {phase!r}, and `back` cannot undo that."
    for gap in gaps(blueprint, phase, completed=[name for name, at in snapshot.completed.items() if at <= step]):
        return f"Going back clears what was passed, and then {gap}. Go back to {gap.missing!r} or earlier."
    return None
