"""The life of one operation, from its claim to its settlement."""

import asyncio
import logging
import random
from copy import deepcopy
from dataclasses import dataclass
from datetime import datetime, timedelta
from time import monotonic
from typing import TYPE_CHECKING, Any

from phasegate.checkpoints import operations
from phasegate.checkpoints.lease import KeyHeld
from phasegate.core import telemetry
from phasegate.core.descriptions import MAX_DESCRIPTION, default_description
from phasegate.core.errors import Declined, WorkflowError
from phasegate.core.jsontext import digest
from phasegate.core.receipt import Receipt
from phasegate.core.run import Operation
from phasegate.core.text import clip, explain
from phasegate.nodes.calling import call, invoke, require_text
from phasegate.nodes.keys import key_text
from phasegate.nodes.phase import Function
from phasegate.nodes.run_state import loose_digest
from phasegate.nodes.turn import Turn

if TYPE_CHECKING:
    from phasegate.nodes.effect import Effect

KEY_WAIT_SECONDS = 3

log = logging.getLogger("phasegate")


def amend(turn: Turn, **changes: Any) -> None:
    """Change the operation in hand, in the snapshot, the table and the journal alike."""
    operation = turn.snapshot.operations[-1] = turn.snapshot.operations[-1].model_copy(update=changes)
    turn.writes.append(operations.store(operation))
    told = operation.model_dump(include={"id", "status", "settled", "attempts", "reference", "reason"})
    turn.record("operation", **told)


def drop_unsent(turn: Turn, reason: str | None = None) -> None:
    """Free the key of an operation that was claimed and will now not be sent."""
    if turn.snapshot.unsettled is not None and not turn.snapshot.in_flight:
        amend(turn, status="never_sent", settled=True, reason=reason)


def conclude(turn: Turn, **changes: Any) -> None:
    turn.snapshot.last_sent = turn.snapshot.step + 1
    amend(turn, **changes)


def take_resolution(turn: Turn) -> bool:
    """Take an operator's word, which counts only where the provider has none."""
    operation = turn.snapshot.operations[-1]
    for word in turn.waiting("resolve"):
        reference, by = word.data.get("reference"), word.data["by"]
        # "Not done" says nothing about an attempt that was made after it.
        if word.data["operation"] == operation.id and (reference or word.data["attempts"] == operation.attempts):
            turn.take(word)
            if reference:
                conclude(turn, status="done", reference=reference, reason=f"Resolved as done by {by}.")
            else:
                conclude(turn, status="declined", reason="It was checked, and it did not go through.")
            return True
    return False


def operator_insists(turn: Turn) -> bool:
    """Whether an operator has asked to finish with a run whose code may be unable to record its write."""
    words = [*turn.waiting("resolve"), *turn.waiting("cancel")]
    return turn.misfit is not None and any(map(turn.is_from_operator, words))


def note_unrecorded(turn: Turn) -> None:
    amend(turn, reason="It was made, but its `record` could not run. Enter it in your own records by hand.")
    log.warning("Run %s made a write that its `record` could not book. Book it by hand.", turn.lease.row.id)


