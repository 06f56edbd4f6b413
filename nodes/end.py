from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from phasegate.core.run import Status
from phasegate.nodes.calling import words
from phasegate.nodes.phase import Edge, Outcome, Park, Phase, Words
from phasegate.nodes.turn import Turn


@dataclass(eq=False, kw_only=True)
class End(Phase):
    """An outcome. With `reopen`, a later message starts the run again from there."""

    kind = "end"
    metered = False

    status: Status
    reply: Words
    reopen: str | None

    @cached_property
    def edges(self) -> Sequence[Edge]:
        return [] if self.reopen is None else [Edge(self.reopen, "reopen", clears=True, completes=True)]

    async def step(self, turn: Turn) -> Outcome:
        visit = turn.snapshot.visit
        if visit.asked is None:
            turn.say(await words(turn, self.reply))
            visit.asked = turn.seq
        elif self.reopen is not None and turn.hear(news_at=visit.asked):  # an outcome must not be lost unread
            return self.go("reopen")
        return Park(self.status, listens=self.reopen is not None)
