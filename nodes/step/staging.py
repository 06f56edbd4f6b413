"""The end of a step: the run's status, its next try, and the notice that its host is owed."""

from dataclasses import replace
from datetime import datetime

from phasegate.checkpoints import notices
from phasegate.checkpoints.snapshot import StopReport
from phasegate.checkpoints.work.position import Position
from phasegate.checkpoints.work.retry import schedule
from phasegate.checkpoints.work.unit import UnitOfWork
from phasegate.core import events
from phasegate.core.errors import log
from phasegate.core.run import FINISHED, Status
from phasegate.nodes.contract import Stop
from phasegate.nodes.step.turn import Turn


def stage(turn: Turn, stop: Stop | None) -> None:
    work = turn.work
    retry_at = schedule(work.snapshot.visit, stop.retry if stop else None, turn.step.now, work.row.inputs)
    if stop is None:
        Position(work).set_status(Status.RUNNING)
        return work.stage()
    due_at = retry_at or stop.due_at
    asks_anew = any(change.status == "open" for change in work.recorded(events.ApprovalChanged))
    is_news = stop.status is not work.entered_as or asks_anew
    turn.step.operations.free_unsent_keys()
    _drop_dead_inputs(work, stop)
    report = None if stop.reply is None else StopReport(reply=stop.reply, limit=stop.limit, error=stop.error)
    Position(work).set_status(stop.status, report, is_news=is_news)
    if stop.status is Status.HANDED_OFF and is_news:
        work.flag()
    has_alerts = Position(work).take_alerts()
    if (_needs_a_person(turn, stop.status, due_at, is_news) or has_alerts) and turn.notifies:
        parked = replace(work.row, status=stop.status, phase=work.snapshot.visit.phase, holder=None, due_at=due_at)
        parked.snapshot, parked.waits_for, parked.flagged_at = work.snapshot, stop.waits_for, work.flagged_at
        turn.notice = notices.Notice(work.row.thread, work.seq, parked.view())
    goes_on = stop.listens and work.waiting(events.Message)
    return work.stage(turn.notice, park=None if goes_on else stop.status, due_at=due_at, waits_for=stop.waits_for)


def _needs_a_person(turn: Turn, status: Status, due_at: datetime | None, is_news: bool) -> bool:
    if status is Status.LIMIT_REACHED and turn.step.unattended:  # nobody was there to see it stop
        log.warning("Run %s reached a limit in the background, and waits for `resume`.", turn.work.row.id)
        return True
    if status is Status.ERROR:
        return due_at is None or (is_news and turn.work.snapshot.in_flight)
    return is_news and status in notices.STATUSES


def _drop_dead_inputs(work: UnitOfWork, stop: Stop) -> None:
    has_ended = stop.status in FINISHED
    for waiting in work.waiting(events.Entry):
        overtaken = isinstance(waiting.entry, events.Resolve) and not work.snapshot.in_flight
        if overtaken or (has_ended and (not stop.listens or isinstance(waiting.entry, events.Cancel))):
            work.discard(waiting)
