"""One step of any phase: inputs that overrule it, its limits, its failures, and the change that it commits."""

import asyncio
import logging
from dataclasses import replace

from phasegate.checkpoints import notices
from phasegate.checkpoints.database import Disconnected
from phasegate.checkpoints.inputs import Input
from phasegate.checkpoints.lease import LeaseLost
from phasegate.checkpoints.snapshot import Effort, Stop, Visit
from phasegate.core.descriptions import in_words
from phasegate.core.errors import WorkflowError
from phasegate.core.jsontext import dumps, jsonable
from phasegate.core.run import FINISHED, Status
from phasegate.core.text import explain
from phasegate.gating.limits import LimitReached, out_of_time, require_step
from phasegate.nodes import passes
from phasegate.nodes.approval import take_decision
from phasegate.nodes.calling import call
from phasegate.nodes.effect import Effect, unknown_outcome
from phasegate.nodes.going_back import objection
from phasegate.nodes.model.failures import ModelLate, ModelUnavailable
from phasegate.nodes.model.phase import Model
from phasegate.nodes.operation import amend, drop_unsent, note_unrecorded, operator_insists, take_resolution
from phasegate.nodes.phase import Go, Outcome, Park, Phase, Stay
from phasegate.nodes.retry import Backoff, schedule
from phasegate.nodes.state_codec import MAX_STATE_CHARS
from phasegate.nodes.tracebacks import where
from phasegate.nodes.turn import Turn

MAX_CLAIMS = 3
MAX_ERROR_RETRIES = 8
GRACE_SECONDS = 5  # for the reply and output of a turn that has used all its time

log = logging.getLogger("phasegate")


async def take_step(turn: Turn) -> bool:
    """Run the current phase once, and stage its commit. True if the turn goes on."""
    await turn.catch_up()
    phase = turn.blueprint.phases.get(turn.snapshot.visit.phase)
    try:
        outcome = await _act(turn, phase)
    except (LeaseLost, Disconnected):
        raise
    except Exception as error:
        turn.rewind()
        outcome = _interrupted(turn, phase, error)
        await _try_to_update_output(turn)
    _stage(turn, outcome)
    return not isinstance(outcome, Park)


async def _act(turn: Turn, phase: Phase | None) -> Outcome:
    for decision in turn.waiting("decision"):
        take_decision(turn, decision)
        turn.save()
    outcome = _overruled(turn)
    if outcome is None and turn.misfit is not None:
        outcome = await _rescue(turn, phase)
    elif outcome is None:
        assert phase is not None
        outcome = await _within_limits(turn, phase)
    if isinstance(outcome, Go):
        assert phase is not None
        turn.state.settle(verify=turn.blueprint.guarded_by(phase.name) if outcome.edge.passes else ())
        drop_unsent(turn)
        passes.carry(turn, phase, outcome)
        enter(turn, turn.blueprint.phases[outcome.edge.target], outcome.edge.label)
        return outcome
    turn.state.settle()
    if isinstance(outcome, Park):
        await (_try_to_update_output if outcome.status is Status.CANCELLED else _update_output)(turn)
    return outcome


async def _rescue(turn: Turn, phase: Phase | None) -> Outcome:
    """All that can be done for a run that no longer fits the code: settle its write, so that its key is free."""
    operation = turn.snapshot.unsettled
    if operation is None or not turn.snapshot.in_flight:
        # It stays due, so that it goes on by itself under code that it fits.
        return replace(_failed(turn, turn.misfit or "", None), due_at=turn.lease.now)
    if isinstance(phase, Effect):
        return await phase.step(turn)
    if not operator_insists(turn) or (operation.status in ("unknown", "pending") and not take_resolution(turn)):
        return _failed(turn, turn.misfit or "", Backoff("unknown", 5, 3_600))
    if turn.snapshot.operations[-1].status == "done":
        note_unrecorded(turn)
    amend(turn, settled=True)
    return _cancel(turn)  # its effect is gone, so there is no edge to follow


def enter(turn: Turn, phase: Phase, edge: str) -> None:
    snapshot = turn.snapshot
    turn.drop_old_reply()
    progress = turn.blueprint.progress(phase)
    moved = {"from": snapshot.visit.phase, "to": phase.name, "edge": edge or None}
    turn.record("moved", **moved, progress=progress and progress.model_dump())
    snapshot.visit, snapshot.effort = Visit(phase=phase.name, kind=phase.kind, since=snapshot.step + 1), Effort()
    snapshot.entered[phase.name] = snapshot.step + 1
    snapshot.progress = progress or snapshot.progress


