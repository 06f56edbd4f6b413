"""What happens in place of a phase's own step: a cancel, a `back`, or the rescue of a run that no longer fits."""

from dataclasses import replace

from phasegate.checkpoints.inputs import Input
from phasegate.checkpoints.work.position import Position
from phasegate.checkpoints.work.retry import Backoff
from phasegate.core import events
from phasegate.core.descriptions import in_words
from phasegate.core.run import FINISHED, Status
from phasegate.nodes.contract import Outcome, Phase, Stay, Stop
from phasegate.nodes.going_back import objection
from phasegate.nodes.step.failures import failed
from phasegate.nodes.step.turn import Turn

MAX_CLAIMS = 3


def overruled(turn: Turn) -> Outcome | None:
    work, snapshot = turn.work, turn.work.snapshot
    if snapshot.status is Status.CANCELLED:
        return Stop(Status.CANCELLED, reply=snapshot.stop.reply if snapshot.stop else None)
    if not snapshot.in_flight:
        if work.waiting(events.Cancel) and snapshot.status not in FINISHED:
            return _cancel(turn)
        for back in work.waiting(events.Back):
            if _go_back(turn, back):
                return Stay()
            work.discard(back, "The run could no longer go back when that request's turn came.")
            work.save()
    # While the database refuses writes, a process cannot hand a run back either, so it only looks as if it died.
    if work.row.claims > MAX_CLAIMS and not work.lease.db.was_unwritable:
        cause = f"{MAX_CLAIMS} processes in a row took this run and died in {snapshot.visit.phase!r}. Find out why."
        return failed(snapshot, cause, None)
    return None


async def rescue(turn: Turn, phase: Phase | None, misfit: str) -> Outcome:
    """Do all that can be done for a run that no longer fits the code: settle its write, so that its key is free."""
    snapshot, operations = turn.work.snapshot, turn.step.operations
    if not snapshot.in_flight:
        # It stays due, so that it goes on by itself under code that it fits.
        return replace(failed(snapshot, misfit, None), due_at=turn.step.now)
    if phase is not None and phase.traits.write:
        return await phase.run(turn.step)
    is_open = operations.current.status in ("unknown", "pending")
    if not operations.may_skip_record() or (is_open and not operations.take_resolution()):
        return failed(snapshot, misfit, Backoff("unknown", 5, 3_600))
    if operations.current.status == "done":
        operations.note_unrecorded()
    operations.update(settled=True)
    return _cancel(turn)  # its effect is gone, so there is no edge to follow


def _cancel(turn: Turn) -> Stop:
    work = turn.work
    work.drop_old_reply()
    for cancel in work.waiting(events.Cancel)[:1]:
        work.take(cancel)
    turn.step.guards.clear()
    done = [in_words(operation) for operation in work.snapshot.operations if operation.status == "done"]
    already = f" This had already been done: {'; '.join(done)}." if done else ""
    return Stop(Status.CANCELLED, reply=f"This run was cancelled.{already}")


def _go_back(turn: Turn, waiting: Input[events.Back]) -> bool:
    """False if the run or the code has changed since the request was let in, so that it no longer may."""
    work, back = turn.work, waiting.entry
    if work.misfit or objection(turn.blueprint, work.row, back.phase, back.step, work.is_from_operator(back)):
        return False
    try:
        work.state.replace(back.state)
    except ValueError:
        return False
    work.take(waiting)
    turn.step.operations.drop_unsent()
    turn.step.guards.clear()
    Position(work).forget_after(back.step)
    turn.enter(back.phase, "back")
    if turn.blueprint.phases[back.phase].traits.talks:  # left to itself, it would only answer the last message again
        work.announce("We are back at an earlier step. What would you like to do?")
    return True
