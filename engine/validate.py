"""What must hold before a workflow may run."""

from collections.abc import Iterable, Iterator
from itertools import chain, filterfalse

from phasegate.core.caps import Cap, terms
from phasegate.core.errors import WorkflowError
from phasegate.core.paths import shortest_paths
from phasegate.nodes import checks
from phasegate.nodes.blueprint import Blueprint
from phasegate.nodes.proof import gaps, remedy

_FINISH = ""  # where every end leads; no phase can have this name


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
        for problem in chain(
            targets, checks.covers(phase, blueprint.phases), phase.problems(blueprint.phases, blueprint.codec.model)
        ):
            raise WorkflowError(f"{blueprint.name}: phase {phase.name!r} {problem}")
    for complaint in _reachability(blueprint):
        raise WorkflowError(f"{blueprint.name}: {complaint}")
    for problem in checks.functions("ctx", index=blueprint.index):
        raise WorkflowError(f"{blueprint.name} {problem}")
    caps_of([blueprint])
    for loss in blueprint.codec.lossy_payloads():
        raise WorkflowError(f"{blueprint.name}: a payload must come back from storage unchanged, but {loss}.")


def caps_of(blueprints: Iterable[Blueprint]) -> dict[str, Cap]:
    """The caps of these workflows, by name. Raises WorkflowError if two of one name disagree."""
    found: dict[str, Cap] = {}
    for blueprint in blueprints:
        for effect, cap in ((name, cap) for name, each in blueprint.providers.items() for cap in each.caps):
            if terms(found.setdefault(cap.name, cap)) != terms(cap):
                raise WorkflowError(
                    f"{blueprint.name}: phase {effect!r} has a cap named {cap.name!r}, and so does another effect, "
                    "with other terms. Give both the same Cap, or rename one."
                )
    return found


def prove(blueprint: Blueprint) -> None:
    for gap in gaps(blueprint, blueprint.start.name):
        raise Unproved(f"{blueprint.name}: {gap}.\n{remedy(blueprint, gap)}", blueprint)


def _reachability(blueprint: Blueprint) -> Iterator[str]:
    phases, start = blueprint.phases, blueprint.start.name
    onward = {name: [edge.target for edge in phase.edges] for name, phase in phases.items()}
    reached = shortest_paths(start, onward.__getitem__)
    onward |= {name: [_FINISH] for name, phase in phases.items() if phase.traits.ends}
    finishing = shortest_paths(_FINISH, lambda target: [name for name in onward if target in onward[name]])
    for name in filterfalse(reached.__contains__, phases):
        yield f"phase {name!r} cannot be reached from {start!r}. Route a phase to it, or remove it."
    for name in filterfalse(finishing.__contains__, phases):
        yield f"phase {name!r} cannot reach an end. Declare one with `end`, and route a phase to it."
