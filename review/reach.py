"""New paths to an effect.

Two kinds of change are not new paths: a phase put in the middle of an old edge, as when a guard is added,
and a detour that only returns to where the run already was.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from phasegate.review.design import Design
from phasegate.review.routes import Links, is_ordinary, links, paths_from

_OUTSIDE = ""  # stands for the place before the start; no phase can have this name


@dataclass(frozen=True)
class _Hop:
    """A path from one phase of the old design to the next, passing only through newly added phases."""

    label: str
    path: list[str]

    @property
    def ends(self) -> tuple[str, str, str]:
        return self.path[0], self.label, self.path[-1]


def new_paths(old: Design, new: Design) -> Iterator[list[str]]:
    """Yield the paths that begin with a hop which the old design lacked, and lead to an effect in both designs."""
    known, before, onward = {*old.by_name}, links(old), links(new)
    effects = [name for name in new.writes if name in old.by_name and old.by_name[name].facts.write]
    had, hops = Counter(hop.ends for hop in _hops(old, known)), [*_hops(new, known)]
    for hop in hops:
        had[hop.ends] -= 1
        if had[hop.ends] >= 0:
            continue
        source, label, target = hop.ends
        ahead = paths_from(onward, target, stop_at=_already_passed(new, onward, source))
        anywhere, reached = paths_from(onward, target), paths_from(before, source or old.start)
        for effect in effects:
            could_before = effect in reached if effect != source else _repeats(before, effect)
            found = ahead if could_before else anywhere
            if effect in found and (source, label) != (effect, "message"):
                yield [name for name in (*hop.path, *found[effect][1:]) if name != _OUTSIDE]


def _hops(design: Design, known: set[str]) -> Iterator[_Hop]:
    """Yield direct hops first, so that an old edge matches itself and a detour beside it is reported as new."""
    onward = links(design, is_ordinary)
    first_steps = [(_OUTSIDE, "", design.start)] + [
        (phase.name, "" if edge.label == "passes" else edge.label, edge.target)  # `passes` adds no path
        for phase in design.phases
        for edge in phase.edges
        if phase.name in known and is_ordinary(phase, edge)
    ]
    for source, label, target in sorted(first_steps, key=lambda step: step[2] not in known):
        for name, path in paths_from(onward, target, stop_at=known).items():
            if name in known:
                yield _Hop(label, [source, *path])


def _already_passed(design: Design, onward: Links, source: str) -> set[str]:
    """Return the phases that a run at `source` has surely visited: itself, the start, and unavoidable model phases."""
    if source == _OUTSIDE:
        return set()
    models = (phase.name for phase in design.phases if phase.facts.tools)
    return {source, design.start, *(name for name in models if source not in paths_from(onward, design.start, {name}))}


def _repeats(onward: Links, effect: str) -> bool:
    return any(effect in paths_from(onward, target) for target in onward[effect][:2])  # `then` and `declined`
