"""Changes to where a run is: entering a phase, going back, following an upgrade, and stopping."""

from dataclasses import dataclass
from typing import Any

from phasegate.checkpoints import index
from phasegate.checkpoints.snapshot import ModelAttempts, StopReport, Visit
from phasegate.checkpoints.work.unit import UnitOfWork
from phasegate.core import events
from phasegate.core.jsontext import digest
from phasegate.core.run import FINISHED, Progress, Status


@dataclass(frozen=True)
class Position:
    work: UnitOfWork

    def enter(self, phase: str, kind: str, edge: str, progress: Progress | None) -> None:
        work, snapshot = self.work, self.work.snapshot
        work.drop_old_reply()
        shown = progress.model_dump() if progress else None
        work.record(events.Moved(from_=snapshot.visit.phase, to=phase, edge=edge or None, progress=shown))
        snapshot.visit, snapshot.effort = Visit(phase=phase, kind=kind, since=snapshot.step + 1), ModelAttempts()
        snapshot.entered[phase] = snapshot.step + 1
        snapshot.staff = None  # as after `back`
        snapshot.progress = progress or snapshot.progress

    def update_visit(self, **changes: Any) -> None:
        self.work.snapshot.visit = self.work.snapshot.visit.model_copy(update=changes)

    def close(self, reply: str) -> None:
        """Hand the run to a person for good, wherever it is. The first release would go on with its phase."""
        self.work.snapshot.closed, self.work.needs_format_2 = reply, True

    def hand_to(self, staff: str | None) -> None:
        """Have the caller's messages go to this operator, or with None to the workflow again."""
        snapshot = self.work.snapshot
        snapshot.staff = staff
        self.work.needs_format_2 |= staff is not None  # the first release would give the messages to the workflow
        if staff is not None and snapshot.closed:  # the caller has been told, and a person is now talking to them
            snapshot.closed = ""

    def take_alerts(self) -> bool:
        """At a stop: whether there are new alerts to tell the host of. Old ones go once the run has moved on."""
        snapshot = self.work.snapshot
        is_owed, snapshot.owes_notice = snapshot.owes_notice, False
        snapshot.alerts = snapshot.alerts if is_owed or not self.work.has_worked else []
        return is_owed

    def set_index(self, values: list[tuple[str, str]]) -> None:
        if (stamp := digest(values)[:12]) != self.work.snapshot.indexed:
            self.work.snapshot.indexed = stamp
            self.work.also(*index.store(self.work.row.thread, values))

    def forget_after(self, step: int) -> None:
        """Forget the phases that were entered and passed after this step, and the reply."""
        snapshot = self.work.snapshot
        snapshot.entered = {name: entry for name, entry in snapshot.entered.items() if entry <= step}
        snapshot.completed = {name: passed for name, passed in snapshot.completed.items() if passed <= step}
        snapshot.forget_reply()

    def set_version(self, version: int) -> None:
        if (old := self.work.row.version) != version:
            phase = self.work.snapshot.visit.phase
            self.work.record(events.Upgraded(from_version=old, to_version=version, phase=phase))
            self.work.row.version = version

    def set_status(self, status: Status, report: StopReport | None = None, *, is_news: bool = False) -> None:
        """A stop is journalled unless it only repeats the last one."""
        work, snapshot = self.work, self.work.snapshot
        if report is not None and is_news:
            work.drop_old_reply()
        if status is not Status.RUNNING and (work.has_worked or is_news or report != snapshot.stop):
            told = report.model_dump() if report else {}
            work.record(events.Stopped(status=status.value, phase=snapshot.visit.phase, **told))
        snapshot.status, snapshot.stop = status, report
        snapshot.sources = [] if status in FINISHED else snapshot.sources
