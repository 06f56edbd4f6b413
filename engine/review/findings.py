"""What was proved of a design, and the risks that no proof rules out."""

from collections.abc import Iterator

from phasegate.core.text import listed
from phasegate.engine.review.design import Approval, Code, Confirm, Design, Edge, Effect, Model, Phase
from phasegate.engine.review.routes import is_second_look, links, paths_from

BLIND_SPOT = (
    "This reads declarations and cannot see inside functions: what a tool, a guard, a `needed`, a `when` "
    "or a computed prompt does must be reviewed in the code."
)


def failures(design: Design) -> list[str]:
    return [
        f"Phase {gap.effect!r} can be reached without {gap.missing!r}: {' -> '.join(gap.path)}. {gap.remedy}"
        for gap in design.gaps
    ]


def proofs(design: Design) -> list[str]:
    proved = [f"Every phase can be reached from {design.start}, and can reach an end."]
    for effect in design.effects:
        proved += _proofs_of(design, effect)
    return proved if design.effects else [*proved, "There is no effect: the workflow declares no write."]


def _proofs_of(design: Design, effect: Effect) -> Iterator[str]:
    missing, phases = {gap.missing for gap in design.gaps if gap.effect == effect.name}, design.by_name
    if guards := [guard for guard in effect.guards if guard not in missing]:
        skippable = [guard for guard in guards if _is_skippable(phases[guard])]
        but = f" Code may skip {listed(skippable)} as not `needed`." if skippable else ""
        yield f"Every path to {effect.name} passes {listed(guards)}.{but}"
    if after := [name for name in effect.after if name not in missing]:
        yield f"No run reaches {effect.name} before it has passed {listed(after)}."


def warnings(design: Design) -> list[str]:
    risks = [risk for phase in design.phases for risk in _risks(design, phase)]
    for cycle in _busy_cycles(design):
        risks.append(
            f"The cycle {' -> '.join(cycle)} has no wait. Unless its code counts the rounds, "
            f"its only bound is the turn's limit of {design.limits['steps']} steps."
        )
    return risks


def _risks(design: Design, phase: Phase) -> Iterator[str]:
    if isinstance(phase, Effect) and not phase.guards:
        yield f"The effect {phase.name} has no guard, so any payload that reaches it is written. Give it `guards`."
    if isinstance(phase, Effect) and not phase.lookup and phase.idempotent_for_seconds is None:
        yield (
            f"The effect {phase.name} has neither a lookup nor idempotency, so a lost reply leaves its outcome "
            "unknown until an operator resolves it. Give it `lookup` or `idempotent_for`."
        )
    if isinstance(phase, Approval) and phase.expires_seconds is None:
        yield f"The approval {phase.name} never expires, so a run can wait for ever. Give it `expires` and `expired`."
    required = {name for effect in design.effects for name in (*effect.guards, *effect.after)}
    if isinstance(phase, Approval) and design.effects and phase.name not in required:
        yield f"No effect lists the approval {phase.name}, so nothing proves that it is passed. Add it to `guards`."


def _busy_cycles(design: Design) -> Iterator[list[str]]:
    """The shortest cycle through the first phase of each group that can go round within one turn."""
    onward, reported = links(design, _needs_no_input), set[str]()
    reach = {name: paths_from(onward, name) for name in onward}
    for name, targets in onward.items():
        ways_back = [reach[target][name] for target in targets if name in reach[target]]
        if ways_back and name not in reported:
            reported |= {other for other in reach[name] if name in reach[other]}
            yield [name, *min(ways_back, key=len)]


def _needs_no_input(phase: Phase, edge: Edge) -> bool:
    if isinstance(phase, Effect):
        return edge.label != "message" and not is_second_look(phase, edge)
    return isinstance(phase, Model | Code) or (edge.passes and _is_skippable(phase))


def _is_skippable(phase: Phase) -> bool:
    return isinstance(phase, Confirm | Approval) and phase.needed
