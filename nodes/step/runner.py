"""One step of any phase: run it inside its limits, act on its outcome, and stage the commit."""

import asyncio

from phasegate.checkpoints.database import Disconnected
from phasegate.checkpoints.lease import LeaseLost
from phasegate.core import events
from phasegate.core.run import Status
from phasegate.gating.limits import out_of_time, require_step
from phasegate.nodes import interrupts
from phasegate.nodes.contract import Move, Outcome, Phase, Stop
from phasegate.nodes.step import failures, outputs, overrides, staff
from phasegate.nodes.step.staging import stage
from phasegate.nodes.step.turn import Turn
from phasegate.nodes.writes import corrections


async def take_step(turn: Turn) -> bool:
    """Run the current phase once, and stage its commit. True if the turn goes on."""
    await turn.work.catch_up()
    phase = turn.blueprint.phases.get(turn.work.snapshot.visit.phase)
    try:
        outcome = await _act(turn, phase)
    except (LeaseLost, Disconnected):
        raise
    except Exception as error:
        turn.work.rewind()
        outcome = failures.interrupted(turn, phase, error)
        await outputs.try_to_update(turn)
    if isinstance(outcome, Stop):  # a batch reads inputs as it goes, and a stop would leave them in the queue
        staff.attend(turn, phase)
    stage(turn, outcome if isinstance(outcome, Stop) else None)
    if turn.step.deltas is not None:
        await turn.step.deltas.discard_unless_among(reply.text for reply in turn.work.recorded(events.Reply))
    return not isinstance(outcome, Stop)


async def _act(turn: Turn, phase: Phase | None) -> Outcome:
    work, step = turn.work, turn.step
    for resumed in work.waiting(events.Resumed):
        work.take(resumed)
        work.save()
    for decision in work.waiting(events.Decision):
        step.guards.take_decision(decision)
        work.save()
    staff.attend(turn, phase)
    if (as_before := await corrections.apply(step)) is not None:
        return as_before
    outcome = await overrides.overruled(turn)
    if outcome is None and work.misfit is not None:
        outcome = await overrides.rescue(turn, phase, work.misfit)
    elif outcome is None:
        assert phase is not None
        with interrupts.noticing():
            outcome = await _within_limits(turn, phase)
    if isinstance(outcome, Move):
        assert phase is not None
        _follow(turn, phase, outcome)
        return outcome
    work.state.settle()
    if isinstance(outcome, Stop):
        is_over = outcome.status is Status.CANCELLED or work.snapshot.closed is not None
        await (outputs.try_to_update if is_over or work.snapshot.in_flight else outputs.update)(turn)
    return outcome


async def _within_limits(turn: Turn, phase: Phase) -> Outcome:
    step, snapshot, traits = turn.step, turn.work.snapshot, phase.traits
    if traits.metered and not snapshot.in_flight:
        require_step(step.limits, snapshot.spent, step.seconds_left)
    if traits.write and not snapshot.in_flight:  # a webhook may come looking for the run before it stops
        await outputs.update_index(turn)
    if traits.provider:  # cutting a write short would only make its outcome unknown
        return await phase.run(step)
    try:
        async with asyncio.timeout(step.seconds_left if traits.metered else outputs.with_grace(turn)) as clock:
            outcome = await phase.run(step)
        interrupts.require_none()  # a tool's failure is otherwise only told to the model
        return outcome
    except TimeoutError:
        if clock.expired():
            raise out_of_time(step.limits) from None
        raise


def _follow(turn: Turn, phase: Phase, move: Move) -> None:
    """Apply an edge to the guards that the run has passed, and enter the phase that it leads to."""
    blueprint, work, guards, edge = turn.blueprint, turn.work, turn.step.guards, move.edge
    work.state.settle(verify=blueprint.guarded_by(phase.name).keys() if edge.passes else ())
    turn.step.operations.drop_unsent()
    guards.keep(lambda each: edge.keeps(each.field, each.effect))
    if edge.passes:
        guards.grant(phase.name, blueprint.guarded_by(phase.name), skipped=move.skipped)
    if edge.completes and any(phase.name in write.after for write in blueprint.writes):
        guards.complete(phase.name)
    for request in (each for each in work.snapshot.requests if each.in_force):
        field, approval = request.field, request.approval
        # Nobody should be asked to decide on a request that the run has walked away from.
        is_left = approval.status == "open" and not blueprint.leads_back(edge.target, approval.phase, field)
        if is_left or not edge.keeps(field) or request.fingerprint != work.state.fingerprint(field):
            guards.withdraw(request)
    turn.enter(edge.target, edge.label)
