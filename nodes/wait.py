from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from pydantic import TypeAdapter

from phasegate.checkpoints.inputs import Input
from phasegate.core.run import Status
from phasegate.nodes.calling import words
from phasegate.nodes.phase import Edge, Outcome, Park, Phase, Words
from phasegate.nodes.turn import Turn


@dataclass(eq=False, kw_only=True)
class Wait(Phase):
    """A wait for a message, for the signal of the phase's name, or for time to pass."""

    kind = "wait"
    metered = False

    reply: Words
    signal: Any
    into: str | None
    timeout: timedelta | None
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
    def signal_type(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.signal)

    async def step(self, turn: Turn) -> Outcome:
        visit = turn.snapshot.visit
        just_asked = visit.asked is None
        if just_asked:
            turn.say(await words(turn, self.reply))
            visit.asked = turn.seq
            visit.until = None if self.timeout is None else turn.lease.now + self.timeout
        if self.awaits == "signal" and self._take_signal(turn):
            return self.go("signal")
        messages = turn.waiting("message") if self.awaits == "message" and not just_asked else []
        if messages and _in_time(messages[0], visit.until):
            turn.hear()
            return self.go("message")
        if visit.until is not None and visit.until <= turn.lease.now and not just_asked:
            # Whatever arrived in time must win, even if this process has yet to see it.
            turn.record("timeout", phase=self.name)
            if await turn.commit(only_if_quiet=True):
                return self.go("timer" if self.expired is None else "expired")
        if self.awaits == "message":
            return Park(Status.NEEDS_INPUT, turn.snapshot.visit.until, listens=True)
        return Park(Status.WAITING, turn.snapshot.visit.until)

    def _take_signal(self, turn: Turn) -> bool:
        for signal in turn.waiting("signal"):
            if signal.data["name"] != self.name or not _in_time(signal, turn.snapshot.visit.until):
                continue
            try:
                if self.into is not None:
                    turn.state.replace(turn.snapshot.state | {self.into: signal.data["data"]})
            except ValueError:  # the state or the code has changed since it arrived
                turn.discard(signal, f"The signal {self.name!r} did not fit the run when its turn came. Send it again.")
            else:
                turn.take(signal)
                return True
        return False


def _in_time(arrival: Input, until: datetime | None) -> bool:
    return until is None or datetime.fromisoformat(arrival.data["at"]) <= until
