"""Going through the stored runs: for those that are due, and for those that this code cannot continue."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Sequence
from contextlib import aclosing
from datetime import datetime
from time import monotonic

from sqlalchemy import RowMapping

from phasegate.checkpoints import inputs, notices, runs
from phasegate.checkpoints.runs import Row
from phasegate.checkpoints.tables import thread_of
from phasegate.core.caller import Caller
from phasegate.core.errors import Busy, Incompatible, Refused, log
from phasegate.core.run import FINISHED, Frozen, Run, Status
from phasegate.core.text import explain
from phasegate.engine.admission import Arrival, NotDue, Tick, needs_rescue
from phasegate.engine.fit import fit
from phasegate.engine.intake import Intake
from phasegate.engine.scheduler import Scheduler

PAGE = 100
RESCAN_SECONDS = 60


class Stranded(Frozen):
    """An unfinished run that this code cannot continue."""

    id: str
    tenant: str | None
    workflow: str
    version: int
    status: Status
    phase: str
    reason: str


class Sweep:
    def __init__(
        self, intake: Intake, give: Callable[[str, Arrival, None, bool], Awaitable[Run]], scheduler: Scheduler
    ) -> None:
        self._intake, self._give, self.scheduler = intake, give, scheduler
        self._driver, self._db = intake.driver, intake.driver.leases.db
        self._versions = {name: blueprint.version for name, blueprint in intake.blueprints.items()}
        self._reported: set[str] = set()
        self._floor: Row | None = None
        self._rescan_at = 0.0

    async def tick(self, limit: int, concurrency: int) -> list[Run]:
        room, rows, moved = asyncio.Semaphore(concurrency), list[Row](), dict[tuple[str | None, str], Run]()

        async def take(tenant: str | None, run_id: str) -> None:
            try:
                async with room:
                    run = await self.take(tenant, run_id)
            except Exception as error:
                return log.warning("Run %s will be tried again. %s", run_id, explain(error), extra={"run_id": run_id})
            if run is not None:
                moved[tenant, run_id] = run
                if run.parent is not None and run.status in FINISHED:  # its end may have made its parent due
                    await take(tenant, run.parent)
            return None

        await self.make_due()
        async with aclosing(self.due()) as due:
            while len(rows) < limit and (row := await anext(due, None)):
                rows.append(row)
        due_runs = [(row.tenant, row.id) for row in rows]
        if len(rows) == limit:  # there may be more, and one tenant's backlog must not fill every tick
            by_turns = [(each["tenant"], each["id"]) for each in await self.due_by_turns(None, limit, ()) if each["id"]]
            due_runs = [*dict.fromkeys(by_turns + due_runs)][:limit] if len(dict(by_turns)) > 1 else due_runs
        await asyncio.gather(*(take(*each) for each in due_runs))
        await self.do_chores()
        return [*moved.values()]

    async def make_due(self) -> None:
        """Fire the schedules, and wake the runs that have nothing left to wait for."""
        await self.scheduler.fire()
        await self._intake.wake_freed()

    async def take(self, tenant: str | None, run_id: str, *, alone: bool = False) -> Run | None:
        """Advance one run. None if it is not due, or this code cannot take it. `alone` leaves out its children."""
        if self._driver.draining:
            return None
        try:
            return await self._give(run_id, Tick(Caller.operator("tick", tenant=tenant), alone=alone), None, False)
        except (NotDue, Busy):
            return None
        except Refused as refusal:
            self._reported.add(thread_of(tenant, run_id))
            log.warning("%s", refusal, extra={"run_id": run_id})
            return None

    async def do_chores(self) -> None:
        """Deliver late notices, and tidy the queue."""
        if self._driver.notify is not None:
            await asyncio.gather(*map(self._driver.deliver, await notices.overdue(self._db, limit=PAGE)))
        await self._intake.queue.tidy()

    async def due(self) -> AsyncGenerator[Row, None]:
        """The due runs that this code can take, longest overdue first.

        Those that it cannot take stay due, for other code. So each sweep begins after the last of them, and they are
        read again only once in a while.
        """
        if monotonic() >= self._rescan_at:
            self._floor, self._rescan_at = None, monotonic() + RESCAN_SECONDS
        last, news = self._floor, list[str]()
        try:
            while page := await runs.due(self._db, self._versions, after=last, limit=PAGE):
                for last in page:
                    if (reason := await self._misfit(last)) is None or await self._needs_rescue(last):
                        yield last
                        continue
                    self._floor = last
                    if last.thread not in self._reported:
                        self._reported.add(last.thread)
                        news.append(reason)
                if len(page) < PAGE:
                    return
        finally:
            if news:
                log.warning("Due runs left for other code: %d. See `phasegate check --runs`. %s", len(news), news[0])

    async def due_by_turns(self, since: datetime | None, each: int, but: Sequence[str | None]) -> list[RowMapping]:
        """Some due runs of each tenant, leaving out those that are known not to fit this code."""
        since = since or (self._floor.due_at if self._floor else None)
        found = await runs.due_by_turns(self._db, self._versions, since=since, each=each, limit=1_000, but=but)
        return [row for row in found if row["thread"] not in self._reported]

    def start_over(self) -> None:
        """Call this if a run that was handed out may not have been taken."""
        self._rescan_at = 0

    async def stranded(self, caller: Caller, workflow: str | None) -> AsyncIterator[Stranded]:
        live, before = [status for status in Status if status not in FINISHED], None
        while page := await runs.search(self._db, caller, statuses=live, workflow=workflow, before=before, limit=PAGE):
            for row in page:
                if (reason := await self._misfit(row)) is not None:
                    yield Stranded.model_validate(vars(row) | {"reason": reason})
            before = (page[-1].created_at, page[-1].thread)

    async def _misfit(self, row: Row) -> str | None:
        try:
            await fit(self._intake.blueprint_of(row), row)
        except Incompatible as refusal:
            return str(refusal)
        except Exception as error:
            return f"Run {row.id} cannot be read ({explain(error)}). Restore its row from a backup."
        return None

    async def _needs_rescue(self, row: Row) -> bool:
        try:
            async with self._db.connect() as connection:
                return needs_rescue(await inputs.unread(self._db, connection, row))
        except (Incompatible, ValueError):
            return False
