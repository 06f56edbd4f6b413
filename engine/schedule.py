"""Declaring runs that start by the clock."""

from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import islice, takewhile
from typing import Any, Self
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from pydantic import BaseModel

from phasegate.checkpoints.retention import require_operator
from phasegate.core.caller import Caller
from phasegate.core.errors import InvalidInput
from phasegate.core.text import MAX_NAME, clip, require_message, require_name
from phasegate.engine.reconcile import RECENT, checked_age
from phasegate.engine.reconcile_flow import reconciling_workflow
from phasegate.engine.workflow import Workflow


@dataclass(frozen=True)
class Schedule:
    """Starts a run at each time that a cron expression names. `Engine.tick` and workers fire it.

    After an outage, only the latest missed time fires. While the previous run is unfinished, a time is skipped, and
    the Engine's `notify` is told.

    Args:
        name: The database remembers under it when the schedule last fired, so keep it.
        workflow: The workflow to run, or its name. The Engine must have it too.
        cron: Five fields, such as "0 2 * * *" for two o'clock each night.
        caller: Who the runs belong to.
        timezone: The zone in which `cron` is read, such as "Europe/Berlin".
        state: The state that each run begins with.
        text: A first message for each run.

    Raises:
        InvalidInput: If the name, the expression, the zone or the text is not valid.
    """

    name: str
    workflow: Workflow[Any, Any] | str
    _: KW_ONLY
    cron: str
    caller: Caller
    timezone: str | tzinfo = "UTC"
    state: BaseModel | Mapping[str, Any] | None = None
    text: str | None = None

    def __post_init__(self) -> None:
        require_name("A schedule's name", self.name)
        if self.text is not None:
            require_message(self.text, has_files=False)
        try:
            if not isinstance(self.cron, str) or len(self.cron) > MAX_NAME:
                raise CronSimError(f"It is not text of up to {MAX_NAME} characters")
            if next(_times(self, datetime.now(UTC)), None) is None:
                raise CronSimError("It names no time in the next fifty years")
        except CronSimError as error:
            raise InvalidInput(
                f"The `cron` of the schedule {self.name!r} is not valid. {error}. Give the minute, hour, day, month "
                'and weekday, as in "0 2 * * *".'
            ) from None

    @classmethod
    def reconcile(
        cls, name: str, *, cron: str, caller: Caller, timezone: str | tzinfo = "UTC", since: timedelta = RECENT
    ) -> Self:
        """Make a schedule that calls `Engine.reconcile`.

        Each time is a run whose output is the report. It is handed off, with a notice, if it finds a difference.

        Args:
            name: The database remembers under it when the schedule last fired, so keep it.
            cron: Five fields, such as "0 3 * * *".
            caller: An operator.
            timezone: The zone in which `cron` is read.
            since: How far back to look.

        Raises:
            InvalidInput: If an argument is not valid.
            NotAllowed: If the caller is not an operator.
        """
        require_operator(caller, "reconcile")
        require_name("A schedule's name", name)
        return cls(name, reconciling_workflow(name, checked_age(since)), cron=cron, caller=caller, timezone=timezone)


def latest_time(schedule: Schedule, after: datetime, now: datetime) -> datetime | None:
    """The last time that the schedule names between these two moments."""
    if next(_times(schedule, after), now + timedelta(days=1)) > now:
        return None
    # Going backwards only finds where to start, so that a change of the clocks is always read in one direction.
    start = max([after, *islice(_times(schedule, now, reverse=True), 2, 3)])
    return max(takewhile(lambda time: time <= now, _times(schedule, start)), default=None)


def _times(schedule: Schedule, start: datetime, *, reverse: bool = False) -> Iterator[datetime]:
    try:
        zone = schedule.timezone if isinstance(schedule.timezone, tzinfo) else ZoneInfo(schedule.timezone)
    except (LookupError, OSError, TypeError, ValueError):
        given = clip(repr(schedule.timezone), 60)
        raise InvalidInput(
            f"The schedule {schedule.name!r} has the unknown time zone {given}. Use a name such as 'Europe/Berlin'."
        ) from None
    times = (time.astimezone(UTC) for time in CronSim(schedule.cron, start.astimezone(zone), reverse))
    return times if reverse else (time for time in times if time > start)  # an hour repeats when the clocks go back