async def _within_limits(turn: Turn, phase: Phase) -> Outcome:
    limits = turn.blueprint.limits
    if phase.metered and not turn.snapshot.in_flight:
        require_step(limits, turn.snapshot.spent, turn.seconds_left)
    if isinstance(phase, Effect):  # cutting a write short would only make its outcome unknown
        return await phase.step(turn)
    try:
        async with asyncio.timeout(turn.seconds_left if phase.metered else _with_grace(turn)) as clock:
            return await phase.step(turn)
    except TimeoutError:
        if clock.expired():
            raise out_of_time(limits) from None
        raise


def _overruled(turn: Turn) -> Outcome | None:
    """What happens in place of the phase's own step, if anything does."""
    snapshot = turn.snapshot
    if snapshot.status is Status.CANCELLED:
        return Park(Status.CANCELLED, stop=snapshot.stop)
    if not snapshot.in_flight:
        if turn.waiting("cancel") and snapshot.status not in FINISHED:
            return _cancel(turn)
        for back in turn.waiting("back"):
            if _go_back(turn, back):
                return Stay()
            turn.discard(back, "The run could no longer go back when that request's turn came.")
            turn.save()
    # While the database refuses writes, a process cannot hand a run back either, so it only looks as if it died.
    if turn.lease.row.claims > MAX_CLAIMS and not turn.lease.db.was_unwritable:
        cause = f"{MAX_CLAIMS} processes in a row took this run and died in {snapshot.visit.phase!r}. Find out why."
        return _failed(turn, cause, None)
    return None


def _cancel(turn: Turn) -> Park:
    turn.drop_old_reply()
    for cancel in turn.waiting("cancel")[:1]:
        turn.take(cancel)
    passes.clear(turn)
    done = [in_words(operation) for operation in turn.snapshot.operations if operation.status == "done"]
    already = f" This had already been done: {'; '.join(done)}." if done else ""
    return Park(Status.CANCELLED, stop=Stop(reply=f"This run was cancelled.{already}"))


def _go_back(turn: Turn, back: Input) -> bool:
    """False if the run or the code has changed since the request was let in, so that it no longer may."""
    snapshot, name, step = turn.snapshot, back.data["phase"], back.data["step"]
    by_operator = turn.is_from_operator(back)
    if turn.misfit or objection(turn.blueprint, snapshot, turn.lease.row.id, name, step, by_operator=by_operator):
        return False
    try:
        turn.state.replace(back.data["state"])
    except ValueError:
        return False
    phase = turn.blueprint.phases[name]
    turn.take(back)
    drop_unsent(turn)
    passes.clear(turn)
    snapshot.entered = {name: entry for name, entry in snapshot.entered.items() if entry <= step}
    snapshot.completed = {name: passed for name, passed in snapshot.completed.items() if passed <= step}
    snapshot.said, snapshot.notes = [], []
    enter(turn, phase, "back")
    if isinstance(phase, Model) and phase.talks:  # left to itself, it would only answer the last message again
        turn.say("We are back at an earlier step. What would you like to do?")
        snapshot.visit.asked = turn.seq
    return True


def _interrupted(turn: Turn, phase: Phase | None, error: Exception) -> Park:
    if isinstance(error, LimitReached) and error.limit == "seconds" and turn.unattended and _model_hung(turn):
        error = ModelLate()
    if isinstance(error, LimitReached):
        talks = isinstance(phase, Model) and phase.talks
        return Park(Status.LIMIT_REACHED, listens=talks, stop=Stop(reply=str(error), limit=error.limit))
    cause = explain(error) + where(error)
    # An exception's words may quote a customer, so they go to the run, which can be erased, and not to the log.
    run_id, name, kind = turn.lease.row.id, turn.snapshot.visit.phase, type(error).__name__ + where(error)
    log.error("Run %s failed in %s with %s. Its `error` says more.", run_id, name, kind, extra={"run_id": run_id})
    tries = None if turn.snapshot.in_flight else MAX_ERROR_RETRIES
    asked_for = error.retry_after if isinstance(error, ModelUnavailable) else 0
    return _failed(turn, cause, Backoff("error", 5, 900, tries, asked_for))


