"""One step of any phase: inputs that overrule it, its limits, its failures, and the change that it commits."""

import asyncio
import logging
from dataclasses import replace
from datetime import datetime

from phasegate.checkpoints import notices
from phasegate.checkpoints.database import Disconnected
from phasegate.checkpoints.lease import LeaseLost
from phasegate.checkpoints.snapshot import Effort, Stop, Visit
from phasegate.core.errors import WorkflowError
from phasegate.core.jsontext import dumps, jsonable
from phasegate.core.run import FINISHED, Status
from phasegate.core.text import explain
from phasegate.gating.limits import LimitReached, out_of_time, require_step
from phasegate.nodes import passes
from phasegate.nodes.approval import take_decision
from phasegate.nodes.blueprint import MAX_STATE_CHARS
from phasegate.nodes.calling import call
from phasegate.nodes.effect import Effect, unknown_outcome
from phasegate.nodes.model.failures import ModelUnavailable
from phasegate.nodes.model.phase import Model
from phasegate.nodes.operation import drop_unsent
from phasegate.nodes.phase import Go, Outcome, Park, Phase, Stay
from phasegate.nodes.retry import next_look
from phasegate.nodes.tracebacks import where
from phasegate.nodes.turn import Turn

MAX_CLAIMS = 3
MAX_ERROR_RETRIES = 8
GRACE_SECONDS = 5  # for the reply and output of a turn that has used all its time

log = logging.getLogger("phasegate")


async def take_step(turn: Turn) -> bool:
    """Run the current phase once, and stage its commit. True if the turn goes on."""
    await turn.catch_up()
    phase = turn.blueprint.phases[turn.snapshot.visit.phase]
    for decision in turn.waiting("decision"):
        take_decision(turn, decision)
        turn.save()
    try:
        outcome = _overruled(turn) or await _within_limits(turn, phase)
        turn.settle_state()
        if isinstance(outcome, Go):
            drop_unsent(turn)
            passes.carry(turn, phase, outcome)
            enter(turn, turn.blueprint.phases[outcome.edge.target], outcome.edge.label)
        elif isinstance(outcome, Park):
            await _update_output(turn)
    except (LeaseLost, Disconnected):
        raise
    except Exception as error:
        turn.rewind()
        outcome = _interrupted(turn, phase, error)
        await _try_to_update_output(turn)
    _stage(turn, outcome)
    return not isinstance(outcome, Park)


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
        if turn.waiting("back"):
            return _go_back(turn)
    if turn.lease.row.claims > MAX_CLAIMS:
        cause = f"{MAX_CLAIMS} processes in a row took this run and died in {snapshot.visit.phase!r}. Find out why."
        return _failed(turn, cause, None)
    return None


def _cancel(turn: Turn) -> Park:
    turn.drop_old_reply()
    turn.take(turn.waiting("cancel")[0])
    passes.clear(turn)
    done = [operation.description for operation in turn.snapshot.operations if operation.status == "done"]
    already = f" This had already been done: {'; '.join(done)}." if done else ""
    return Park(Status.CANCELLED, stop=Stop(reply=f"This run was cancelled.{already}"))


def _go_back(turn: Turn) -> Stay:
    """The Engine has checked that the run may, and found the state that it had there."""
    snapshot, back = turn.snapshot, turn.waiting("back")[0]
    phase, step = turn.blueprint.phases[back.data["phase"]], back.data["step"]
    turn.take(back)
    drop_unsent(turn)
    passes.clear(turn)
    turn.state = turn.blueprint.load_state(back.data["state"])
    snapshot.entered = {name: entry for name, entry in snapshot.entered.items() if entry <= step}
    snapshot.completed = {name: passed for name, passed in snapshot.completed.items() if passed <= step}
    snapshot.said, snapshot.notes = [], []
    enter(turn, phase, "back")
    if isinstance(phase, Model) and phase.talks:  # left to itself, it would only answer the last message again
        turn.say("We are back at an earlier step. What would you like to do?")
        snapshot.visit.asked = turn.seq
    return Stay()


def _interrupted(turn: Turn, phase: Phase, error: Exception) -> Park:
    if isinstance(error, LimitReached):
        talks = isinstance(phase, Model) and phase.talks
        return Park(Status.LIMIT_REACHED, listens=talks, stop=Stop(reply=str(error), limit=error.limit))
    cause = explain(error) + where(error)
    # An exception's words may quote a customer, so they go to the run, which can be erased, and not to the log.
    run_id, kind = turn.lease.row.id, type(error).__name__ + where(error)
    log.error("Run %s failed in %s with %s. Its `error` says more.", run_id, phase.name, kind, extra={"run_id": run_id})
    if turn.snapshot.visit.retries >= MAX_ERROR_RETRIES and not turn.snapshot.in_flight:
        return _failed(turn, cause, None)
    asked_for = error.retry_after if isinstance(error, ModelUnavailable) else 0
    return _failed(turn, cause, next_look(turn, first=max(5, asked_for), longest=900))


def _failed(turn: Turn, cause: str, due_at: datetime | None) -> Park:
    operation = turn.snapshot.unsettled
    if operation is not None and operation.status in ("unknown", "pending"):
        return Park(Status.OUTCOME_UNKNOWN, due_at, stop=unknown_outcome(operation.description, cause))
    made = f" This was done: {operation.description}." if operation and operation.status == "done" else ""
    reply = f"Something went wrong before I could finish.{made} Nothing is lost, and this run can be resumed."
    return Park(Status.ERROR, due_at, stop=Stop(reply=reply, error=cause))


async def _update_output(turn: Turn) -> None:
    if turn.blueprint.output is not None:
        async with asyncio.timeout(_with_grace(turn)):
            output = jsonable(await call(turn, turn.blueprint.output, copy=True))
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
    if park is None:
        snapshot.status, snapshot.stop = Status.RUNNING, None
    else:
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
    is_news = park.status is not turn.entered_as
    drop_unsent(turn)
    _drop_dead_inputs(turn, park)
    if park.stop is not None and is_news:
        turn.drop_old_reply()
    if turn.has_worked or is_news or park.stop != snapshot.stop:
        stop = park.stop.model_dump() if park.stop else {}
        turn.record("stopped", status=park.status.value, phase=snapshot.visit.phase, **stop)
    snapshot.status, snapshot.stop = park.status, park.stop
    stuck = park.status is Status.ERROR and (park.due_at is None or (is_news and snapshot.in_flight))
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
