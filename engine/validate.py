"""What must hold before a workflow may run. Each check yields its complaints."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from itertools import pairwise

from phasegate.core.errors import WorkflowError
from phasegate.core.run import OUTCOMES
from phasegate.core.text import did_you_mean, listed
from phasegate.engine import signatures
from phasegate.nodes.approval import Approve
from phasegate.nodes.blueprint import Blueprint
from phasegate.nodes.code import Code
from phasegate.nodes.confirm import Confirm
from phasegate.nodes.effect import Effect
from phasegate.nodes.end import End
from phasegate.nodes.model.phase import Model
from phasegate.nodes.model.schema_mode import SAY
from phasegate.nodes.phase import Phase
from phasegate.nodes.proof import Gap, gaps
from phasegate.nodes.wait import Wait

Complaints = Iterator[str]

LONGEST_WAIT = timedelta(days=36_500)
_FUNCTIONS = {
    "ctx": ("prompt", "fallback", "ask", "needed", "reply"),
    "payload": ("key", "describe"),
    "ctx, payload": ("check",),
    "ctx, payload, operation_id": ("lookup",),
    "ctx, payload, operation": ("record",),
}
_OWN_FUNCTION = {"code": "ctx", "model": "ctx, results", "effect": "ctx, payload, operation_id"}


class Unproved(WorkflowError):
    """The proof failed. The blueprint comes with the error, so that the path can be drawn."""

    def __init__(self, message: str, blueprint: Blueprint) -> None:
        super().__init__(message)
        self.blueprint = blueprint


def validate(blueprint: Blueprint) -> None:
    """All but the proof."""
    if not blueprint.phases:
        raise WorkflowError(f"{blueprint.name}: there are no phases. Declare them before using the workflow.")
    for phase in blueprint.phases.values():
        for check in (_names, _functions, _fields, _options, _guards):
            for complaint in check(blueprint, phase):
                raise WorkflowError(f"{blueprint.name}: phase {phase.name!r} {complaint}")
    for complaint in _reachability(blueprint):
        raise WorkflowError(f"{blueprint.name}: {complaint}")
    for loss in blueprint.codec.lossy_payloads():
        raise WorkflowError(f"{blueprint.name}: a payload must come back from storage unchanged, but {loss}.")


def prove(blueprint: Blueprint) -> None:
    for gap in gaps(blueprint, blueprint.start.name):
        raise Unproved(f"{blueprint.name}: {gap}.\n{remedy(blueprint, gap)}", blueprint)


def remedy(blueprint: Blueprint, gap: Gap) -> str:
    drop = f"take {gap.missing!r} out of {gap.effect}'s `{gap.listed_in}`"
    if len(gap.path) == 1:
        return f"Declare {gap.missing!r} first, or {drop}."
    if gap.missing in gap.path:
        steps = [*pairwise(gap.path[len(gap.path) - gap.path[::-1].index(gap.missing) - 1 :])]
        of = next(effect.of for effect in blueprint.effects if effect.name == gap.effect)
        for source, target in steps:
            if any(edge.target == target and not edge.keeps(of) for edge in blueprint.phases[source].edges):
                return (
                    f"Going from {source!r} to {target!r} clears the pass. Route {target!r} back through it, or {drop}."
                )
    return f"Route {gap.path[-2]!r} to {gap.missing!r}, or {drop}."


def _names(blueprint: Blueprint, phase: Phase) -> Complaints:
    named = [edge.target for edge in phase.edges]
    named += [name for option in ("guards", "after", "distinct_from") for name in getattr(phase, option, ())]
    for name in named:
        if name not in blueprint.phases:
            yield f"names {name!r}, which is not a phase.{did_you_mean(str(name), blueprint.phases) or ' Declare it.'}"
    if isinstance(phase, Code) and phase.passes is not None and phase.passes not in phase.targets:
        yield f"has passes={phase.passes!r}, which its return type does not list. Add it there."


def _fields(blueprint: Blueprint, phase: Phase) -> Complaints:
    fields = blueprint.state.model_fields
    name = getattr(phase, "of", None) or getattr(phase, "into", None)
    if name is None:
        return
    if name not in fields:
        hint = did_you_mean(name, fields) or f" It has {listed(fields)}."
        yield f"names the field {name!r}, which {blueprint.state.__name__} lacks.{hint}"
    elif isinstance(phase, Wait) and not signatures.accepts(fields[name].annotation, phase.signal):
        yield f"puts its signal into state.{name}, which has another type. Make the two agree."
    elif isinstance(phase, Effect):
        for function in filter(None, (phase.function, phase.check, phase.lookup, phase.record)):
            if not signatures.accepts(signatures.payload_type(function, phase.name), fields[name].annotation):
                own = getattr(function, "__name__", "a function")
                yield f"writes state.{name}, but `{own}` takes a payload of another type. Make the two agree."


def _functions(blueprint: Blueprint, phase: Phase) -> Complaints:
    wanted = {option: arguments for arguments, options in _FUNCTIONS.items() for option in options}
    wanted |= {"function": _OWN_FUNCTION.get(phase.kind, "")} | (
        {"reply": "ctx, text"} if phase.kind == "model" else {}
    )
    for option, arguments in wanted.items():
        given = getattr(phase, option, None)
        is_text = isinstance(given, str) and option in ("prompt", "ask", "reply") and arguments == "ctx"
        if given is not None and not is_text and not signatures.takes(given, arguments):
            yield f"needs {'its function' if option == 'function' else f'`{option}`'} to take ({arguments})."


def _options(blueprint: Blueprint, phase: Phase) -> Complaints:
    for option in ("expires", "idempotent_for", *(["timeout"] if isinstance(phase, Wait) else [])):
        span = getattr(phase, option, None)
        if option == "idempotent_for" and signatures.takes(span, "ctx"):
            continue
        if span is not None and not (isinstance(span, timedelta) and timedelta(0) < span <= LONGEST_WAIT):
            yield f"needs `{option}` to be a timedelta above zero, and within a century."
    match phase:
        case Model():
            yield from _model_options(phase)
        case Wait():
            yield from _wait_options(phase)
        case End() if phase.status not in OUTCOMES:
            yield f"cannot end a run as {phase.status!r}. Use one of {listed(OUTCOMES)}."
        case Approve() if (phase.expires is None) != (phase.expired is None):
            yield "needs both `expires` and `expired`, or neither."
        case Effect() if not 0 < phase.timeout <= LONGEST_WAIT.total_seconds():
            yield "needs a `timeout` above zero."


def _model_options(phase: Model) -> Complaints:
    for name, count in Counter([SAY, *(tool.name for tool in phase.tools)]).items():
        if count > 1:
            yield f"has a second tool named {name!r}. Rename it."
    if not phase.tools:
        yield "has no tools, so it could never be left. For one question to a model, use ctx.ask in a code phase."
    if phase.tries < 1 or phase.mode not in (None, "tools", "schema"):
        yield "needs `tries` of at least 1, and a `mode` of 'tools' or 'schema'."


def _wait_options(phase: Wait) -> Complaints:
    if phase.into is not None and phase.signal is None:
        yield "has `into` but no `signal`. Give the signal's type."
    if phase.timeout is None and phase.expired is not None:
        yield "has `expired` but no `timeout`. Add one."
    if phase.timeout is not None and phase.signal is not None and phase.expired is None:
        yield "has a `timeout` for its signal. Name the phase for that case, with `expired`."


def _guards(blueprint: Blueprint, phase: Phase) -> Complaints:
    if isinstance(phase, Effect):
        for guard in (blueprint.phases[name] for name in phase.guards):
            if not guard.is_guard:
                yield f"lists {guard.name!r} in `guards`, but it is no guard. Give it `passes=`, or list it in `after`."
            if isinstance(guard, Confirm | Approve) and guard.of != phase.of:
                yield f"writes state.{phase.of}, but its guard {guard.name!r} passes state.{guard.of}. Make them agree."
    if isinstance(phase, Approve):
        for name in phase.distinct_from:
            if not isinstance(blueprint.phases[name], Approve):
                yield f"lists {name!r} in `distinct_from`, but it is not an approval."


def _reachability(blueprint: Blueprint) -> Complaints:
    edges = {(name, edge.target) for name, phase in blueprint.phases.items() for edge in phase.edges}
    reached = _spread({blueprint.start.name}, edges)
    ends = {name for name, phase in blueprint.phases.items() if isinstance(phase, End)}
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
