"""Lists a workflow's labelled steps, for a progress bar in a user interface."""

from typing import Any

from pydantic import BaseModel

from phasegate.core.caller import Caller
from phasegate.core.run import FINISHED, Run, Status
from phasegate.engine.workflow import Workflow, blueprint_of
from phasegate.nodes.proof import gaps


class Step(BaseModel):
    label: str
    back_to: str | None
    """The phase to give `back`, if the run can return to this step."""
    discards: str | None = None
    """What going back to it would discard, in words for the caller."""
    withdraws: bool = False
    """Whether that includes a request that is waiting for approval or is on hold. Ask before going back if so."""


def labels(workflow: Workflow[Any, Any]) -> list[str]:
    return list(dict.fromkeys(phase.label for phase in blueprint_of(workflow).phases.values() if phase.label))


def steps(workflow: Workflow[Any, Any], run: Run, caller: Caller) -> list[Step]:
    blueprint, ways_back = blueprint_of(workflow), dict[str | None, str]()
    # An ended child cannot go back, and nor can a run that the engine itself has ended outside any end phase.
    is_final = run.status in FINISHED and (run.parent is not None or run.phase_kind != "end")
    is_over = is_final or run.status is Status.CANCELLED or (blueprint.is_closed(run.phase) and not caller.is_operator)
    is_over = is_over or (run.phase_kind == "children" and run.status is Status.WAITING)
    if not is_over and all(operation.settled for operation in run.operations):
        for place, name in enumerate(run.visited):
            if name in blueprint.phases and not any(gaps(blueprint, name, completed=run.visited[:place])):
                ways_back.setdefault(blueprint.phases[name].label, name)
    return [_step(label, ways_back.get(label), run) for label in labels(workflow)]


def _step(label: str, back_to: str | None, run: Run) -> Step:
    if back_to is None:
        return Step(label=label, back_to=None)
    waiting = "waiting for approval" if run.approval else "on hold" if run.pause else None
    request = f"withdraws the request that is {waiting}, and " * bool(waiting)
    discards = f"Going back {request}discards the answers and results from “{label}” on."
    return Step(label=label, back_to=back_to, discards=discards, withdraws=bool(waiting))
