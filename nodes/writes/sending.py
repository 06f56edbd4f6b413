"""What a single write, a batch and an undo all do: send, find out what happened, and say why the run must stop."""

import asyncio
import random
from collections.abc import AsyncIterator, Coroutine, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from time import monotonic
from typing import Any, TypeVar

from phasegate.checkpoints import operations as table
from phasegate.checkpoints.caps import CapReached
from phasegate.checkpoints.pauses import Paused
from phasegate.checkpoints.waking import CHILDREN
from phasegate.checkpoints.work.position import Position
from phasegate.checkpoints.work.retry import Backoff
from phasegate.core import events
from phasegate.core.descriptions import in_words, unknown_outcome
from phasegate.core.run import Status
from phasegate.core.text import span
from phasegate.nodes.contract import Stop
from phasegate.nodes.step_context import StepContext
from phasegate.nodes.writes.protocol import Protocol, names_of

T = TypeVar("T")

KEY_WAIT_SECONDS = 3
WORKERS_KEY_WAIT_SECONDS = 0.05
RESEND_PAUSES = (0.25, 1)  # within one turn; later resends are left to `tick`


class Deferred(Paused):
    """Reconciling opened this turn, so the write is left to the next one."""


async def together(work: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Nothing is left running afterwards, even if one of them fails."""
    if len(calls := [*work]) == 1:
        return [await calls[0]]
    tasks = [*map(asyncio.create_task, calls)]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def send(step: StepContext, writes: Sequence[Protocol]) -> bool:
    """Mark the writes as sent, then make the calls. False if an unread input kept first attempts from going.

    Raises Paused or CapReached, with nothing marked. Raises an attempt's SetupError once all the answers are committed.
    """
    if not (is_first := writes[0].operation.attempts == 0) and step.work.events:
        await step.work.commit(brief=True)  # what the last attempt showed must outlive a mark that is kept out
    if not step.may_send:
        step.work.rewind()
        raise Deferred("")
    for write in writes:
        write.mark()
    if not await step.operations.commit_marks(names_of(writes[0].provider, step), is_first=is_first):
        return False
    for mistake in filter(None, await together(write.attempt() for write in writes)):
        await step.work.commit(brief=True)
        raise mistake
    return True


async def find_out(step: StepContext, writes: Sequence[Protocol]) -> None:
    """Look up and resend until each outcome is known, or neither can tell more for now. Raises Paused."""
    if live := {write.id: write for write in writes if write.may_be_abandoned}:
        for operation_id in await table.unanswered(step.work.lease.db, live):
            live[operation_id].is_abandoned = True
    for pause in (*RESEND_PAUSES, None):
        missed: list[Protocol] = []
        for wave in _waves(step, [write for write in writes if write.is_open]):
            found = await together(write.look_up_sent() for write in wave)
            missed += [write for write, hit in zip(wave, found, strict=True) if not hit]
        writes = [write for write in missed if not step.operations.take_resolution(write.id)]
        if not writes or step.work.misfit is not None:
            return
        window = await writes[0].read_window()
        for write in writes:
            write.window = window
        if pause is None or step.seconds_left < pause:
            return
        if any(write.resend_seconds > pause for write in writes):
            if step.work.events:
                await step.work.commit(brief=True)  # so that a pause need not wait for an attempt that is over
            await asyncio.sleep(pause)
        writes = [write for write in writes if write.resend_seconds > 0]
        for wave in _waves(step, writes):
            if wave := [write for write in wave if write.resend_seconds > 0]:
                await send(step, wave)


def _waves(step: StepContext, writes: Sequence[Protocol]) -> Iterable[list[Protocol]]:
    """At least one wave, and more for as long as the turn has time."""
    size = writes[0].provider.concurrency if writes else 1
    return (
        [*writes[start : start + size]] for start in range(0, len(writes), size) if not start or step.seconds_left > 0
    )


def unsettled(step: StepContext, writes: Sequence[Protocol]) -> Stop:
    """The stop for writes that are sent and still open. One whose outcome is unknown matters most."""
    for word in step.work.waiting(events.Resolve):
        if step.seconds_left > 0 or len(writes) == 1:  # otherwise its item may not have had its turn
            step.work.discard(word)
    has_lookup = writes[0].provider.lookup is not None
    unknown = [write for write in writes if write.operation.status == "unknown" or not has_lookup]
    if not unknown:
        reply = f"This has been accepted, and is not finished yet: {in_words(writes[0].operation)}."
        return Stop(Status.WAITING, reply=reply, retry=Backoff("pending", 2, 3_600))
    can_learn = has_lookup or step.work.misfit is not None or any(write.resend_seconds > 0 for write in unknown)
    operation, retry = unknown[0].operation, Backoff("unknown", 5, 3_600) if can_learn else None
    more = f" The same goes for {len(unknown) - 1:,} more." * (len(unknown) > 1)
    return Stop(Status.OUTCOME_UNKNOWN, reply=unknown_outcome(operation) + more, error=operation.reason, retry=retry)


def under_way(step: StepContext, stop: Stop | None) -> Stop:
    """The stop for writes that are left to the next turn, which is due at once."""
    stop = stop or Stop(Status.WAITING, reply="This is under way, and will go on by itself.")
    return replace(stop, due_at=step.now, retry=None)


def patience(step: StepContext) -> float:
    """When to stop waiting for a key in this turn. The run is then woken once the key is free."""
    most = min(KEY_WAIT_SECONDS, WORKERS_KEY_WAIT_SECONDS if step.holds_a_slot else KEY_WAIT_SECONDS)
    return monotonic() + min(most, step.seconds_left / 2)


@asynccontextmanager
async def first_in_line(step: StepContext, key: str, give_up: float) -> AsyncIterator[bool]:
    """Let one of this process's runs at a time watch a key, or they would all race for it. False if time ran out."""
    line, is_first = step.work.lease.leases.key_lines.setdefault(key, asyncio.Lock()), False
    with suppress(TimeoutError):
        async with asyncio.timeout(give_up - monotonic()):
            is_first = await line.acquire()
    try:
        yield is_first
    finally:
        if is_first:
            line.release()


async def freed_keys(step: StepContext, keys: Sequence[str], give_up: float) -> list[str]:
    """Wait until some of the keys are free, unless the runs that hold them have all stopped."""
    while True:
        held = await table.in_use(step.work.lease.db, keys)
        if (free := [key for key in keys if key not in held]) or not any(held.values()) or monotonic() >= give_up:
            return free
        await asyncio.sleep(min(random.uniform(0.01, 0.06), give_up - monotonic()))


def behind_key(key: str, *, listens: bool = False) -> Stop:
    reply = "Another request for the same thing is being handled. This one will follow it."
    return Stop(Status.WAITING, listens=listens, reply=reply, retry=Backoff("key", 10, 600), waits_for=key)


def awaiting_children() -> Stop:
    reply = "The parts of this request are being worked on. It will go on when they have all finished."
    return Stop(Status.WAITING, reply=reply, retry=Backoff("children", 10, 600), waits_for=CHILDREN)


def held(step: StepContext, paused: Paused, stop: Stop | None = None, *, listens: bool = False) -> Stop:
    """The stop for a write that a pause holds. `stop` is for writes that were sent before, and are still open."""
    if isinstance(paused, Deferred):
        return under_way(step, stop)
    if not (visit := step.work.snapshot.visit).is_held:
        step.work.record(events.Held(phase=visit.phase, pause=paused.pause_id))
        Position(step.work).update_visit(is_held=True)
    reply = "This is on hold for now, so it is not finished. It will go on by itself once the hold is lifted."
    stop = stop or Stop(Status.WAITING, listens=listens, reply=reply, retry=Backoff("paused", 60, 3_600))
    return replace(stop, waits_for=paused.pause_id)


def report_cap(step: StepContext, reached: CapReached) -> str:
    """Tell operators, and return the reason that the operation keeps. That may be shown to the caller."""
    cap, phase = reached.cap, step.work.snapshot.visit.phase
    whose = "" if reached.scope is None else f" for {reached.scope}"
    step.work.record(events.Capped(phase=phase, cap=cap.name))
    step.work.alert(
        f"The cap {cap.name!r} was reached{whose}: {reached.used:f} of {cap.limit} is used in "
        f"{span(cap.window.total_seconds())}, and {phase!r} wanted {reached.wanted:f} more."
    )
    return f"It would go over the cap {cap.name!r}."
