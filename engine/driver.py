"""Advancing a claimed run until it stops."""

import asyncio
import logging
import random
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING, Any, TypeVar

from phasegate.checkpoints import journal, notices, runs
from phasegate.checkpoints.database import Disconnected, Unwritable
from phasegate.checkpoints.lease import Lease, LeaseLost, Leases
from phasegate.checkpoints.runs import Row
from phasegate.core.errors import Incompatible, NotFound
from phasegate.core.run import Event, Run
from phasegate.core.text import explain
from phasegate.engine.fit import adopt, fit, journal_upgrade
from phasegate.nodes import calling
from phasegate.nodes.blueprint import Blueprint
from phasegate.nodes.model.client import Models
from phasegate.nodes.turn import Services, Turn

if TYPE_CHECKING:
    from phasegate.engine.graph import Graph

T = TypeVar("T")
Account = Mapping[str, Any]
Watcher = Callable[[Event], object]
Notify = Callable[[Run], object | Awaitable[object]]

MAX_RECLAIMS = 5
NOTIFY_SECONDS = 10
LONGEST_PAUSE = 60  # seconds before a step that could not be committed is taken again

log = logging.getLogger("phasegate")
watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@dataclass
class Driver:
    leases: Leases
    deps: Mapping[str, object]
    models: Models
    notify: Notify | None
    draining: bool = False
    _graphs: dict[str, "Graph"] = field(default_factory=dict)
    _failures: dict[str, int] = field(default_factory=dict)
    _tasks: set[asyncio.Task[Any]] = field(default_factory=set)

    def graph(self, blueprint: Blueprint) -> "Graph":
        """Call this before taking a lease: the first time, it imports LangGraph, which takes seconds."""
        if blueprint.name not in self._graphs:
            from phasegate.checkpoints.saver import Saver
            from phasegate.engine.graph import compile_graph

            self._graphs[blueprint.name] = compile_graph(blueprint, Saver(self.leases.db))
        return self._graphs[blueprint.name]

    async def own(self, work: Coroutine[Any, Any, T]) -> T:
        """Do the work in a task of the engine's, so that a caller who goes away does not strand the run."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._forget)
        return await asyncio.shield(task)

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            task.exception()  # its caller may no longer be there to read it

    async def drain(self, *, at_once: bool) -> None:
        """Let every run finish its step, or cut the steps short. Either way, their leases are released."""
        self.draining = True
        try:
            if self._tasks and not at_once:
                await asyncio.wait(self._tasks)
        finally:
            for task in self._tasks:
                task.cancel()
            if self._tasks:
                await asyncio.wait(self._tasks)

    async def advance(
        self,
        blueprint: Blueprint,
        lease: Lease,
        *,
        history: list[Event] | None = None,
        resumed: Account | None = None,
        unattended: bool = False,
    ) -> Run:
        """`history` spares a new run the reading of its own journal. `resumed` is journalled, if given."""
        try:
            with self.leases.keep(lease):
                await self._take_turns(blueprint, lease, history, resumed, unattended)
        except LeaseLost:
            log.warning("Run %s was taken over by another process.", lease.row.id, extra={"run_id": lease.row.id})
            return (await self._reread(lease.row)).view()
        except BaseException as error:
            with suppress(Disconnected, TimeoutError):
                await asyncio.wait_for(self._give_up(lease, error), 5)
            raise
        self._failures.pop(lease.row.thread, None)
        if lease.held:
            await lease.release()
            return (await self._reread(lease.row)).view()
        return lease.row.view()

    async def _give_up(self, lease: Lease, error: BaseException) -> None:
        """Hand back a run whose step could not be committed. It waits longer each time, since that step is repeated."""
        if not isinstance(error, Exception):
            return await lease.release()
        failures = self._failures[lease.row.thread] = self._failures.get(lease.row.thread, 0) + 1
        seconds = min(2 ** min(failures, 10), LONGEST_PAUSE) * random.uniform(0.5, 1)
        return await lease.release(after=seconds, is_suspect=not isinstance(error, Disconnected))

    async def _take_turns(
        self, blueprint: Blueprint, lease: Lease, history: list[Event] | None, resumed: Account | None, unattended: bool
    ) -> None:
        from phasegate.engine.graph import run_turn

        reclaims = 0
        while lease.held and not self.draining:
            try:
                turn = await self._open(blueprint, lease, history, resumed, unattended)
                history = resumed = None
                await run_turn(self.graph(blueprint), turn)
                if turn.notice is not None:
                    await self.deliver(*turn.notice)
            except Disconnected as error:
                history, reclaims = None, reclaims + 1
                if reclaims > MAX_RECLAIMS or isinstance(error, Unwritable):
                    raise
                await self._reclaim(lease)

    async def _open(
        self, blueprint: Blueprint, lease: Lease, history: list[Event] | None, resumed: Account | None, unattended: bool
    ) -> Turn:
        row, found, misfit = lease.row, None, None
        if history is None:
            try:
                adopt(found := await fit(blueprint, row), row.snapshot, blueprint)
            except Incompatible as refusal:
                misfit = str(refusal)
            history = await journal.recent(lease.db, row.thread, since=row.snapshot.visit.since)
        services = Services(
            self.deps[blueprint.name], self.models, self.notify is not None, tell, lambda: self.draining
        )
        turn = Turn(blueprint, lease, services, history, misfit=misfit, unattended=unattended)
        if resumed:
            turn.record("resumed", **resumed)
        if found is not None:
            journal_upgrade(found, turn)
        turn.save()
        return turn

    async def _reclaim(self, lease: Lease) -> None:
        """Ride out a restart of the database, for as long as the lease would have lasted."""
        give_up = monotonic() + self.leases.seconds
        while True:
            try:
                return await lease.reclaim()
            except Disconnected as error:
                if monotonic() > give_up:
                    raise Disconnected(f"{error} Run {lease.row.id} is safe: resume it then.") from None
                await asyncio.sleep(0.25)

    async def _reread(self, row: Row) -> Row:
        if (found := await runs.find(self.leases.db, row.thread)) is None:
            raise NotFound(f"Run {row.id} was deleted while it ran.")
        return found

    async def deliver(self, key: notices.Key, run: Run) -> None:
        """Tell the host. If that fails the notice stays, and `tick` tries again."""
        assert self.notify is not None
        try:
            async with asyncio.timeout(NOTIFY_SECONDS):
                await calling.invoke(self.notify, run)
            await notices.delivered(self.leases.db, key)
        except Exception as error:
            log.warning("The host was not told about run %s: %s", run.id, explain(error), extra={"run_id": run.id})


async def tell(event: Event) -> None:
    if (watch := watcher.get()) is not None:
        try:
            async with asyncio.timeout(NOTIFY_SECONDS):
                await calling.run(partial(watch, event), blocking=False)
        except Exception as error:
            log.warning("A watcher failed: %s", explain(error))
