"""What replaces a phase's own step: a cancel, a `back`, undoing, or the rescue of a run that no longer fits."""

from dataclasses import replace

from phasegate.checkpoints.inputs import Input
from phasegate.checkpoints.snapshot import Undoing
from phasegate.checkpoints.work.family import Family
from phasegate.checkpoints.work.position import Position
from phasegate.checkpoints.work.retry import Backoff
from phasegate.checkpoints.work.standing import Standing
from phasegate.core import events
from phasegate.core.run import FINISHED, Status
from phasegate.nodes.contract import Outcome, Phase, Stay, Stop
from phasegate.nodes.going_back import objection
from phasegate.nodes.step.failures import failed
from phasegate.nodes.step.turn import Turn
from phasegate.nodes.writes import undoing
from phasegate.nodes.writes.sending import awaiting_children

MAX_CLAIMS = 3


async def overruled(turn: Turn) -> Outcome | None:
    work, snapshot = turn.work, turn.work.snapshot
    if snapshot.status is Status.CANCELLED:
        return Stop(Status.CANCELLED, reply=snapshot.stop.reply if snapshot.stop else None)
    if snapshot.closed is not None:
        return Stop(Status.HANDED_OFF, reply=snapshot.closed or None)
    if not snapshot.in_flight and snapshot.undoing is None:
        if work.waiting(events.Cancel) and snapshot.status not in FINISHED:
            return await _cancel(turn)
        for back in work.waiting(events.Back):
            if _go_back(turn, back):
                return Stay()
            work.discard(back, "The run could no longer go back when that request's turn came.")
            work.save()
    # While the database refuses writes, a process cannot hand a run back either, so it only looks as if it died.
    if work.row.claims > MAX_CLAIMS and not work.lease.db.was_unwritable:
        cause = f"{MAX_CLAIMS} processes in a row took this run and died in {snapshot.visit.phase!r}. Find out why."
        return failed(snapshot, cause, None)
    return None if snapshot.undoing is None else await _undo(turn, snapshot.undoing)


async def rescue(turn: Turn, phase: Phase | None, misfit: str) -> Outcome:
    """Do what can be done for a run that no longer fits the code: settle its writes, so that their keys are free."""
    work, snapshot = turn.work, turn.work.snapshot
    if not snapshot.in_flight:
        return _left_for_other_code(turn, misfit)
    provider = phase and phase.traits.provider
    if phase and provider and (provider.items is None) == (snapshot.visit.batch is None):
        outcome = await phase.run(turn.step)
        return _left_for_other_code(turn, misfit) if outcome == Stay() and work.snapshot.in_flight else outcome
    # Its effect is gone, so there is no edge to follow.
    return await _cancel(turn) if _settle_on_trust(turn) else failed(snapshot, misfit, Backoff("unknown", 5, 3_600))


def _left_for_other_code(turn: Turn, misfit: str) -> Stop:
    """It stays due, so that it goes on by itself under code that it fits."""
    return replace(failed(turn.work.snapshot, misfit, None), due_at=turn.step.now)


def _settle_on_trust(turn: Turn) -> bool:
    """Settle writes whose code is gone, on an operator's word. False if any is left."""
    operations = turn.step.operations
    if not operations.may_skip_record():
        return False
    operations.drop_unsent()
    for each in turn.work.snapshot.unsettled:
        if each.status not in ("unknown", "pending") or operations.take_resolution(each.id):
            if operations[each.id].status == "done":
                operations.note_unrecorded(each.id)
                if each.undoes is not None:
                    operations.update(each.undoes, status="undone")
            operations.update(each.id, settled=True)
    return not turn.work.snapshot.unsettled


async def _undo(turn: Turn, under_way: Undoing) -> Outcome:
    work, step = turn.work, turn.step
    if all(each.phase in step.providers for each in work.snapshot.unsettled):
        if (stop := await undoing.go_on(step, under_way)) is not None:
            return stop
    else:
        _settle_on_trust(turn)
    if work.snapshot.in_flight:
        return _left_for_other_code(turn, work.misfit or "Its undos could not be sent.")
    return undoing.finish(step, under_way) or (_cancelled(turn, has_undone=True) if under_way.cancels else Stay())


async def _cancel(turn: Turn) -> Outcome:
    work, step, standing = turn.work, turn.step, Standing(turn.work)
    orders = work.waiting(events.Cancel)
    order = next((each for each in orders if work.is_from_operator(each.entry)), orders[0] if orders else None)
    if work.snapshot.awaits_children and order is not None:
        family = Family(work)
        children = await family.read()
        if not all(child.status in FINISHED for child in children):
            family.cancel(order.entry)
            return replace(awaiting_children(), reply="This is being cancelled, once its parts have all stopped.")
        if family.finish(children):
            standing.make_final()
    work.drop_old_reply()
    if order is not None:
        work.take(order)
    step.guards.clear()
    originals = work.snapshot.undoable
    if order is None or not work.is_from_operator(order.entry):  # a caller cannot take back what is complete
        unfinished = {each.id for name in work.snapshot.unfinished for each in standing.of(name)}
        originals = [each for each in originals if each.id in unfinished]
    if not originals:
        return _cancelled(turn, has_undone=False)
    if work.misfit is None:
        return undoing.begin(step, originals, cancels=True)
    alert = f"It was cancelled, but its writes could not be undone. {work.misfit}"
    return undoing.hand_off(step, "I could not undo everything", alert)


def _cancelled(turn: Turn, *, has_undone: bool) -> Stop:
    standing = Standing(turn.work)
    standing.make_final()
    already = f" This had already been done: {done}." if (done := standing.in_words()) else ""
    undone = " What it had done was undone." if has_undone and not already else ""
    return Stop(Status.CANCELLED, reply=f"This run was cancelled.{already}{undone}")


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
