"""What every phase that writes must do about its guards: hold their passes, and write once under a cover."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from phasegate.checkpoints.work.standing import Standing
from phasegate.core import events
from phasegate.core.errors import WorkflowError
from phasegate.core.paths import shortest_paths
from phasegate.nodes.contract import Edge, Move, Outcome, Phase, Phases, Write
from phasegate.nodes.description import SECOND_LOOK
from phasegate.nodes.step_context import StepContext
from phasegate.nodes.writes import undoing


def linked(write: Write, phases: Phases, then: str) -> Write:
    """Find the effects that share a cover with this one, and those of them that can still come after it."""
    covers = {name: phase.covers for name, phase in phases.items() if phase.covers}
    together = shortest_paths(write.phase, lambda name: [e for each in covers.values() if name in each for e in each])
    if not any(write.phase in each for each in covers.values()):
        return write
    guards = {name for name, each in covers.items() if write.phase in each}

    def onward(name: str) -> list[str]:
        edges = phases[name].edges if name in phases and name not in guards else ()
        return [edge.target for edge in edges if not edge.clears and (edge.spends is None or edge.spender)]

    ahead = shortest_paths(then, onward).keys() & together.keys() - {write.phase}
    return replace(write, cover=[*together], ahead=[*ahead])


def has_written(step: StepContext, write: Write) -> bool:
    """Whether the phase has written all of this very payload, for a cover that is not finished."""
    record = Standing(step.work).unfinished([write.phase]).get(write.phase) if write.cover else None
    return record is not None and not record.is_partial and record.fingerprint == step.work.state.fingerprint(write.of)


def require_passes(step: StepContext, write: Write) -> None:
    step.work.state.payload(write.of)
    if has_written(step, write):  # it will send nothing
        return
    missing = [guard for guard in write.guards if step.guards.held(guard, write.of, write.phase) is None]
    if missing := missing or [name for name in write.after if name not in step.work.snapshot.completed]:
        raise WorkflowError(
            f"Nothing was written: {missing[0]!r} has not passed the state.{write.of} that reached {write.phase!r}. "
            "If code changed it after its guards, route that code through them again. "
            "Move this run with `back` or `cancel`."
        )


async def second_look(
    step: StepContext, write: Write, skippable: Sequence[Phase], timeout: float | None = None
) -> Move | None:
    """Go back to a guard that was skipped on facts which may have changed since."""
    for guard in skippable:
        if (given := step.guards.held(guard.name, write.of, write.phase)) and given.skipped:
            async with asyncio.timeout(timeout):
                if await guard.is_needed(step):
                    return Move(Edge(guard.name, SECOND_LOOK))
    require_passes(step, write)  # again, because `needed` is free to change the state
    return None


def clear_the_way(step: StepContext, write: Write) -> Outcome | None:
    """Deal with writes that the cover made for a payload which has changed since. None if there are none."""
    standing, state = Standing(step.work), step.work.state
    # A write is stale once its effect holds a pass for another payload. The items of a partly paid batch never are:
    # correcting the rest is what the batch came back for.
    passed = {each.effect for each in step.work.snapshot.passes}
    whole = {name: r for name, r in standing.unfinished(write.cover).items() if name in passed and not r.is_partial}
    stale = {name: r for name, r in whole.items() if r.fingerprint != state.fingerprint(r.field)}
    standing.forget([name for name, record in stale.items() if record.has_ended])
    if all(record.has_ended for record in stale.values()):
        return None
    records = standing.unfinished(write.cover)
    ids = {each.id for name in records for each in standing.of(name)}
    originals = [each for each in step.work.snapshot.undoable if each.id in ids]
    if len(originals) == len(ids) and not any(record.children for record in records.values()):
        return undoing.begin(step, originals)
    alert = f"state.{write.of} changed after part of its cover was written, and those writes cannot be undone."
    return undoing.hand_off(step, "The request changed after part of it was done", alert)


def complete(step: StepContext, write: Write) -> None:
    """The phase has written all of its payload. If no more of its cover can follow, the cover is finished."""
    standing = Standing(step.work)
    written = {name for name, each in standing.unfinished(write.cover).items() if not each.is_partial}
    # A cancel that came while the last write was open found the cover unfinished, and so it undoes it.
    if written.issuperset(write.ahead) and not step.work.waiting(events.Cancel):
        standing.forget([write.phase, *written])
    else:
        standing.remember(write.phase, write.of, None)
