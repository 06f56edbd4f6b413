"""Firing an Engine's schedules."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import RowMapping

from phasegate.checkpoints import notices, runs
from phasegate.checkpoints import schedules as table
from phasegate.checkpoints.runs import Row
from phasegate.checkpoints.tables import thread_of
from phasegate.core import events
from phasegate.core.errors import InvalidInput, log
from phasegate.core.jsontext import digest
from phasegate.core.run import FINISHED
from phasegate.engine.intake import Intake
from phasegate.engine.schedule import Schedule, latest_time
from phasegate.nodes.blueprint import Blueprint
from phasegate.nodes.new_run import first_state, new_run, reserved_id


class Scheduler:
    def __init__(self, intake: Intake, schedules: Sequence[Schedule]) -> None:
        self._intake, self._driver, self._db = intake, intake.driver, intake.driver.leases.db
        self._schedules = {thread_of(each.caller.tenant, each.name): each for each in schedules}
        if len(self._schedules) < len(schedules):
            raise InvalidInput("Two schedules have the same name and tenant. Give each a name of its own.")
        self._states = {name: first_state(self._blueprint(each), each.state) for name, each in self._schedules.items()}

    async def register(self) -> None:
        for name in self._schedules:
            await table.register(self._db, name, self._driver.hooks.seed(f"schedule {name}"))

    async def fire(self) -> None:
        """Create the runs whose time has come. They are due, so the same `tick` or a worker advances them."""
        rows = await table.read(self._db, [*self._schedules]) if self._schedules else []
        if len(rows) < len(self._schedules):  # as after a restore from an older backup
            await self.register()
        for row in rows:
            if (time := latest_time(self._schedules[row["name"]], row["fired_at"], row["now"])) is not None:
                previous = row["last_run"] and await runs.find(self._db, row["last_run"])
                if previous and previous.status not in FINISHED:
                    await self._skip(row, time, previous)
                else:
                    await self._start(row, time)

    async def _start(self, row: RowMapping, time: datetime) -> None:
        schedule, seed = self._schedules[row["name"]], digest(row["salt"], time.isoformat())
        run_id, state = reserved_id(f"{schedule.name}-{time:%Y%m%dT%H%M}", seed), self._states[row["name"]]
        message = None if schedule.text is None else events.Message(text=schedule.text)
        run, journal = new_run(self._blueprint(schedule), run_id, schedule.caller, seed, state, message)
        async with self._db.transaction() as connection:
            if await table.move(connection, row, time, run.thread):
                await self._driver.leases.create(run, journal, claim=False, within=connection)
                await self._intake.queue.enqueue(connection, run)

    async def _skip(self, row: RowMapping, time: datetime, previous: Row) -> None:
        name = self._schedules[row["name"]].name
        alert = f"The schedule {name!r} skipped {time:%Y-%m-%d %H:%M} UTC, because run {previous.id} is not finished."
        # The notice belongs to no event, so its number is one that no event has.
        notice = notices.Notice(
            previous.thread, -int(time.timestamp() // 60), previous.listed().model_copy(update={"alerts": [alert]})
        )
        async with self._db.transaction() as connection:
            if not await table.move(connection, row, time, previous.thread):
                return
            if self._driver.notify is not None:
                await connection.execute(notices.add(self._db, notice))
        log.warning("%s", alert, extra={"run_id": previous.id})
        if self._driver.notify is not None:
            await self._driver.deliver(notice)

    def _blueprint(self, schedule: Schedule) -> Blueprint:
        workflow = schedule.workflow
        return self._intake.blueprints[workflow if isinstance(workflow, str) else workflow.name]
