"""The steps in the life of one operation: claim it, look it up, send it and settle it."""

import asyncio
import random
from copy import deepcopy
from dataclasses import dataclass
from datetime import datetime, timedelta
from time import monotonic
from typing import Any

from phasegate.checkpoints.work.state import loose_digest
from phasegate.core import telemetry
from phasegate.core.descriptions import MAX_DESCRIPTION, default_description
from phasegate.core.errors import Declined, Incompatible, WorkflowError
from phasegate.core.jsontext import digest
from phasegate.core.receipt import Receipt
from phasegate.core.run import Operation
from phasegate.core.text import clip, explain
from phasegate.nodes.calling import Function, invoke, require_text
from phasegate.nodes.kinds.effect.keys import key_text
from phasegate.nodes.step_context import StepContext

KEY_WAIT_SECONDS = 3


@dataclass(eq=False, kw_only=True)
class Provider:
    """The workflow's functions for one kind of write. `Workflow.effect` explains each."""

    name: str
    of: str
    send: Function
    key: Function | None
    in_words: Function | None
    lookup: Function | None
    record: Function | None
    timeout: float


@dataclass
class Protocol:
    provider: Provider
    step: StepContext
    window: timedelta | None = None
    """How long the provider treats a second send as the first."""

    @property
    def operation(self) -> Operation:
        return self.step.operations.current

    async def claim(self) -> bool:
        """Commit the operation under its key. False if another run holds that for longer than is worth waiting."""
        step, provider, state = self.step, self.provider, self.step.work.state
        payload, snapshot = state.payload(provider.of), step.work.snapshot
        # The id is the same after a restore from backup, so that a lookup finds what the lost run wrote.
        ordinal = sum(each.status != "never_sent" for each in snapshot.operations)
        operation_id = "op-" + digest(snapshot.seed, ordinal, provider.name, loose_digest(provider.of, state.value))
        data = snapshot.state[provider.of]
        key, description = operation_id, default_description(provider.name, data)
        async with asyncio.timeout(provider.timeout):
            if provider.in_words is not None:
                text = require_text(provider.in_words, await invoke(provider.in_words, deepcopy(payload)))
                description = clip(text, MAX_DESCRIPTION)
            if provider.key is not None:
                key = digest(step.caller.tenant, key_text(provider.name, await invoke(provider.key, deepcopy(payload))))
        operation = Operation(id=operation_id, phase=provider.name, payload=data, description=description)
        give_up = monotonic() + min(KEY_WAIT_SECONDS, step.seconds_left / 2)
        while not await step.operations.claim(operation, key):
            if monotonic() > give_up:
                return False
            await asyncio.sleep(random.uniform(0.02, 0.2))
        return True

    async def look_up(self) -> bool:
        """Ask the provider about the operation. False, a miss, proves nothing."""
        if self.provider.lookup is None:
            return False
        try:
            receipt = await self.call(self.provider.lookup, self.operation.id, copy=True)
        except Declined as declined:
            self.step.operations.update_as_sent(status="declined", reason=explain(declined))
            return True
        if receipt is not None:
            self._accept(receipt)
        return receipt is not None

    async def look_up_sent(self) -> bool:
        """Once the write has been sent, a lookup that fails is no worse than a miss."""
        try:
            return await self.look_up()
        except Exception as error:
            if (reason := f"The lookup failed. {explain(error)}") != self.operation.reason:
                self.step.operations.update(reason=reason)
            return False

    async def send(self) -> bool:
        """Mark the operation sent, then make the call. False if an unread input kept a first attempt from going."""
        step, now, first = self.step, self.step.now, self.operation.attempts == 0
        deadline = now + timedelta(seconds=self.provider.timeout if first else self.resend_seconds)
        attempts, first_sent = self.operation.attempts + 1, self.operation.first_sent_at or now
        step.operations.update_as_sent(status="unknown", attempts=attempts, first_sent_at=first_sent, deadline=deadline)
        if not await step.work.commit(only_if_quiet=first):
            return False
        try:
            self._accept(await self._attempt(deadline))
        except Exception as error:
            # After a first attempt, a refusal may only mean that the first attempt worked.
            if first and isinstance(error, Declined):
                step.operations.update_as_sent(status="declined", reason=explain(error))
            else:
                is_late = step.now >= deadline
                step.operations.update(reason="The attempt ran out of time." if is_late else explain(error))
        return True

    async def _attempt(self, deadline: datetime) -> object:
        def require_time() -> None:
            if step.now >= deadline:  # the process was frozen, and others may have given the attempt up
                raise TimeoutError

        step, provider, operation = self.step, self.provider, self.operation
        about = {"phasegate.operation.id": operation.id, "phasegate.operation.attempt": operation.attempts}
        with telemetry.span(f"effect {provider.name}", about, remote=True):
            async with asyncio.timeout((deadline - step.now).total_seconds()):
                return await step.call(provider.send, self.payload, operation.id, copy=True, just_before=require_time)

    @property
    def resend_seconds(self) -> float:
        """How long a resend may take. It is not above zero if a resend would be a second write."""
        first_sent_at, window = self.operation.first_sent_at, self.window
        if first_sent_at is None or window is None:
            return 0
        return min(self.provider.timeout, (first_sent_at + window - self.step.now).total_seconds())

    async def settle(self, *, even_unrecorded: bool) -> None:
        """Record a write that was made, and only then free its key."""
        if self.operation.status == "done" and self.provider.record is not None:
            if self.step.work.events:
                await self.step.work.commit()  # the fact that it was made must outlive a failure of `record`
            try:
                await self.call(self.provider.record, self.operation.model_copy(deep=True))
            except Incompatible:
                if not even_unrecorded:
                    raise
                self.step.operations.note_unrecorded()
        self.step.operations.update(settled=True)

    @property
    def payload(self) -> Any:
        """The payload as it was claimed, whatever the state holds now."""
        work = self.step.work
        try:
            return work.codec.load_field(self.provider.of, self.operation.payload, work.snapshot.state, unchanged=True)
        except (ValueError, KeyError) as error:  # a KeyError if the field is gone
            raise Incompatible(work.misfit or f"The payload of {self.operation.id} cannot be read: {error}.") from None

    async def call(self, function: Function, *more: object, copy: bool = False) -> Any:
        async with asyncio.timeout(self.provider.timeout):
            return await self.step.call(function, self.payload, *more, copy=copy)

    def _accept(self, receipt: object) -> None:
        if not isinstance(receipt, Receipt):
            name = self.provider.name
            raise WorkflowError(f"Effect {name!r} must answer with a Receipt, not {type(receipt).__name__}.")
        status, reference = "pending" if receipt.pending else "done", clip(str(receipt.reference), 500)
        if (status, reference) != (self.operation.status, self.operation.reference):
            self.step.operations.update_as_sent(status=status, reference=reference, reason=None)
