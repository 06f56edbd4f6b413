"""Breadth-first search, which the proof, validation and reviews all use."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def shortest_paths(start: T, onward: Callable[[T], Iterable[T]]) -> dict[T, list[T]]:
    """The shortest path from `start` to each place that can be reached, the nearest first."""
    paths, ahead = {start: [start]}, deque([start])
    while ahead:
        for target in onward(here := ahead.popleft()):
            if target not in paths:
                paths[target] = [*paths[here], target]
                ahead.append(target)
    return paths
