"""Bringing a settled operation into line with what reconciling found at the provider."""

import asyncio
import random
from contextlib import suppress
from datetime import datetime
from time import monotonic

from phasegate.checkpoints.database import Disconnected
from phasegate.checkpoints.lease import KeyHeld, LeaseLost
from phasegate.checkpoints.work.standing import Standing
from phasegate.core import events
from phasegate.core.run import FINISHED, Status
from phasegate.core.text import explain
from phasegate.nodes.contract import Stop
from phasegate.nodes.step_context import StepContext
from phasegate.nodes.writes.protocol import Protocol
from phasegate.nodes.writes.sending import KEY_WAIT_SECONDS


async def apply(step: StepContext) -> Stop | None:
    """Take the queued corrections. If nothing else has arrived, the run then stops just as it had before."""
    work, last = step.work, None
    for last in work.waiting(events.Correction):
        correction = last.entry
        try:
            await _apply(step, correction)
        except (LeaseLost, Disconnected):
            raise
        except Exception as error:
            work.rewind()
            step.operations.hold(correction.operation, None)
            work.alert(
                f"The provider says that {correction.operation} is {correction.status}, but the run could not be "
                f"corrected. {explain(error)} Reconcile again once that is put right."
            )
        work.take(last)
        await work.commit(brief=True)
    if last is None or work.entered_as is Status.RUNNING or work.row.inputs > last.number:
        return None
    if work.entered_as in FINISHED and work.waiting(events.Entry):  # only its end knows whether that reopens it
        return None
    report = work.snapshot.stop.model_dump() if work.snapshot.stop else {}
    due_at = None if last.entry.due_at is None else datetime.fromisoformat(last.entry.due_at)
    return Stop(work.entered_as, due_at, waits_for=last.entry.waits_for, **report)


async def _apply(step: StepContext, correction: events.Correction) -> None:
    operations, operation = step.operations, step.operations[correction.operation]
    if not operation.settled or operation.status != correction.was:
        return
    write = Protocol(step.providers[operation.phase], step, operation.id)
    step.work.needs_format_2 = True  # the first release could neither finish the correction nor read its result
    await _take_key(write)
    changes = {"status": correction.status, "reason": correction.reason}
    if correction.status == "done":
        operations.reserve(await write.demands(is_made=True))
        operations.correct(operation.id, **changes, reference=correction.reference)
        if operation.undoes is not None:
            write.take_effect()
        elif write.provider.undo is None:
            Standing(step.work).make_final_up_to(operation.id)
    else:
        operations.correct(operation.id, **changes)
        if operation.undoes is not None:
            operations.correct(operation.undoes, status="done", reason="Its undo failed at the provider.")
    option = "record" if correction.status == "done" else "reverse"
    by_hand = ""
    if getattr(write.provider, option) is not None:
        try:
            await write.call(option, write.operation.model_copy(deep=True))
        except NotImplementedError as error:
            if option == "record":
                raise
            by_hand = f" {explain(error)} Correct your own records by hand."
        step.work.state.settle()
    elif option == "reverse" and write.provider.record is not None:
        by_hand = " Its `record` has no `reverse`, so correct your own records by hand."
    stands = f" So {operation.undoes} stands again." if operation.undoes and correction.status != "done" else ""
    step.work.alert(
        f"The write {operation.id} of {operation.phase!r} was {operation.status}, and the provider now shows it as "
        f"{'made' if correction.status == 'done' else 'failed'}.{stands}{by_hand}"
    )


async def _take_key(write: Protocol) -> None:
    key, give_up = await write.key(), monotonic() + KEY_WAIT_SECONDS
    while monotonic() < give_up:
        write.step.operations.hold(write.id, key)
        with suppress(KeyHeld):
            await write.step.work.commit(brief=True)
            return
        await asyncio.sleep(random.uniform(0.1, 0.3))
    raise TimeoutError("Another write holds its key.")
