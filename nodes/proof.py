"""The proof that no effect can be reached around its guards."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise

from phasegate.core.paths import shortest_paths
from phasegate.nodes.blueprint import Blueprint
from phasegate.nodes.contract import Edge, Write
from phasegate.nodes.description import SECOND_LOOK

Held = str | None
"""None if nothing is held. It is the effect's name for a pass that is that effect's own, and otherwise ""."""
Rule = Callable[[str, Edge, Held], Held]
"""What is held after taking an edge out of a phase."""

_WRITTEN = ":written"  # the effect has used its pass under a cover; no phase can have this name


@dataclass(frozen=True)
class Gap:
    """A path that reaches an effect without something that the effect requires."""

    effect: str
    missing: str
    listed_in: str
    path: list[str]

    def __str__(self) -> str:
        return f"phase {self.effect!r} can be reached without {self.missing!r}: {' -> '.join(self.path)}"


def gaps(
    blueprint: Blueprint,
    start: str,
    passes: Collection[tuple[str, str, str | None]] = (),
    completed: Collection[str] = (),
) -> Iterator[Gap]:
    """The shortest path around each guard, for a run that stands at `start` with these passes.

    A pass is a guard, a field, and the one effect that it is for if the guard has `covers`.

    No pass depends on another, so each pair of guard and effect is searched alone, in a few states for each phase.
    """
    for write in blueprint.writes:
        for guard in write.guards:
            held = next((each or "" for each in (None, write.phase) if (guard, write.of, each) in passes), None)
            given = write.phase if blueprint.phases[guard].covers else ""
            if path := _around(blueprint, start, write.phase, held, _guard_rule(guard, write, given)):
                yield Gap(write.phase, guard, "guards", path)
        for name in write.after:
            if path := _around(blueprint, start, write.phase, "" if name in completed else None, _after_rule(name)):
                yield Gap(write.phase, name, "after", path)


def remedy(blueprint: Blueprint, gap: Gap) -> str:
    drop = f"take {gap.missing!r} out of {gap.effect}'s `{gap.listed_in}`"
    if len(gap.path) == 1:
        return f"Declare {gap.missing!r} first, or {drop}."
    if gap.missing in gap.path:
        steps = [*pairwise(gap.path[len(gap.path) - gap.path[::-1].index(gap.missing) - 1 :])]
        of = next(write.of for write in blueprint.writes if write.phase == gap.effect)
        own = gap.effect if blueprint.phases[gap.missing].covers else None
        for source, target in steps:
            edges = [edge for edge in blueprint.phases[source].edges if edge.target == target]
            if gap.listed_in == "guards" and source != gap.effect and own is None and _only_spend(edges, of):
                written = [write.phase for write in blueprint.writes if gap.missing in write.guards]
                return (
                    f"The write of {source!r} spends the pass. To let one pass cover several writes, give "
                    f"{gap.missing!r} covers={written}. Otherwise route {target!r} back through it, or {drop}."
                )
            if any(not edge.keeps(of, own) for edge in edges):
                return (
                    f"Going from {source!r} to {target!r} clears the pass. Route {target!r} back through it, or {drop}."
                )
    return f"Route {gap.path[-2]!r} to {gap.missing!r}, or {drop}."


def _only_spend(edges: list[Edge], field: str) -> bool:
    return all(edge.spender and edge.spends == field for edge in edges)


def _guard_rule(guard: str, write: Write, given: str) -> Rule:
    def rule(phase: str, edge: Edge, held: Held) -> Held:
        if phase == guard and edge.passes:
            return given
        if held is not None and phase == edge.spender == write.phase and write.cover:
            return _WRITTEN
        if held == _WRITTEN and phase in write.cover and edge.label == SECOND_LOOK:
            return write.phase  # on its way back from that guard, the run passes the effect without a second write
        return held if edge.keeps(write.of, write.phase if held else None) else None

    return rule


def _after_rule(name: str) -> Rule:
    return lambda phase, edge, held: "" if phase == name and edge.completes else held


def _around(blueprint: Blueprint, start: str, effect: str, held: Held, rule: Rule) -> list[str]:
    def onward(at: tuple[str, Held]) -> list[tuple[str, Held]]:
        return [(edge.target, rule(at[0], edge, at[1])) for edge in blueprint.phases[at[0]].edges]

    paths = shortest_paths((start, held), onward)
    return [phase for phase, _ in paths.get((effect, None)) or paths.get((effect, _WRITTEN)) or ()]
