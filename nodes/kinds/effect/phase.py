"""A write to the outside world, made at most once. This puts the steps of `protocol.py` in order."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property
from typing import Self

from phasegate.checkpoints.work.retry import Backoff
from phasegate.core import events
from phasegate.core.descriptions import in_words, unknown_outcome
from phasegate.core.errors import Declined, WorkflowError
from phasegate.core.run import Status
from phasegate.core.text import MAX_REASON, clip, explain
from phasegate.nodes import checks, signatures
from phasegate.nodes.calling import Function, name_of
from phasegate.nodes.contract import Edge, Move, Outcome, Phase, Phases, State, Stay, Stop, Traits, Write
from phasegate.nodes.description import Computed, Description, seconds
from phasegate.nodes.kinds.effect.description import SECOND_LOOK, EffectDescription
from phasegate.nodes.kinds.effect.protocol import Protocol, Provider
from phasegate.nodes.step_context import StepContext

RESEND_PAUSES = (0.25, 1)  # within one turn; later resends are left to `tick`


@dataclass(eq=False, kw_only=True)
class Effect(Phase, Provider):
    kind = "effect"
    replaceable = ("send", "lookup", "record")

    guards: Sequence[str]
    after: Sequence[str]
    check: Function | None
    idempotent_for: timedelta | Function | None
    then: str
    declined: str
    on_message: str | None
    skippable: Sequence[Phase] = ()
    """Those of its guards that have a `needed`."""

    @cached_property
    def edges(self) -> Sequence[Edge]:
        return [
            Edge(self.then, "done", spends=self.of, completes=True),
            Edge(self.declined, "declined", spends=self.of),
            *([] if self.on_message is None else [Edge(self.on_message, "message")]),
            *(Edge(guard.name, SECOND_LOOK) for guard in self.skippable),
        ]

    @cached_property
    def traits(self) -> Traits:
        return Traits(payload=self.of, write=Write(self.name, self.of, self.guards, self.after))

    def linked(self, phases: Phases) -> Self:
        return replace(self, skippable=[p for p in phases.values() if p.name in self.guards and p.traits.skippable])

    async def run(self, step: StepContext) -> Outcome:
        write, may_skip_record = Protocol(self, step), step.operations.may_skip_record()
        if not step.work.snapshot.in_flight and (detour := await self._begin(step, write)) is not None:
            return detour
        await self._find_out(step, write)
        if write.operation.status in ("unknown", "pending"):
            return self._unfinished(step, write)
        await write.settle(even_unrecorded=may_skip_record)
        return self.move(write.operation.status)

    async def _begin(self, step: StepContext, write: Protocol) -> Outcome | None:
        """Claim, look up, check and send. An outcome means that nothing was sent."""
        if self.on_message is not None and step.work.hear():
            return self.move("message")
        self._require_passes(step)
        if step.work.snapshot.unsettled is None and not await write.claim():
            reply = "Another request for the same thing is being handled. This one will follow it."
            return Stop(Status.WAITING, listens=self.on_message is not None, reply=reply, retry=Backoff("key", 1, 30))
        if await write.look_up():
            return None
        if (reason := await self._objection(write)) is not None:
            step.operations.drop_unsent(reason)
            return self.move("declined")
        if (guard := await self._needed_after_all(step)) is not None:
            return Move(Edge(guard.name, SECOND_LOOK))
        self._require_passes(step)  # again, because `needed` is free to change the state
        return None if await write.send() else Stay()

    def _require_passes(self, step: StepContext) -> None:
        step.work.state.payload(self.of)
        missing = [guard for guard in self.guards if step.guards.held(guard, self.of) is None]
        if missing := missing or [name for name in self.after if name not in step.work.snapshot.completed]:
            raise WorkflowError(
                f"Nothing was written: {missing[0]!r} has not passed the state.{self.of} that reached {self.name!r}. "
                "If code changed it after its guards, route that code through them again. "
                "Move this run with `back` or `cancel`."
            )

    async def _objection(self, write: Protocol) -> str | None:
        try:
            reason = None if self.check is None else await write.call(self.check, copy=True)
        except Declined as declined:
            return explain(declined)
        if not isinstance(reason, str | None):
            raise WorkflowError(f"The `check` of {self.name!r} must return None to allow the write, or a reason.")
        return reason and clip(reason, MAX_REASON)

    async def _needed_after_all(self, step: StepContext) -> Phase | None:
        """A guard that was skipped on facts which may have changed before the key was held."""
        for guard in self.skippable:
            if (given := step.guards.held(guard.name, self.of)) and given.skipped:
                async with asyncio.timeout(self.timeout):
                    if await guard.is_needed(step):
                        return guard
        return None

    async def _find_out(self, step: StepContext, write: Protocol) -> None:
        """Look up and resend until the outcome is known, or neither can tell more for now."""
        for pause in (*RESEND_PAUSES, None):
            if write.operation.status not in ("unknown", "pending"):
                return
            if await write.look_up_sent() or step.operations.take_resolution() or step.work.misfit is not None:
                return
            write.window = await self._window(step)
            if pause is None or write.operation.status == "pending" or step.seconds_left < pause:
                return
            if write.resend_seconds > pause:
                await asyncio.sleep(pause)
            if write.resend_seconds <= 0:
                return
            await write.send()

    async def _window(self, step: StepContext) -> timedelta | None:
        window = self.idempotent_for
        if callable(window):
            async with asyncio.timeout(self.timeout):
                window = await step.call(window, copy=True)
        if not isinstance(window, timedelta | None):
            raise WorkflowError(f"The `idempotent_for` of {self.name!r} must return a timedelta, or None.")
        return window

    def _unfinished(self, step: StepContext, write: Protocol) -> Stop:
        operation = write.operation
        for word in step.work.waiting(events.Resolve):
            step.work.discard(word)
        if operation.status == "pending" and self.lookup is not None:
            reply = f"This has been accepted, and is not finished yet: {in_words(operation)}."
            return Stop(Status.WAITING, reply=reply, retry=Backoff("pending", 2, 3_600))
        can_learn = self.lookup is not None or (operation.status == "unknown" and write.resend_seconds > 0)
        retry = Backoff("unknown", 5, 3_600) if can_learn or step.work.misfit is not None else None
        return Stop(Status.OUTCOME_UNKNOWN, reply=unknown_outcome(operation), error=operation.reason, retry=retry)

    def problems(self, phases: Phases, state: State) -> Iterator[str]:
        yield from checks.phase_names([*self.guards, *self.after], phases)
        yield from checks.functions("payload", key=self.key, describe=self.in_words)
        yield from checks.functions("ctx, payload", check=self.check)
        yield from checks.functions("ctx, payload, operation_id", lookup=self.lookup, function=self.send)
        yield from checks.functions("ctx, payload, operation", record=self.record)
        yield from checks.field(self.of, state)
        for function in filter(None, (self.send, self.check, self.lookup, self.record)):
            if not signatures.accepts(
                signatures.payload_type(function, self.name), state.model_fields[self.of].annotation
            ):
                own = getattr(function, "__name__", "a function")
                yield f"writes state.{self.of}, but `{own}` takes a payload of another type. Make the two agree."
        if not signatures.takes(self.idempotent_for, "ctx"):
            yield from checks.duration("idempotent_for", self.idempotent_for)
        if not 0 < self.timeout <= checks.LONGEST_WAIT.total_seconds():
            yield "needs a `timeout` above zero."
        for name in self.guards:
            if not phases[name].is_guard:
                yield f"lists {name!r} in `guards`, but it is no guard. Give it `passes=`, or list it in `after`."
            if (other := phases[name].traits.payload) not in (None, self.of):
                yield f"writes state.{self.of}, but its guard {name!r} passes state.{other}. Make them agree."

    def describe(self) -> Description:
        window = self.idempotent_for
        return EffectDescription(
            **self.described("of", "guards", "after", given=["key", "check", "lookup", "record"]),
            idempotent_for_seconds=Computed(function=name_of(window)) if callable(window) else seconds(window),
            timeout_seconds=self.timeout,
        )
