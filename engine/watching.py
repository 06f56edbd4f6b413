"""Telling the host what the runs that one of its calls advances are doing."""

import asyncio
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial

from phasegate.core.errors import log
from phasegate.core.run import Event
from phasegate.core.text import explain
from phasegate.nodes import calling
from phasegate.nodes.deltas import DELTA, DISCARD

Watcher = Callable[[Event], object]

WATCH_SECONDS = 10

watcher: ContextVar[tuple[Watcher, bool] | None] = ContextVar("watcher", default=None)
"""The callback of `Engine.watch`, and whether it wants deltas."""


async def tell(event: Event) -> None:
    watch, wants_deltas = watcher.get() or (None, False)
    if watch is not None and (wants_deltas or event.kind not in (DELTA, DISCARD)):
        try:
            async with asyncio.timeout(WATCH_SECONDS):
                await calling.run(partial(watch, event), blocking=False)
        except Exception as error:
            log.warning("A watcher failed: %s", explain(error))
