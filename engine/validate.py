"""What must hold before a workflow may run."""

from collections.abc import Iterator
from itertools import chain

from phasegate.core.errors import WorkflowError
from phasegate.nodes import checks
from phasegate.nodes.blueprint import Blueprint
from phasegate.nodes.proof import gaps, remedy


class Unproved(WorkflowError):
    """The proof failed. The blueprint comes with the error, so that the path can be drawn."""

    def __init__(self, message: str, blueprint: Blueprint) -> None:
        super().__init__(message)
        self.blueprint = blueprint


def validate(blueprint: Blueprint) -> None:
    """Check everything but the proof, and raise WorkflowError for the first problem."""
    if not blueprint.phases:
        raise WorkflowError(f"{blueprint.name}: there are no phases. Declare them before using the workflow.")
    for phase in blueprint.phases.values():
        targets = checks.phase_names([edge.target for edge in phase.edges], blueprint.phases)
        for problem in chain(targets, phase.problems(blueprint.phases, blueprint.codec.model)):
            raise WorkflowError(f"{blueprint.name}: phase {phase.name!r} {problem}")
    for complaint in _reachability(blueprint):
        raise WorkflowError(f"{blueprint.name}: {complaint}")
    for loss in blueprint.codec.lossy_payloads():
        raise WorkflowError(f"{blueprint.name}: a payload must come back from storage unchanged, but {loss}.")


def prove(blueprint: Blueprint) -> None:
    for gap in gaps(blueprint, blueprint.start.name):
        raise Unproved(f"{blueprint.name}: {gap}.\n{remedy(blueprint, gap)}", blueprint)


def _reachability(blueprint: Blueprint) -> Iterator[str]:
    edges = {(name, edge.target) for name, phase in blueprint.phases.items() for edge in phase.edges}
    reached = _spread({blueprint.start.name}, edges)
    ends = {name for name, phase in blueprint.phases.items() if phase.traits.ends}
    finishing = _spread(ends, {(target, source) for source, target in edges})
    for name in blueprint.phases:
        if name not in reached:
            yield f"phase {name!r} cannot be reached from {blueprint.start.name!r}. Route a phase to it, or remove it."
    for name in blueprint.phases:
        if name not in finishing:
            yield f"phase {name!r} cannot reach an end. Declare one with `end`, and route a phase to it."


def _spread(names: set[str], edges: set[tuple[str, str]]) -> set[str]:
    while more := {target for source, target in edges if source in names} - names:
        names = names | more
    return names
