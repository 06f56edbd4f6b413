"""The path that a run took, read from its journal."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from phasegate.core.errors import InvalidInput
from phasegate.core.run import Event, Status
from phasegate.engine.review.design import Design, Part
from phasegate.engine.review.picture import Overlay, Pair
from phasegate.engine.review.wording import count, elapsed


class Stay(Part):
    """One visit to a phase."""

    phase: str
    edge: str | None
    """The label of the edge that led here."""
    seconds: float
    """By the database's clock, waits included, until the run left or until its last event."""


class Trail(Part):
    status: str
    path: list[Stay]


def follow(events: Sequence[Event]) -> Trail:
    if not events or events[0].kind != "started":
        raise InvalidInput("To draw a run, give its whole journal: every event from `engine.events(run_id)`.")
    entries = [event for event in events if event.kind in ("started", "moved")]
    path = [
        Stay(
            phase=entry.data["to" if entry.kind == "moved" else "phase"],
            edge=entry.data.get("edge"),
            seconds=max((leaving.at - entry.at).total_seconds(), 0),
        )
        for entry, leaving in zip(entries, [*entries[1:], events[-1]], strict=True)
    ]
    last = next(event for event in reversed(events) if event.kind in ("started", "moved", "stopped"))
    return Trail(status=last.data["status"] if last.kind == "stopped" else Status.RUNNING.value, path=path)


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
        overlay.remarks[name] = [f"{count(len(times), 'visit')}, {elapsed(sum(times))}"]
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
