"""What was proved of a design, and the risks that no proof rules out."""

from collections.abc import Iterator

from phasegate.core.text import listed
from phasegate.nodes.description import WriteFacts
from phasegate.review.design import Design
from phasegate.review.endings import Ending, Fate, endings
from phasegate.review.routes import links, paths_from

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
    proved += ["Only a parent can start its runs."] * design.child_only
    for effect, write in design.writes.items():
        proved += _proofs_of(design, effect, write)
    for guard in (phase for phase in design.phases if phase.covers):
        proved.append(f"One pass of {guard.name} covers {listed(guard.covers)}, and lets each write once.")
    return proved if design.writes else [*proved, "There is no effect: the workflow declares no write."]


def _proofs_of(design: Design, effect: str, write: WriteFacts) -> Iterator[str]:
    missing, phases = {gap.missing for gap in design.gaps if gap.effect == effect}, design.by_name
    if guards := [guard for guard in write.guards if guard not in missing]:
        skippable = [guard for guard in guards if (consent := phases[guard].facts.consent) and consent.skippable]
        but = f" Code may skip {listed(skippable)} as not `needed`." if skippable else ""
        yield f"Every path to {effect} passes {listed(guards)}.{but}"
    if after := [name for name in write.after if name not in missing]:
        yield f"No run reaches {effect} before it has passed {listed(after)}."
    yield from (f"The writes of {effect} stay within the cap {cap}." for cap in write.caps)


def undoings(design: Design) -> list[str]:
    return [
        f"Going from {ending.source} to {ending.end}{f' ({ending.label})' * bool(ending.label)} "
        f"undoes {listed(map(str, ending.undone))}."
        for ending in endings(design)
        if ending.undone
    ]


def warnings(design: Design) -> list[str]:
    risks, required = list[str](), {name for write in design.writes.values() for name in (*write.guards, *write.after)}
    for name, phase in design.by_name.items():
        risks += phase.facts.risks
        if (consent := phase.facts.consent) and not consent.is_from_caller and name not in required and design.writes:
            risks.append(
                f"No effect lists the approval {name}, so nothing proves that it is passed. Add it to `guards`."
            )
    risks += _left_standing(design)
    for cycle in _busy_cycles(design):
        risks.append(
            f"The cycle {' -> '.join(cycle)} has no wait. Unless its code counts the rounds, "
            f"its only bound is the turn's limit of {design.limits['steps']} steps."
        )
    return risks


def _left_standing(design: Design) -> Iterator[str]:
    """One warning for each end and remedy, with the path of the oldest write."""
    groups: dict[tuple[str, str], dict[str, Fate]] = {}
    for ending in endings(design):
        for fate in ending.standing:
            fates = groups.setdefault((ending.end, _remedy(design, ending, fate)), {})
            fates[fate.effect] = min(fates.get(fate.effect, fate), fate, key=lambda each: each.in_part)
    for (end, remedy), fates in groups.items():
        left = sorted(fates.values(), key=lambda fate: -len(fate.path))
        path = " -> ".join(left[0].path)
        yield f"A run can end at {end} with {listed(map(str, left))} left standing: {path}. {remedy}"


def _remedy(design: Design, ending: Ending, fate: Fate) -> str:
    phases, final = design.by_name, fate.made_final_by
    if final is not None and phases[final].facts.starts:
        return f"Once the children of {final} have written, nothing is undone, so make sure that a person hears of it."
    end = phases[ending.end].facts.end
    wanted = [f"{final} an undo"] * (final is not None) + [f"{ending.end} undo=True"] * (not (end and end.undoes))
    return f"Unless that is intended, give {listed(wanted)}."


def _busy_cycles(design: Design) -> Iterator[list[str]]:
    """Find the groups of phases that can loop without waiting, and yield one shortest cycle for each group."""
    onward, reported = links(design, lambda phase, edge: edge in phase.facts.instant), set[str]()
    reach = {name: paths_from(onward, name) for name in onward}
    for name, targets in onward.items():
        ways_back = [reach[target][name] for target in targets if name in reach[target]]
        if ways_back and name not in reported:
            reported |= {other for other in reach[name] if name in reach[other]}
            yield [name, *min(ways_back, key=len)]
