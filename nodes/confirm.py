from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from phasegate.core.run import Status
from phasegate.nodes import passes
from phasegate.nodes.answers import read_answer
from phasegate.nodes.calling import call, words
from phasegate.nodes.phase import Edge, Function, Outcome, Park, Phase, Words
from phasegate.nodes.turn import Turn


@dataclass(eq=False, kw_only=True)
class Confirm(Phase):
    """A guard that the caller passes with a plain yes."""

    kind = "confirm"

    of: str
    ask: Words
    needed: Function | None
    yes: str
    no: str
    other: str

    @cached_property
    def edges(self) -> Sequence[Edge]:
        yes = Edge(self.yes, "yes", passes=True, completes=True)
        return [yes, Edge(self.no, "no", clears=True), Edge(self.other, "other", clears=True)]

    async def step(self, turn: Turn) -> Outcome:
        turn.state.payload(self.of)
        asked = turn.snapshot.visit.asked
        if asked is None:
            return await self._put_question(turn) if await self.is_needed(turn) else self.go("yes", skipped=True)
        if (message := turn.hear()) is None:
            return Park(Status.NEEDS_INPUT, listens=True)
        answer = read_answer(message.data["text"])
        if answer and message.after_seq < asked:  # a yes to something else, since the question had not been put
            return await self._put_question(turn)
        return self.go({True: "yes", False: "no", None: "other"}[answer])

    async def is_needed(self, turn: Turn) -> bool:
        """An answer of "not needed" holds until the payload changes or a message arrives."""
        earlier = passes.held(turn, self.name, self.of)
        if earlier is not None and earlier.skipped and earlier.heard == turn.snapshot.heard:
            return False
        return self.needed is None or await is_needed(turn, self.needed)

    async def _put_question(self, turn: Turn) -> Park:
        turn.say(await words(turn, self.ask))
        turn.snapshot.visit.asked = turn.seq
        return Park(Status.NEEDS_INPUT, listens=True)


async def is_needed(turn: Turn, needed: Function) -> bool:
    """Only False skips a guard, so that a function which forgets to return cannot."""
    return await call(turn, needed) is not False
