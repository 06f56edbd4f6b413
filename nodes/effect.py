import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property

from phasegate.checkpoints.snapshot import Stop
from phasegate.core.descriptions import in_words
from phasegate.core.errors import Declined, WorkflowError
from phasegate.core.run import Operation, Status
from phasegate.core.text import MAX_REASON, clip, explain
from phasegate.nodes import passes
from phasegate.nodes.approval import Approve
from phasegate.nodes.calling import call
from phasegate.nodes.confirm import Confirm
from phasegate.nodes.operation import Write, amend, drop_unsent, operator_insists, take_resolution
from phasegate.nodes.phase import Edge, Function, Go, Outcome, Park, Phase, Stay
from phasegate.nodes.retry import Backoff
from phasegate.nodes.turn import Turn

RESEND_PAUSES = (0.25, 1)  # within one turn; later resends are left to `tick`
_RETURN = "needed after all"


@dataclass(eq=False, kw_only=True)
class Effect(Phase):
    """A write to the outside world, made at most once."""

    kind = "effect"

    function: Function
    of: str
    guards: Sequence[str]
    after: Sequence[str]
    key: Function | None
    describe: Function | None
    check: Function | None
    lookup: Function | None
    record: Function | None
    idempotent_for: timedelta | Function | None
    timeout: float
    then: str
    declined: str
    on_message: str | None
    skippable: Sequence[Approve | Confirm] = field(default=())
    """The guards with a `needed`, filled in when the workflow is built."""

    @cached_property
    def edges(self) -> Sequence[Edge]:
        return [
            Edge(self.then, "done", spends=self.of, completes=True),
            Edge(self.declined, "declined", spends=self.of),
            *([] if self.on_message is None else [Edge(self.on_message, "message")]),
            *(Edge(guard.name, _RETURN) for guard in self.skippable),
        ]

    async def step(self, turn: Turn) -> Outcome:
        write, is_ordered = Write(self, turn), operator_insists(turn)
        if not turn.snapshot.in_flight and (detour := await self._begin(turn, write)) is not None:
            return detour
        await self._find_out(turn, write)
        if write.operation.status in ("unknown", "pending"):
            return self._unfinished(turn, write)
        await write.settle(even_unrecorded=is_ordered)
        return self.go(write.operation.status)

    async def _begin(self, turn: Turn, write: Write) -> Outcome | None:
        """Claim, look up, check and send. An outcome means that nothing was sent."""
        if self.on_message is not None and turn.hear():
            return self.go("message")
        self._require_passes(turn)
        if turn.snapshot.unsettled is None and not await write.claim():
            stop = Stop(reply="Another request for the same thing is being handled. This one will follow it.")
            return Park(Status.WAITING, listens=self.on_message is not None, stop=stop, retry=Backoff("key", 1, 30))
        if await write.look_up():
            return None
        if (reason := await self._objection(write)) is not None:
            drop_unsent(turn, reason)
            return self.go("declined")
        if (guard := await self._needed_after_all(turn)) is not None:
            return Go(Edge(guard.name, _RETURN))
        self._require_passes(turn)  # again, because `needed` is free to change the state
        return None if await write.send() else Stay()

    def _require_passes(self, turn: Turn) -> None:
        turn.state.payload(self.of)
        missing = [guard for guard in self.guards if passes.held(turn, guard, self.of) is None]
        if missing := missing or [name for name in self.after if name not in turn.snapshot.completed]:
            raise WorkflowError(
                f"Nothing was written: {missing[0]!r} has not passed the state.{self.of} that reached {self.name!r}. "
                "If code changed it after its guards, route that code through them again. "
                "Move this run with `back` or `cancel`."
            )

    async def _objection(self, write: Write) -> str | None:
        try:
            reason = None if self.check is None else await write.call(self.check, copy=True)
        except Declined as declined:
            return explain(declined)
        if not isinstance(reason, str | None):
            raise WorkflowError(f"The `check` of {self.name!r} must return None to allow the write, or a reason.")
        return reason and clip(reason, MAX_REASON)

    async def _needed_after_all(self, turn: Turn) -> Phase | None:
        """A guard that was skipped on facts which may have changed before the key was held."""
        for guard in self.skippable:
            if (given := passes.held(turn, guard.name, self.of)) and given.skipped:
                async with asyncio.timeout(self.timeout):
                    if await guard.is_needed(turn):
                        return guard
        return None

    async def _find_out(self, turn: Turn, write: Write) -> None:
        """Look up and resend until the outcome is known, or neither can tell more for now."""
        for pause in (*RESEND_PAUSES, None):
            if write.operation.status not in ("unknown", "pending"):
                return
            if await self._look_up_sent(turn, write) or take_resolution(turn) or turn.misfit is not None:
                return
            write.window = await self._window(turn)
            if pause is None or write.operation.status == "pending" or turn.seconds_left < pause:
                return
            if write.resend_seconds > pause:
                await asyncio.sleep(pause)
            if write.resend_seconds <= 0:
                return
            await write.send()

    async def _window(self, turn: Turn) -> timedelta | None:
        window = self.idempotent_for
        if callable(window):
            async with asyncio.timeout(self.timeout):
                window = await call(turn, window, copy=True)
        if not isinstance(window, timedelta | None):
            raise WorkflowError(f"The `idempotent_for` of {self.name!r} must return a timedelta, or None.")
        return window

    async def _look_up_sent(self, turn: Turn, write: Write) -> bool:
        try:
            return await write.look_up()
        except Exception as error:  # no worse than a miss
            if (reason := f"The lookup failed. {explain(error)}") != write.operation.reason:
                amend(turn, reason=reason)
            return False

    def _unfinished(self, turn: Turn, write: Write) -> Park:
        operation = write.operation
        for word in turn.waiting("resolve"):
            turn.discard(word)
        if operation.status == "pending" and self.lookup is not None:
            stop = Stop(reply=f"This has been accepted, and is not finished yet: {in_words(operation)}.")
            return Park(Status.WAITING, stop=stop, retry=Backoff("pending", 2, 3_600))
        can_learn = self.lookup is not None or (operation.status == "unknown" and write.resend_seconds > 0)
        retry = Backoff("unknown", 5, 3_600) if can_learn or turn.misfit is not None else None
        return Park(Status.OUTCOME_UNKNOWN, stop=unknown_outcome(operation, operation.reason), retry=retry)


def unknown_outcome(operation: Operation, error: str | None) -> Stop:
    reply = f"I can't tell yet whether this went through: {in_words(operation)}. It won't be done twice."
    return Stop(reply=reply, error=error)