@dataclass
class Write:
    """The steps of the protocol. `Effect` puts them in order."""

    effect: "Effect"
    turn: Turn
    window: timedelta | None = None
    """How long the provider treats a second send as the first."""

    @property
    def operation(self) -> Operation:
        return self.turn.snapshot.operations[-1]

    async def claim(self) -> bool:
        """Commit the operation under its key. False if another run holds that for longer than is worth waiting."""
        turn, effect = self.turn, self.effect
        payload, data = turn.state.payload(effect.of), turn.snapshot.state[effect.of]
        # The same after a restore from backup, so that a lookup finds what the lost run wrote.
        ordinal = sum(each.status != "never_sent" for each in turn.snapshot.operations)
        operation_id = "op-" + digest(
            turn.snapshot.seed, ordinal, effect.name, loose_digest(effect.of, turn.state.value)
        )
        key, description = operation_id, default_description(effect.name, data)
        async with asyncio.timeout(effect.timeout):
            if effect.describe is not None:
                text = require_text(effect.describe, await invoke(effect.describe, deepcopy(payload)))
                description = clip(text, MAX_DESCRIPTION)
            if effect.key is not None:
                key = digest(turn.caller.tenant, key_text(effect.name, await invoke(effect.key, deepcopy(payload))))
        operation = Operation(id=operation_id, phase=effect.name, payload=data, description=description)
        give_up = monotonic() + min(KEY_WAIT_SECONDS, turn.seconds_left / 2)
        while await operations.holder(turn.lease.db, key) is not None or not await self._claim(operation, key):
            if monotonic() > give_up:
                return False
            await asyncio.sleep(random.uniform(0.02, 0.2))
        return True

    async def _claim(self, operation: Operation, key: str) -> bool:
        turn = self.turn
        turn.snapshot.operations = [*(each for each in turn.snapshot.operations if each.id != operation.id), operation]
        turn.writes.append(operations.claim(turn.lease.db, turn.lease.row.thread, operation, key))
        turn.record("operation", **operation.model_dump(include={"id", "status", "payload", "description"}))
        try:
            return await turn.commit()
        except KeyHeld:
            turn.rewind()
            return False

    async def look_up(self) -> bool:
        """Ask the provider about the operation. False, a miss, proves nothing."""
        if self.effect.lookup is None:
            return False
        try:
            receipt = await self.call(self.effect.lookup, self.operation.id, copy=True)
        except Declined as declined:
            conclude(self.turn, status="declined", reason=explain(declined))
            return True
        if receipt is not None:
            self._accept(receipt)
        return receipt is not None

    async def send(self) -> bool:
        """Mark the operation sent, then make the call. False if an unread input kept a first attempt from going."""
        turn, first = self.turn, self.operation.attempts == 0
        now = turn.lease.now
        deadline = now + timedelta(seconds=self.effect.timeout if first else self.resend_seconds)
        turn.snapshot.last_sent = turn.snapshot.step + 1
        amend(
            turn,
            status="unknown",
            attempts=self.operation.attempts + 1,
            first_sent_at=self.operation.first_sent_at or now,
            deadline=deadline,
        )
        if not await turn.commit(only_if_quiet=first):
            return False
        try:
            self._accept(await self._attempt(deadline))
        except Exception as error:
            # After a first attempt, a refusal may only mean that the first attempt worked.
            if first and isinstance(error, Declined):
                conclude(self.turn, status="declined", reason=explain(error))
            else:
                amend(turn, reason="The attempt ran out of time." if turn.lease.now >= deadline else explain(error))
        return True

    async def _attempt(self, deadline: datetime) -> object:
        def require_time() -> None:
            if turn.lease.now >= deadline:  # the process was frozen, and others may have given the attempt up
                raise TimeoutError

        turn, effect, operation = self.turn, self.effect, self.operation
        about = {"phasegate.operation.id": operation.id, "phasegate.operation.attempt": operation.attempts}
        with telemetry.span(f"effect {effect.name}", about, remote=True):
            async with asyncio.timeout((deadline - turn.lease.now).total_seconds()):
                return await call(
                    turn, effect.function, self.payload, operation.id, copy=True, just_before=require_time
                )

    @property
    def resend_seconds(self) -> float:
        """How long a resend may take; not above zero if it would be a second write."""
        first_sent_at, window = self.operation.first_sent_at, self.window
        if first_sent_at is None or window is None:
            return 0
        return min(self.effect.timeout, (first_sent_at + window - self.turn.lease.now).total_seconds())

    async def settle(self, *, even_unrecorded: bool) -> None:
        """Record a write that was made, and only then free its key."""
        if self.operation.status == "done" and self.effect.record is not None:
            if self.turn.events:
                await self.turn.commit()  # that it was made must outlive a failure of `record`
            try:
                await self.call(self.effect.record, self.operation.model_copy(deep=True))
            except Exception:
                if not even_unrecorded:
                    raise
                note_unrecorded(self.turn)
        amend(self.turn, settled=True)

    @property
    def payload(self) -> Any:
        """As it was claimed, whatever the state holds now."""
        return self.turn.blueprint.codec.load_field(self.effect.of, self.operation.payload, self.turn.snapshot.state)

    async def call(self, function: Function, *more: object, copy: bool = False) -> Any:
        async with asyncio.timeout(self.effect.timeout):
            return await call(self.turn, function, self.payload, *more, copy=copy)

    def _accept(self, receipt: object) -> None:
        if not isinstance(receipt, Receipt):
            raise WorkflowError(
                f"Effect {self.effect.name!r} must answer with a Receipt, not {type(receipt).__name__}."
            )
        status, reference = "pending" if receipt.pending else "done", clip(str(receipt.reference), 500)
        if (status, reference) != (self.operation.status, self.operation.reference):
            conclude(self.turn, status=status, reference=reference, reason=None)
