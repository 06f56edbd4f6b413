"""Noticing LangGraph's `interrupt()` inside a phase. It commits nothing, so nobody could ever answer it."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from phasegate.core.errors import WorkflowError

_noticed: ContextVar[list[bool] | None] = ContextVar("interrupts", default=None)


@contextmanager
def noticing() -> Iterator[None]:
    token = _noticed.set([])
    try:
        yield
    finally:
        _noticed.reset(token)


def notice() -> None:
    if (noticed := _noticed.get()) is not None:
        noticed.append(True)


def notice_in(error: BaseException) -> None:
    """Called outside a node of a graph, `interrupt()` fails on the spot."""
    if (types := sys.modules.get("langgraph.types")) is not None:
        frames = traceback.walk_tb(error.__traceback__)
        if any(frame.f_code is types.interrupt.__code__ for frame, _ in frames):
            notice()


def require_none() -> None:
    if _noticed.get():
        raise WorkflowError(
            "LangGraph's interrupt() was used inside a phase, where nothing can resume it. "
            "To wait for a person, leave the phase for a `flow.wait`, a `flow.confirm` or a `flow.approval`."
        )