def _model_hung(turn: Turn) -> bool:
    """Whether the turn's time went on a request that was never answered, as opposed to a lot of work."""
    unanswered = sum(event.data["ms"] for event in turn.events if event.kind == "model" and "error" in event.data)
    return bool(unanswered / 1000 >= turn.blueprint.limits.seconds / 4)


def _failed(turn: Turn, cause: str, retry: Backoff | None) -> Park:
    operation = turn.snapshot.unsettled
    if operation is not None and operation.status in ("unknown", "pending"):
        return Park(Status.OUTCOME_UNKNOWN, stop=unknown_outcome(operation, cause), retry=retry)
    made = f" This was done: {in_words(operation)}." if operation and operation.status == "done" else ""
    reply = f"Something went wrong before I could finish.{made} Nothing is lost, and this run can be resumed."
    return Park(Status.ERROR, stop=Stop(reply=reply, error=cause), retry=retry)


async def _update_output(turn: Turn) -> None:
    if turn.blueprint.output is not None and turn.misfit is None:
        async with asyncio.timeout(_with_grace(turn)):
            output = jsonable(await call(turn, turn.blueprint.output, copy=True, may_yield=True))
        if len(dumps(output)) > MAX_STATE_CHARS:
            raise WorkflowError(f"The workflow's output is over {MAX_STATE_CHARS:,} characters of JSON. Return less.")
        turn.snapshot.output = output


async def _try_to_update_output(turn: Turn) -> None:
    """A stop keeps its partial output, but the failure that it reports is the first one."""
    try:
        await _update_output(turn)
    except Exception as error:
        log.warning("Run %s kept its earlier output after %s.", turn.lease.row.id, type(error).__name__)


def _with_grace(turn: Turn) -> float:
    return max(turn.seconds_left, GRACE_SECONDS)


def _stage(turn: Turn, outcome: Outcome) -> None:
    snapshot = turn.snapshot
    park = outcome if isinstance(outcome, Park) else None
    retry_at = schedule(snapshot.visit, park.retry if park else None, turn.lease.now, turn.lease.row.inputs)
    if park is None:
        snapshot.status, snapshot.stop = Status.RUNNING, None
    else:
        park = replace(park, due_at=retry_at or park.due_at)
        _stop(turn, park)
    if turn.has_worked:
        snapshot.step += 1
    snapshot.spent.steps += 1
    if park is None or (park.listens and turn.waiting("message")):
        turn.staged = turn.change(ends_step=True)
    else:
        turn.staged = turn.change(ends_step=True, park=park.status, due_at=park.due_at)


def _stop(turn: Turn, park: Park) -> None:
    snapshot, row = turn.snapshot, turn.lease.row
    asks_anew = any(event.kind == "approval" and event.data["status"] == "open" for event in turn.events)
    is_news = park.status is not turn.entered_as or asks_anew
    drop_unsent(turn)
    _drop_dead_inputs(turn, park)
    if park.stop is not None and is_news:
        turn.drop_old_reply()
    if turn.has_worked or is_news or park.stop != snapshot.stop:
        stop = park.stop.model_dump() if park.stop else {}
        turn.record("stopped", status=park.status.value, phase=snapshot.visit.phase, **stop)
    snapshot.status, snapshot.stop = park.status, park.stop
    stuck = park.status is Status.ERROR and (park.due_at is None or (is_news and snapshot.in_flight))
    if park.status is Status.LIMIT_REACHED and turn.unattended:
        stuck = True  # nobody was there to see it stop
        log.warning("Run %s reached a limit in the background, and waits for `resume`.", row.id)
    if turn.services.notifies and (stuck or (is_news and park.status in notices.STATUSES)):
        parked = replace(row, status=park.status, phase=snapshot.visit.phase, holder=None, due_at=park.due_at)
        parked.snapshot = snapshot
        turn.notice = ((row.thread, turn.seq), parked.view())
        turn.writes.append(notices.add(turn.lease.db, *turn.notice))


def _drop_dead_inputs(turn: Turn, park: Park) -> None:
    closed = park.status in FINISHED and not park.listens
    for waiting in turn.queue[:]:
        overtaken = waiting.kind == "resolve" and not turn.snapshot.in_flight
        if closed or overtaken or (waiting.kind == "cancel" and park.status in FINISHED):
            turn.discard(waiting)
