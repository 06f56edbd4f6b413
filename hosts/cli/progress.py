"""Shows progress while a command works: steps on standard error, and a streamed reply on standard output."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Self

from phasegate.core.run import Event
from phasegate.engine.engine import Engine
from phasegate.hosts.cli.invocation import Invocation
from phasegate.hosts.cli.terminal import Terminal, one_line

_QUIET_SECONDS = 1


@contextmanager
def show_steps(cli: Invocation, announce: str | None = None) -> Iterator[None]:
    """Print each step. `announce` is a new run's id, printed as soon as it is stored in case the process crashes."""
    terminal, last = cli.err, None

    def show(event: Event) -> None:
        nonlocal last
        cli.replies.show(event)
        if event.kind == "started" and announce:
            terminal.line((f"Run {announce}", "dim"))
        if event.kind == "stopped":
            last = None
        step = event.data.get("progress") if event.kind in ("started", "moved") else None
        if step and step != last:
            last = step
            terminal.line((f"Step {step['number']} of {step['total']}: {one_line(step['label'])}", "dim"))

    # A pipe or a file gets only the finished reply, because streamed text may be withdrawn.
    with Engine.watch(show, deltas=cli.out.stream.isatty()):
        try:
            yield
        finally:
            cli.replies.withdraw()


class Indexing:
    """A progress callback for indexing a catalogue. It prints at most once a second, so quick indexing is silent."""

    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal
        self._spoke_at: float | None = None
        self._abandoned = False

    def __call__(self, count: int) -> None:
        if self._abandoned:
            raise InterruptedError  # Indexing runs in its own thread, which Ctrl-C does not reach.
        if self._spoke_at is None:
            self._spoke_at = monotonic()
        elif monotonic() - self._spoke_at >= _QUIET_SECONDS:
            self._spoke_at = monotonic()
            self._terminal.line((f"Indexing a catalogue, which is done once: {count:,} read", "dim"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._abandoned = True
