"""Walking a design's edges."""

from collections import deque
from collections.abc import Callable, Collection, Mapping, Sequence

from phasegate.nodes.description import Description, EdgeDescription
from phasegate.review.design import Design

Links = Mapping[str, Sequence[str]]
Keep = Callable[[Description, EdgeDescription], bool]


def links(design: Design, keep: Keep = lambda phase, edge: True) -> Links:
    return {phase.name: [edge.target for edge in phase.edges if keep(phase, edge)] for phase in design.phases}


def paths_from(links: Links, start: str, stop_at: Collection[str] = ()) -> dict[str, list[str]]:
    """The shortest path to each phase that can be reached. A path may end at one in `stop_at`, but not go on."""
    paths, ahead = {start: [start]}, deque([start])
    while ahead:
        if (name := ahead.popleft()) not in stop_at:
            for target in links[name]:
                if target not in paths:
                    paths[target] = [*paths[name], target]
                    ahead.append(target)
    return paths


def is_ordinary(phase: Description, edge: EdgeDescription) -> bool:
    return edge not in phase.facts.second_looks
