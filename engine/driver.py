"""Advancing a claimed run until it stops."""

import asyncio
import random
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING, Any, TypeVar

from phasegate.checkpoints import allowances, journal, notices, runs
from phasegate.checkpoints.database import Disconnected, Unwritable
from phasegate.checkpoints.lease import Lease, LeaseLost, Leases
from phasegate.checkpoints.runs import Row
from phasegate.checkpoints.work.position import Position
from phasegate.checkpoints.work.unit import UnitOfWork
from phasegate.core import events, telemetry
from phasegate.core.errors import Halt, Incompatible, NotFound, log
from phasegate.core.run import Event, Run
from phasegate.core.text import explain
from phasegate.engine.fit import Fit, adopt, fit
from phasegate.engine.following import Followers
from phasegate.engine.hooks import Hooks
from phasegate.engine.watching import tell
from phasegate.nodes import calling
from phasegate.nodes.blueprint import Blueprint
from phasegate.nodes.chat.models import Models
from phasegate.nodes.deltas import Deltas
from phasegate.nodes.step.turn import Turn
from phasegate.nodes.step_context import StepContext

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig

    from phasegate.engine.graph import Graph

T = TypeVar("T")
Notify = Callable[[Run], object | Awaitable[object]]

MAX_RECLAIMS = 5
NOTIFY_SECONDS = 10
LONGEST_PAUSE = 60  # seconds before a step that could not be committed is taken again

host_config: ContextVar["RunnableConfig | None"] = ContextVar("host_config", default=None)
"""The `config=` of the call that is advancing runs."""


@dataclass(frozen=True)
class Opening:
    """How a run's first turn under a lease begins."""

    history: list[Event] | None = None
    """The journal of a run that has just been created, which saves reading it back."""
    resumed: events.Resumed | None = None
    unattended: bool = False
    sends: bool = True
    holds_a_slot: bool = False
    """A worker opened it, and other runs may be waiting for its place."""


@dataclass
class Driver:
    leases: Leases
    deps: Mapping[str, object]
    models: Models
    notify: Notify | None
    hooks: Hooks
    followers: Followers
    streams: bool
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

    async def wait_until_idle(self, unless: Callable[[], bool] = lambda: False) -> None:
        while self._tasks and not unless():
            await asyncio.wait(self._tasks)

    async def drain(self, *, at_once: bool) -> None:
        """Let every run finish its step, or cut the steps short. Either way, their leases are released."""
        self.draining = True
        try:
            if not at_once:
                await self.wait_until_idle()
        finally:
            for task in self._tasks:
                task.cancel()
            await self.wait_until_idle()

    async def advance(self, blueprint: Blueprint, lease: Lease, opening: Opening) -> Run:
        try:
            with self.leases.keep(lease):
                await self._take_turns(blueprint, lease, opening)
        except LeaseLost:
            log.warning("Run %s was taken over by another process.", lease.row.id, extra={"run_id": lease.row.id})
            return (await self._reread(lease.row)).view()
        except Halt:
            raise
        except BaseException as error:
            with suppress(Disconnected, TimeoutError):
                await asyncio.wait_for(self._give_up(lease, error), 5)
            raise
        self._failures.pop(lease.row.thread, None)
        self.followers.changed(lease.row.thread)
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

    async def _take_turns(self, blueprint: Blueprint, lease: Lease, opening: Opening) -> None:
        from phasegate.engine.graph import run_turn

        reclaims = 0
        while lease.held and not self.draining:
            try:
                turn = await self._open(blueprint, lease, opening)
                opening = replace(opening, history=None, resumed=None)
                try:
                    await run_turn(self.graph(blueprint), turn, lambda: self.draining, host_config.get())
                finally:
                    if turn.step.deltas is not None:  # its step was not committed, and will be repeated
                        await turn.step.deltas.discard()
                if turn.notice is not None:
                    await self.deliver(turn.notice)
            except Disconnected as error:
                opening, reclaims = replace(opening, history=None), reclaims + 1
                if reclaims > MAX_RECLAIMS or isinstance(error, Unwritable):
                    raise
                await self._reclaim(lease)

    async def look_at(self, blueprint: Blueprint, row: Row) -> StepContext:
        """A context in which to call a run's functions without holding the run. Nothing may be committed from it."""
        step, _ = await self._step(blueprint, Lease(self.leases, row), None)
        return step

    async def _step(
        self, blueprint: Blueprint, lease: Lease, history: list[Event] | None
    ) -> tuple[StepContext, Fit | None]:
        row, limits, found, misfit = lease.row, blueprint.limits, None, None
        if history is None:
            try:
                adopt(found := await fit(blueprint, row), row.snapshot, blueprint)
            except Incompatible as refusal:
                misfit = str(refusal)
            history = await journal.recent(lease.db, row.thread, since=row.snapshot.visit.since)
        if row.parent is not None:
            limits = await allowances.narrowed(lease.db, row.parent, limits, row.snapshot.usage)
        work = UnitOfWork(lease, blueprint.codec, history, lambda event: self._committed(step, event), misfit)
        work.needs_format_2 = blueprint.needs_format_2
        step: StepContext = StepContext(
            work, limits, blueprint.version, self.deps[blueprint.name], self.models, blueprint.providers
        )
        return step, found

    async def _open(self, blueprint: Blueprint, lease: Lease, opening: Opening) -> Turn:
        step, found = await self._step(blueprint, lease, opening.history)
        work, row, step.may_send, step.unattended = step.work, lease.row, opening.sends, opening.unattended
        step.holds_a_slot = opening.holds_a_slot
        if self.streams:
            step.deltas = Deltas(work, partial(self.followers.stream, row))
        if opening.resumed:
            work.record(opening.resumed)
        if found is not None:
            if found.upgraded:
                step.guards.clear()
            Position(work).set_version(blueprint.version)
        work.save()
        self.hooks.turn_opened(work)
        return Turn(blueprint, work, step, notifies=self.notify is not None)

    async def _committed(self, step: StepContext, event: Event) -> None:
        row = step.work.row
        if event.kind == events.Reply.kind and step.deltas is not None:
            step.deltas.streamed = ""
            self.followers.end_stream(row.thread)
        self.followers.changed(row.thread)
        await tell(event)
        if event.kind == events.Stopped.kind:
            status = events.Stopped.of(event.data).status
            telemetry.measure("phasegate.stops", 1, {"gen_ai.workflow.name": row.workflow, "phasegate.status": status})
            log.info("Run %s stopped as %s in %s.", row.id, status, row.phase, extra={"run_id": row.id})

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

    async def deliver(self, notice: notices.Notice) -> None:
        """Tell the host. If that fails the notice stays, and `tick` tries again."""
        assert self.notify is not None
        run = notice.run
        try:
            async with asyncio.timeout(NOTIFY_SECONDS):
                calling.require_ran(self.notify, await calling.invoke(self.notify, run))
            await notices.delivered(self.leases.db, notice)
        except Exception as error:
            log.warning("The host was not told about run %s: %s", run.id, explain(error), extra={"run_id": run.id})
