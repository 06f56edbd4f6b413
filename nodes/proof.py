"""The proof that no effect can be reached around its guards."""

from collections import deque
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from phasegate.nodes.blueprint import Blueprint
from phasegate.nodes.effect import Effect
from phasegate.nodes.phase import Edge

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
    for effect in blueprint.effects:
        for guard in effect.guards:
            if path := _around(blueprint, start, effect, (guard, effect.of) in passes, _guard_rule(guard, effect.of)):
                yield Gap(effect.name, guard, "guards", path)
        for name in effect.after:
            if path := _around(blueprint, start, effect, name in completed, _after_rule(name)):
                yield Gap(effect.name, name, "after", path)


def _guard_rule(guard: str, field: str) -> Rule:
    return lambda phase, edge, held: (phase == guard and edge.passes) or (held and edge.keeps(field))


def _after_rule(name: str) -> Rule:
    return lambda phase, edge, held: held or (phase == name and edge.completes)


def _around(blueprint: Blueprint, start: str, effect: Effect, held: bool, rule: Rule) -> list[str] | None:
    paths = {(start, held): [start]}
    ahead = deque(paths)
    while ahead:
        phase, held = state = ahead.popleft()
        if phase == effect.name and not held:
            return paths[state]
        for edge in blueprint.phases[phase].edges:
            if (following := (edge.target, rule(phase, edge, held))) not in paths:
                paths[following] = [*paths[state], edge.target]
                ahead.append(following)
    return None
