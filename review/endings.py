"""What becomes of a run's earlier writes on each edge into an end: which are undone, and which are left standing.

Each write is followed alone, so the cost is polynomial. Where paths disagree, the worse fate is the one reported.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from phasegate.core.paths import shortest_paths
from phasegate.nodes.description import Description, EdgeDescription
from phasegate.review.design import Design

_Place = tuple[str, bool]
"""A phase, and whether the write that is being followed has become final by then."""


@dataclass(frozen=True)
class Fate:
    effect: str
    in_part: bool
    """Only some of its items or children can have written."""
    is_undone: bool
    made_final_by: str | None
    """The effect itself, or a later one, if that has no undo."""
    path: list[str]
    """From the effect to the end."""

    def __str__(self) -> str:
        return f"part of {self.effect}" if self.in_part else self.effect


@dataclass(frozen=True)
class Ending:
    source: str
    label: str
    end: str
    fails: bool
    fates: list[Fate]
    """The newest write comes first."""

    @property
    def undone(self) -> list[Fate]:
        return [fate for fate in self.fates if fate.is_undone]

    @property
    def standing(self) -> list[Fate]:
        """Writes are meant to stand when the run succeeds, so those are left out."""
        return [fate for fate in self.fates if self.fails and not fate.is_undone]


def endings(design: Design) -> list[Ending]:
    phases, found = design.by_name, dict[tuple[str, str, str], dict[str, Fate]]()
    for effect in design.writes:
        for edge, fate in _fates(phases, effect):
            fates = found.setdefault((fate.path[-2], edge.label, edge.target), {})
            fates[effect] = min(fates.get(effect, fate), fate, key=lambda each: (each.is_undone, each.in_part))
    return [
        Ending(phase.name, edge.label, edge.target, end.fails, sorted(fates.values(), key=lambda fate: len(fate.path)))
        for phase in design.phases
        for edge in phase.edges
        if (fates := found.get((phase.name, edge.label, edge.target), {})) and (end := phases[edge.target].facts.end)
    ]


def _fates(phases: Mapping[str, Description], effect: str) -> Iterator[tuple[EdgeDescription, Fate]]:
    write = phases[effect].facts.write
    assert write is not None
    for first in (edge for edge in phases[effect].edges if edge.label in (*write.made_on, *write.partly_on)):
        start = (first.target, write.undo is None)
        is_whole_job = write.undo is None and first.label in write.made_on and _is_one_of_many(phases, effect, first)
        routes = [(first, [start])]
        for place, path in shortest_paths(start, lambda at: [to for _, to in _steps(phases, at)]).items():
            routes += [(edge, [*path, to]) for edge, to in _steps(phases, place) if phases[edge.target].facts.end]
        for edge, route in routes:
            if (end := phases[edge.target].facts.end) and (end.undoes or not is_whole_job):
                names = [effect, *(name for name, _ in route)]
                final = next((left for left, (_, is_final) in zip(names, route, strict=False) if is_final), None)
                yield edge, Fate(effect, first.label in write.partly_on, end.undoes and final is None, final, names)


def _is_one_of_many(phases: Mapping[str, Description], effect: str, done: EdgeDescription) -> bool:
    """Whether the run can then succeed with no other write, or come back for another, as an assistant does.

    A failure after such a write belongs to the next request, and has left nothing half done.
    """

    def onward(name: str, *, past_writes: bool) -> list[str]:
        facts = phases[name].facts
        return [] if facts.end or (facts.write and not past_writes) else [edge.target for edge in phases[name].edges]

    ends = (phases[name].facts.end for name in shortest_paths(done.target, partial(onward, past_writes=False)))
    can_repeat = effect in shortest_paths(done.target, partial(onward, past_writes=True))
    return can_repeat and any(end and not end.fails for end in ends)


def _steps(phases: Mapping[str, Description], place: _Place) -> Iterator[tuple[EdgeDescription, _Place]]:
    """An end is not left, because stopping there has settled the matter even if the run reopens."""
    name, is_final = place
    write = phases[name].facts.write
    for_good = (*write.made_on, *write.partly_on) if write and write.undo is None else ()
    for edge in () if phases[name].facts.end else phases[name].edges:
        yield edge, (edge.target, is_final or edge.label in for_good)
