"""The steps in the life of one operation: look it up, check it, mark it, send it and settle it."""

import asyncio
from copy import deepcopy
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from phasegate.checkpoints.caps import Demand
from phasegate.checkpoints.operations import Names
from phasegate.checkpoints.work.standing import Standing
from phasegate.core import telemetry
from phasegate.core.caps import Cap, as_amount
from phasegate.core.descriptions import MAX_DESCRIPTION, default_description
from phasegate.core.errors import Declined, Incompatible, SetupError, WorkflowError
from phasegate.core.jsontext import digest
from phasegate.core.receipt import Receipt
from phasegate.core.run import Operation
from phasegate.core.text import MAX_NAME, MAX_REASON, clip, explain
from phasegate.nodes.calling import invoke, require_text
from phasegate.nodes.provider import UNDO, Provider
from phasegate.nodes.step_context import StepContext
from phasegate.nodes.writes.keys import key_text


async def describe(provider: Provider, payload: object, data: object) -> str:
    if provider.in_words is None:
        return default_description(provider.name, data)
    async with asyncio.timeout(provider.timeout):
        text = await invoke(provider.in_words, deepcopy(payload))
    return clip(require_text(provider.in_words, text), MAX_DESCRIPTION)


async def key_of(provider: Provider, step: StepContext, payload: object) -> str | None:
    if provider.key is None:
        return None
    async with asyncio.timeout(provider.timeout):
        return digest(step.caller.tenant, key_text(provider.name, await invoke(provider.key, deepcopy(payload))))


def names_of(provider: Provider, step: StepContext) -> Names:
    """The names by which a pause can hold this provider's writes."""
    return [(step.work.row.workflow, provider.name.removeprefix(UNDO)), *step.work.snapshot.ancestors]


