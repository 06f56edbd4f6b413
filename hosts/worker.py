"""The worker, which advances runs that have background input, a due timer or retry, or a process that died."""

import asyncio
import logging
import signal
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, aclosing
from datetime import datetime, timedelta
from time import monotonic
from typing import Self

from phasegate.checkpoints import queue_tables
from phasegate.core.errors import InvalidInput
from phasegate.core.extras import requirement
from phasegate.core.text import explain, listed
from phasegate.engine.engine import Engine, runtime_of
from phasegate.engine.slots import Slots

MAX_CONCURRENCY = 1_000
SWEEP_SECONDS = 0.5  # How often to look for due runs when that is only a backup for the queue.
POLL_SECONDS = 0.2  # How often to look for them when there is no queue.
LATE = timedelta(seconds=0.1)  # A run that has been due for this long shows that there is a backlog.

log = logging.getLogger("phasegate")

_NO_QUEUE = {
    None: f"Procrastinate is not installed. For quicker wake-ups, run `pip install '{requirement('worker')}'`",
    "absent": "The database has no queue. For quicker wake-ups, run `phasegate db upgrade`",
    "behind": "The queue's tables are older than Procrastinate. For quicker wake-ups, run `phasegate db upgrade`",
    "the host's": "The Procrastinate tables here are the host's own. For a queue, give the Engine its own `schema`",
}


class Worker:
    """Advances runs in the background for as long as `async with Worker(engine):` lasts.

    Runs in progress belong to the engine. When it closes, each one finishes its step and releases its lease.

    Args:
        engine: The engine whose runs to advance. The worker opens it if it is not open yet.
        concurrency: The most runs to work on at once. While more are due, the tenants get equal shares.
        per_tenant: The most of those that may belong to one tenant, even while the rest are idle.

    Raises:
        InvalidInput: If `concurrency` or `per_tenant` is not from 1 to 1,000.
    """

    def __init__(self, engine: Engine, *, concurrency: int = 10, per_tenant: int | None = None) -> None:
        if not all(1 <= each <= MAX_CONCURRENCY for each in (concurrency, 1 if per_tenant is None else per_tenant)):
            raise InvalidInput(
                f"The concurrency, and any limit for each tenant, must be from 1 to {MAX_CONCURRENCY:,}."
            )
        self._engine, self._runtime, self._concurrency = engine, runtime_of(engine), concurrency
        self._loops: list[asyncio.Task[None]] = []
        self._per_tenant = per_tenant
        self._last_job: tuple[datetime | None, float] = (None, 0)
        self._stack = AsyncExitStack()
        self._without_queue: str | None = None
        """The reason why this worker polls instead of using the queue, or None if it uses the queue."""

    async def __aenter__(self) -> Self:
        engine = self._engine
        self._slots = Slots(self._concurrency, self._per_tenant, self._runtime.sweep.due_by_turns, self._take)
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(engine)
            stack.push_async_callback(self._stop)
            for workflow in self._runtime.workflows.values():
                engine.graph(workflow)  # Compiling is slow the first time, so do it before any run is waiting.
            self._without_queue = await self._why_no_queue()
            if self._without_queue is None:
                from phasegate.hosts.job_queue import Jobs

                jobs = Jobs(self._runtime.queue, self._runtime.workflows.values(), self._wake)
                self._repeat("take jobs", jobs.serve, 1)
                self._repeat("retry stalled jobs", jobs.retry_stalled, 10)
            else:
                log.info("%s. This worker polls with tick().", self._without_queue)
            self._repeat("look for due runs", self._sweep, POLL_SECONDS if self._without_queue else SWEEP_SECONDS)
            self._repeat("fire schedules and wake waiting runs", self._runtime.sweep.make_due, SWEEP_SECONDS)
            self._repeat("deliver notices", self._runtime.sweep.do_chores, 1)
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, kind: type[BaseException] | None, error: BaseException | None, _: object) -> None:
        await self._stack.__aexit__(kind, error, None)

    async def run(self) -> None:
        """Work until the process gets SIGTERM or Ctrl-C. After that, the engine starts no new step of any run."""
        loop, stop = asyncio.get_running_loop(), asyncio.Event()

        def on_signal(*_: object) -> None:
            signal.signal(signal.SIGINT, on_interrupt)  # This lets a second Ctrl-C interrupt the steps in progress.
            if not loop.is_closed():
                loop.call_soon_threadsafe(stop.set)

        on_interrupt = signal.signal(signal.SIGINT, on_signal)
        signal.signal(signal.SIGTERM, on_signal)
        async with self:
            log.info("Working on %s, %d runs at a time.", listed(self._engine.workflows), self._concurrency)
            await stop.wait()
            self._runtime.driver.draining = True
            log.info("Stopping, once the steps in progress have finished.")

    async def _stop(self) -> None:
        loops, self._loops = self._loops, []
        for tasks in (loops, self._slots.active.values()):  # In this order, or a freed slot could be filled again.
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _why_no_queue(self) -> str | None:
        if not self._runtime.db.is_postgres:
            return "SQLite has no queue"
        return _NO_QUEUE.get(await queue_tables.state(self._runtime.db))

    def _repeat(self, what: str, work: Callable[[], Awaitable[None]], seconds: float) -> None:
        """Repeat the work in a background task, even if it fails. An outage is logged only once."""

        async def loop() -> None:
            failing = False
            while not task.cancelling():  # A database driver can turn a cancellation into an error of its own.
                try:
                    await work()
                    failing = False
                except Exception as error:
                    if not failing:
                        log.warning("The worker could not %s, and will keep trying. %s", what, explain(error))
                    failing = True
                await asyncio.sleep(0 if task.cancelling() else seconds)

        task = asyncio.create_task(loop(), name=f"phasegate: {what}")
        self._loops.append(task)

    async def _sweep(self) -> None:
        async with aclosing(self._runtime.sweep.due()) as due:
            async for row in due:
                if row.due_at is not None and row.now - row.due_at > LATE:  # Quick runs may never fill the slots.
                    self._slots.note_backlog()
                await self._slots.room()
                if self._is_still_queued(row.due_at):
                    return
                await self._slots.offer(row.tenant, row.id)

    def _is_still_queued(self, due_at: datetime | None) -> bool:
        """Whether the queue has yet to deliver this run. Taking it now would make all workers race over a backlog."""
        queued_at, taken_at = self._last_job
        return monotonic() - taken_at < 1 and due_at is not None and queued_at is not None and due_at >= queued_at

    async def _wake(self, tenant: str | None, run_id: str, queued_at: datetime | None) -> None:
        self._last_job = (queued_at, monotonic())
        await self._slots.offer(tenant, run_id)
        await self._slots.room()  # While this worker is full, it leaves the next job to another one.

    async def _take(self, tenant: str | None, run_id: str) -> None:
        try:
            if (run := await self._runtime.sweep.take(tenant, run_id, alone=True)) is not None:
                log.info("Run %s is %s, in %s.", run.id, run.status, run.phase, extra={"run_id": run.id})
        except Exception as error:
            log.warning("Run %s will be tried again. %s", run_id, explain(error), extra={"run_id": run_id})
            # Hold on to the run for a while, so that a lasting failure is not repeated at every sweep.
            await asyncio.sleep(2)
            self._runtime.sweep.start_over()
