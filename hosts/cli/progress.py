"""Showing work as it happens, on standard error."""

from contextlib import AbstractContextManager
from time import monotonic
from typing import Self

from phasegate.core.run import Event
from phasegate.engine.engine import Engine
from phasegate.hosts.cli.terminal import Terminal, one_line

_QUIET_SECONDS = 1


def show_steps(terminal: Terminal, announce: str | None = None) -> AbstractContextManager[None]:
    """`announce` is a new run's id. It is shown once the run is stored, in time to be of use after a crash."""
    last = None

    def show(event: Event) -> None:
        nonlocal last
        if event.kind == "started" and announce:
            terminal.line((f"Run {announce}", "dim"))
        if event.kind == "stopped":
            last = None
        step = event.data.get("progress") if event.kind in ("started", "moved") else None
        if step and step != last:
            last = step
            terminal.line((f"Step {step['number']} of {step['total']}: {one_line(step['label'])}", "dim"))

    return Engine.watch(show)


class Indexing:
    """Hears of catalogues being indexed, and speaks once a second if that takes so long."""

    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal
        self._spoke_at: float | None = None
        self._abandoned = False

    def __call__(self, count: int) -> None:
        if self._abandoned:
            raise InterruptedError  # indexing has a thread of its own, which Ctrl-C does not reach
        if self._spoke_at is None:
            self._spoke_at = monotonic()
        elif monotonic() - self._spoke_at >= _QUIET_SECONDS:
            self._spoke_at = monotonic()
            self._terminal.line((f"Indexing a catalogue, which is done once: {count:,} read", "dim"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._abandoned = True
