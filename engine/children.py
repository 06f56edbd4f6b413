"""Advancing a run's children in the call that advanced the run, so that a short family needs no worker."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from time import monotonic

from phasegate.checkpoints import waking
from phasegate.checkpoints.tables import thread_of
from phasegate.core.caller import Caller
from phasegate.core.errors import Refused, log
from phasegate.core.run import FINISHED, Run
from phasegate.core.text import explain
from phasegate.engine.admission import Arrival, NotDue, Tick
from phasegate.engine.driver import Driver
from phasegate.engine.watching import watcher

AT_ONCE = 10


async def tend(
    driver: Driver, give: Callable[[str, Arrival, None, bool], Awaitable[Run]], parent: Run, seconds: float
) -> Run:
    """Give each child that is due one turn, and then the parent. What is left after `seconds` is left to `tick`."""
    tick, taken = Tick(Caller.operator("tick", tenant=parent.tenant), tends_children=True), set[str]()
    give_up = monotonic() + seconds

    async def take(line: list[str]) -> None:
        watcher.set(None)  # an Event does not name its run, so a child's would pass for the parent's
        while line and monotonic() < give_up and not driver.draining:
            taken.add(child := line.pop())
            try:
                await give(child, tick, None, False)
            except NotDue:
                continue
            except Exception as error:
                log.warning("Run %s will be tried again. %s", child, explain(error), extra={"run_id": child})

    while parent.status not in FINISHED and monotonic() < give_up and not driver.draining:
        due = {*await waking.children_to_tend(driver.leases.db, thread_of(parent.tenant, parent.id))} - taken
        if not (line := [child for child in reversed(parent.children) if child in due]):
            break
        for ended in await asyncio.gather(*(take(line) for _ in line[:AT_ONCE]), return_exceptions=True):
            if ended is not None:
                raise ended
        with suppress(Refused):  # another process has the parent
            parent = parent if driver.draining else await give(parent.id, replace(tick, alone=True), None, False)
    return parent
