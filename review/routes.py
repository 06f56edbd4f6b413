"""Walking a design's edges."""

from collections.abc import Callable, Collection, Mapping, Sequence

from phasegate.core.paths import shortest_paths
from phasegate.nodes.description import Description, EdgeDescription
from phasegate.review.design import Design

Links = Mapping[str, Sequence[str]]
Keep = Callable[[Description, EdgeDescription], bool]


def links(design: Design, keep: Keep = lambda phase, edge: True) -> Links:
    return {phase.name: [edge.target for edge in phase.edges if keep(phase, edge)] for phase in design.phases}


def paths_from(links: Links, start: str, stop_at: Collection[str] = ()) -> dict[str, list[str]]:
    """The shortest path to each phase that can be reached. A path may end at one in `stop_at`, but not go on."""
    return shortest_paths(start, lambda name: () if name in stop_at else links[name])


def is_ordinary(phase: Description, edge: EdgeDescription) -> bool:
    """False for an effect's edge back to a guard that was skipped and then turned out to be needed."""
    return edge not in phase.facts.second_looks
