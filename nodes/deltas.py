"""A reply on its way to the run's followers, before it is committed."""

from collections.abc import Iterable
from dataclasses import dataclass

from phasegate.checkpoints.work.unit import Listener, UnitOfWork
from phasegate.core.run import Event

DELTA, DISCARD = "delta", "discard"


@dataclass
class Deltas:
    """Deltas are not journalled. Each carries the `seq` of the last event that was."""

    work: UnitOfWork
    on_event: Listener
    streamed: str = ""
    """The text that followers have, and that no committed reply stands behind yet."""

    async def add(self, text: str) -> None:
        if text:
            self.streamed += text
            await self._send(DELTA, {"text": text})

    async def discard(self) -> None:
        """Tell followers to drop what has been streamed, if anything has."""
        if self.streamed:
            self.streamed = ""
            await self._send(DISCARD, {})

    async def discard_unless_among(self, replies: Iterable[str]) -> None:
        start = self.streamed.strip()[:1_000]  # a long reply is cut
        if not any(reply.startswith(start) for reply in replies):
            await self.discard()

    async def _send(self, kind: str, data: dict[str, str]) -> None:
        work = self.work
        await self.on_event(Event(work.row.seq, work.snapshot.step + 1, work.lease.now, kind, data))
