"""A wait for a message, for the signal that has the phase's name, or for time to pass."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from phasegate.checkpoints.work.unit import UnitOfWork
from phasegate.core import events
from phasegate.core.run import Status
from phasegate.nodes import checks, computed, signatures
from phasegate.nodes.calling import Function, Words
from phasegate.nodes.contract import Edge, Outcome, Phase, Phases, State, Stop, Traits
from phasegate.nodes.description import Computed, Description, Facts, describe_time, time_in_words
from phasegate.nodes.step_context import StepContext


@dataclass(eq=False, kw_only=True)
class Wait(Phase):
    kind = "wait"

    reply: Words
    signal: Any
    into: str | None
    timeout: timedelta | datetime | Function | None
    then: str
    expired: str | None

    @property
    def awaits(self) -> str:
        if self.signal is not None:
            return "signal"
        return "timer" if self.timeout is not None and self.expired is None else "message"

    @cached_property
    def edges(self) -> Sequence[Edge]:
        then = Edge(self.then, self.awaits, completes=True)
        return [then] if self.expired is None else [then, Edge(self.expired, "expired")]

    @cached_property
    def traits(self) -> Traits:
        return Traits(waits=True, metered=False, signal=self.signal, signal_into=self.into)

    async def run(self, step: StepContext) -> Outcome:
        work = step.work
        if is_new := work.snapshot.visit.asked is None:
            work.announce(await step.words(self.reply), until=await computed.moment(step, "timeout", self.timeout))
        until = work.snapshot.visit.until
        if self.awaits == "signal" and self._take_signal(work, until):
            return self.move("signal")
        messages = work.waiting(events.Message) if self.awaits == "message" and not is_new else []
        if messages and _in_time(messages[0].entry.at, until):
            work.hear()
            return self.move("message")
        if until is not None and until <= step.now and (not is_new or not isinstance(self.timeout, timedelta)):
            # Whatever arrived in time must win, even if this process has yet to see it.
            work.record(events.TimedOut(phase=self.name))
            if await work.commit(only_if_quiet=True):
                return self.move("timer" if self.expired is None else "expired")
        return (
            Stop(Status.NEEDS_INPUT, until, listens=True) if self.awaits == "message" else Stop(Status.WAITING, until)
        )

    def _take_signal(self, work: UnitOfWork, until: datetime | None) -> bool:
        for signal in work.waiting(events.Signal):
            if signal.entry.name != self.name or not _in_time(signal.entry.at, until):
                continue
            try:
                if self.into is not None:
                    work.state.replace(work.snapshot.state | {self.into: signal.entry.data})
            except ValueError:  # the state or the code has changed since it arrived
                work.discard(signal, f"The signal {self.name!r} did not fit the run when its turn came. Send it again.")
            else:
                work.take(signal)
                return True
        return False

    def problems(self, phases: Phases, state: State) -> Iterator[str]:
        yield from checks.words(reply=self.reply)
        yield from checks.field(self.into, state)
        if self.into is not None and not signatures.accepts(state.model_fields[self.into].annotation, self.signal):
            yield f"puts its signal into state.{self.into}, which has another type. Make the two agree."
        yield from checks.time("timeout", self.timeout)
        if self.into is not None and self.signal is None:
            yield "has `into` but no `signal`. Give the signal's type."
        if self.timeout is None and self.expired is not None:
            yield "has `expired` but no `timeout`. Add one."
        if self.timeout is not None and self.signal is not None and self.expired is None:
            yield "has a `timeout` for its signal. Name the phase for that case, with `expired`."

    def describe(self) -> Description:
        return WaitDescription(**self.described("awaits", "into"), timeout_seconds=describe_time(self.timeout))


class WaitDescription(Description, kind="wait"):
    awaits: str
    into: str | None
    timeout_seconds: float | Computed | None

    @cached_property
    def facts(self) -> Facts:
        time = time_in_words(self.timeout_seconds) or ""
        caption = f"waits {time}" if self.awaits == "timer" else f"waits for a {self.awaits}{time and ', up to '}{time}"
        return Facts(look="wait", caption=[caption])


def _in_time(arrived_at: str | None, until: datetime | None) -> bool:
    return until is None or arrived_at is None or datetime.fromisoformat(arrived_at) <= until
