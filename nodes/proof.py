"""The proof that no effect can be reached around its guards."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise

from phasegate.core.paths import shortest_paths
from phasegate.nodes.blueprint import Blueprint
from phasegate.nodes.contract import Edge

Rule = Callable[[str, Edge, bool], bool]
"""Whether something is still held after taking an edge out of a phase."""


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
    passes: Collection[tuple[str, str]] = (),
    completed: Collection[str] = (),
) -> Iterator[Gap]:
    """The shortest path around each guard, for a run that stands at `start` with these (guard, field) passes.

    No guard's pass depends on another's, so each is searched alone: (phase, held) has twice as many states as phases.
    """
    for write in blueprint.writes:
        for guard in write.guards:
            if path := _around(
                blueprint, start, write.phase, (guard, write.of) in passes, _guard_rule(guard, write.of)
            ):
                yield Gap(write.phase, guard, "guards", path)
        for name in write.after:
            if path := _around(blueprint, start, write.phase, name in completed, _after_rule(name)):
                yield Gap(write.phase, name, "after", path)


def remedy(blueprint: Blueprint, gap: Gap) -> str:
    drop = f"take {gap.missing!r} out of {gap.effect}'s `{gap.listed_in}`"
    if len(gap.path) == 1:
        return f"Declare {gap.missing!r} first, or {drop}."
    if gap.missing in gap.path:
        steps = [*pairwise(gap.path[len(gap.path) - gap.path[::-1].index(gap.missing) - 1 :])]
        of = next(write.of for write in blueprint.writes if write.phase == gap.effect)
        for source, target in steps:
            if any(edge.target == target and not edge.keeps(of) for edge in blueprint.phases[source].edges):
                return (
                    f"Going from {source!r} to {target!r} clears the pass. Route {target!r} back through it, or {drop}."
                )
    return f"Route {gap.path[-2]!r} to {gap.missing!r}, or {drop}."


def _guard_rule(guard: str, field: str) -> Rule:
    return lambda phase, edge, held: (phase == guard and edge.passes) or (held and edge.keeps(field))


def _after_rule(name: str) -> Rule:
    return lambda phase, edge, held: held or (phase == name and edge.completes)


def _around(blueprint: Blueprint, start: str, effect: str, held: bool, rule: Rule) -> list[str]:
    def onward(at: tuple[str, bool]) -> list[tuple[str, bool]]:
        return [(edge.target, rule(at[0], edge, at[1])) for edge in blueprint.phases[at[0]].edges]

    return [phase for phase, _ in shortest_paths((start, held), onward).get((effect, False), ())]