@dataclass(eq=False)
class Protocol:
    """It changes the unit of work, and leaves the commits to its caller, who may have many operations in hand."""

    provider: Provider
    step: StepContext
    id: str
    window: timedelta | None = None
    """How long the provider treats a second send as the first."""
    is_abandoned: bool | None = None
    """Whether a process that lost the run may still be sending it. None if that has not been looked into."""

    @property
    def operation(self) -> Operation:
        return self.step.operations[self.id]

    @property
    def is_open(self) -> bool:
        return self.operation.status in ("unknown", "pending")

    @property
    def may_be_abandoned(self) -> bool:
        status, deadline = self.operation.status, self.operation.deadline
        return self.is_abandoned is None and status == "unknown" and deadline is not None and deadline > self.step.now

    @property
    def payload(self) -> Any:
        work = self.step.work
        try:
            return self.provider.load(work.codec, self.operation.payload, work.snapshot.state)
        except ValueError as error:
            raise Incompatible(work.misfit or f"The payload of {self.id} cannot be read: {error}.") from None

    async def key(self) -> str:
        return self.id if self.provider.key is None else await key_of(self.provider, self.step, self.payload) or self.id

    # Before it is sent

    async def look_up(self) -> bool:
        """Ask the provider about the operation. False, a miss, proves nothing."""
        try:
            receipt = await self.ask_provider()
        except Declined as declined:
            self.step.operations.update_as_sent(self.id, status="declined", reason=explain(declined))
            return True
        if receipt is not None:
            if self.operation.attempts == 0:  # as after a restore from backup
                self.step.operations.reserve(await self.demands(is_made=True))
            self._accept(receipt)
        return receipt is not None

    async def ask_provider(self) -> Receipt | None:
        receipt = self.provider.lookup and await self.call("lookup", self.id, copy=True)
        return None if receipt is None else self._checked(receipt)

    async def objection(self) -> str | None:
        try:
            reason = self.provider.check and await self.call("check", copy=True)
        except Declined as declined:
            return explain(declined)
        if not isinstance(reason, str | None):
            name = self.provider.name
            raise WorkflowError(f"The `check` of {name!r} must return None to allow the write, or a reason.")
        return reason and clip(reason, MAX_REASON)

    async def demands(self, *, is_made: bool = False) -> list[Demand]:
        async with asyncio.timeout(self.provider.timeout):
            return [
                Demand(cap, *await self._scope(cap), self.id, await self._amount(cap), is_made)
                for cap in self.provider.caps
            ]

    async def _scope(self, cap: Cap) -> tuple[str | None, str | None]:
        caller = self.step.caller
        if not callable(cap.per):
            return None if cap.per == "all" else caller.tenant, caller.id if cap.per == "caller" else None
        text = key_text(cap.name, await self.step.call(cap.per, self.payload, copy=True), option="per")
        return caller.tenant, text if len(text) <= MAX_NAME else f"{text[:100]}... {digest(text)}"

    async def _amount(self, cap: Cap) -> Any:
        if (amount := as_amount(1 if cap.amount is None else await invoke(cap.amount, self.payload))) is None:
            raise WorkflowError(
                f"Nothing was written: the `amount` of the cap {cap.name!r} must return a finite number that is not "
                "negative, up to 10^24."
            )
        return amount

    # Sending it

    def mark(self) -> None:
        self.is_abandoned = bool(self.is_abandoned)
        seconds = self.provider.timeout if self.operation.attempts == 0 else self.resend_seconds
        self.step.operations.mark(
            self.id, names_of(self.provider, self.step), self.step.now + timedelta(seconds=seconds)
        )

    async def attempt(self) -> SetupError | None:
        """Make the call, once its mark is committed. Returns the error that kept a first attempt from going."""
        step, operation = self.step, self.operation
        deadline = operation.deadline or step.now

        def require_time() -> None:
            if step.now >= deadline:  # the process was frozen, and others may have given the attempt up
                raise TimeoutError

        about = {"phasegate.operation.id": self.id, "phasegate.operation.attempt": operation.attempts}
        try:
            with telemetry.span(f"effect {self.provider.name}", about, remote=True):
                async with asyncio.timeout((deadline - step.now).total_seconds()):
                    arguments = (*self._arguments("send"), self.id)
                    receipt = await step.call(self.provider.send, *arguments, copy=True, just_before=require_time)
            self._accept(self._checked(receipt))
        except Exception as error:
            # After a first attempt, a refusal may only mean that the first attempt worked.
            if operation.attempts == 1 and isinstance(error, SetupError):
                step.operations.unmark(self.id)
                return error
            if operation.attempts == 1 and isinstance(error, Declined):
                step.operations.update_as_sent(self.id, status="declined", reason=explain(error))
            else:
                self._note("The attempt ran out of time." if step.now >= deadline else explain(error))
        return None

    def _note(self, reason: str) -> None:
        """Say why the outcome is still open. That answers no abandoned attempt, so a pause must still wait for one."""
        names = names_of(self.provider, self.step) if self.is_abandoned else None
        self.step.operations.update(self.id, sending_as=names, reason=reason)

    # After it was sent

    async def look_up_sent(self) -> bool:
        """Once the write has been sent, a lookup that fails is no worse than a miss."""
        try:
            return await self.look_up()
        except Exception as error:
            if (reason := f"The lookup failed. {explain(error)}") != self.operation.reason:
                self._note(reason)
            return False

    async def read_window(self) -> timedelta | None:
        window = self.provider.idempotent_for
        if callable(window):
            async with asyncio.timeout(self.provider.timeout):
                window = await self.step.call(window, copy=True)
        if not isinstance(window, timedelta | None):
            raise WorkflowError(f"The `idempotent_for` of {self.provider.name!r} must return a timedelta, or None.")
        return window

    @property
    def resend_seconds(self) -> float:
        """How long a resend may take. It is not above zero if a resend would be a second write."""
        first_sent_at, window = self.operation.first_sent_at, self.window
        if first_sent_at is None or window is None or self.operation.status != "unknown":
            return 0
        return min(self.provider.timeout, (first_sent_at + window - self.step.now).total_seconds())

    @property
    def needs_record(self) -> bool:
        return self.operation.status == "done" and self.provider.record is not None

    async def settle(self, *, even_unrecorded: bool) -> None:
        """Record a write that was made, and only then free its key. That it was made must have been committed."""
        if self.needs_record:
            try:
                await self.call("record", self.operation.model_copy(deep=True))
            except Incompatible:
                if not even_unrecorded:
                    raise
                self.step.operations.note_unrecorded(self.id)
        self.step.operations.update(self.id, settled=True)
        if self.operation.status == "done":
            self.take_effect()

    def take_effect(self) -> None:
        """What follows for the run's other writes, now that this one is done."""
        if (original := self.operation.undoes) is not None:
            self.step.operations.update(original, status="undone")
        elif self.provider.undo is None:
            Standing(self.step.work).make_final()

    async def call(self, option: str, *more: object, copy: bool = False) -> Any:
        async with asyncio.timeout(self.provider.timeout):
            return await self.step.call(getattr(self.provider, option), *self._arguments(option), *more, copy=copy)

    def _arguments(self, option: str) -> list[object]:
        original = self.operation.undoes if option in self.provider.takes_original else None
        return [self.payload, *([self.step.operations[original].model_copy(deep=True)] if original else [])]

    def _checked(self, receipt: object) -> Receipt:
        if not isinstance(receipt, Receipt):
            name = self.provider.name
            raise WorkflowError(f"Effect {name!r} must answer with a Receipt, not {type(receipt).__name__}.")
        return Receipt(clip(str(receipt.reference), 500), pending=receipt.pending)

    def _accept(self, receipt: Receipt) -> None:
        status = "pending" if receipt.pending else "done"
        if (status, receipt.reference) != (self.operation.status, self.operation.reference):
            self.step.operations.update_as_sent(self.id, status=status, reference=receipt.reference, reason=None)
