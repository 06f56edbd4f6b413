"""The path that a run took, read from its journal."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime

from phasegate.core.errors import InvalidInput
from phasegate.core.events import Moved, OperationChanged, Started, Stopped, typed
from phasegate.core.run import Event, Status
from phasegate.core.text import count
from phasegate.nodes.description import Part
from phasegate.review.design import Design
from phasegate.review.picture import Overlay, Pair


class Stay(Part):
    """One visit to a phase."""

    phase: str
    edge: str | None
    """The label of the edge that led here."""
    seconds: float
    """How long the visit lasted, including waits. For the current phase, it is counted up to the last event."""


class Trail(Part):
    status: str
    path: list[Stay]
    writes: dict[str, dict[str, int]]
    """For each effect and undo, how many of its operations have each status."""


def follow(events: Sequence[Event]) -> Trail:
    if not events or events[0].kind != Started.kind:
        raise InvalidInput("To draw a run, give its whole journal: every event from `engine.events(run_id)`.")
    entered: list[tuple[str, str | None, datetime]] = [(Started.of(events[0].data).phase, None, events[0].at)]
    status = Status.RUNNING.value
    for event in events:
        if isinstance(entry := typed(event), Moved | Stopped):
            status = entry.status if isinstance(entry, Stopped) else Status.RUNNING.value
            entered += [(entry.to, entry.edge, event.at)] if isinstance(entry, Moved) else []
    left = [*(at for _, _, at in entered[1:]), events[-1].at]
    stays = zip(entered, left, strict=True)
    path = [Stay(phase=to, edge=edge, seconds=max((end - at).total_seconds(), 0)) for (to, edge, at), end in stays]
    return Trail(status=status, path=path, writes=_writes(events))


def _writes(events: Sequence[Event]) -> dict[str, dict[str, int]]:
    changes = [OperationChanged.of(event.data) for event in events if event.kind == OperationChanged.kind]
    statuses, found = {each.id: each.status for each in changes}, defaultdict[str, Counter[str]](Counter)
    for operation, effect in {each.id: each.phase for each in changes if each.phase}.items():
        found[effect][statuses[operation]] += 1
    return {effect: dict(counts) for effect, counts in found.items()}


def run_overlay(design: Design, trail: Trail) -> Overlay:
    phases, here = design.by_name, trail.path[-1].phase
    stays: dict[str, list[float]] = defaultdict(list)
    for stay in trail.path:
        stays[stay.phase].append(stay.seconds)
    overlay = Overlay(f"the run is {trail.status} in {here}")
    if gone := [name for name in stays if name not in phases]:
        overlay.title += f"; it visited {', '.join(gone)}, which this version lacks"
    for name, times in stays.items():
        overlay.phases[name] = "current" if name == here else "visited"
        overlay.remarks[name] = [f"{count(len(times), 'visit')}, {_elapsed(sum(times))}"]
        if (writes := trail.writes.get(name)) and writes != {"done": 1}:
            overlay.remarks[name].append(", ".join(f"{n:,} {status.replace('_', ' ')}" for status, n in writes.items()))
    overlay.remarks[here].append(f"now here: {trail.status}")
    moves: dict[Pair, Counter[str]] = defaultdict(Counter)
    for before, stay in zip(trail.path, trail.path[1:], strict=False):
        if before.phase in phases and stay.phase in phases:
            moves[before.phase, stay.phase][stay.edge or ""] += 1
    for pair, labels in moves.items():
        overlay.edges[pair] = "visited"
        counted = (label if times == 1 else f"{label} ×{times}".strip() for label, times in labels.items())
        overlay.labels[pair] = ", ".join(filter(None, counted))
    return overlay


def _elapsed(seconds: float) -> str:
    """Format a duration in one rounded unit, such as `1.5 min`."""
    for unit, size in (("d", 86_400), ("h", 3_600), ("min", 60), ("s", 1)):
        if seconds >= size:
            return f"{seconds / size:.1f} {unit}"
    return f"{seconds * 1_000:.0f} ms"
