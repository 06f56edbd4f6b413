from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from phasegate.nodes.calling import call
from phasegate.nodes.phase import Edge, Function, Outcome, Phase
from phasegate.nodes.turn import Turn


@dataclass(eq=False, kw_only=True)
class Code(Phase):
    """A function that returns the next phase. With `passes`, it is a guard."""

    kind = "code"

    function: Function
    targets: Sequence[str]
    passes: str | None

    @cached_property
    def edges(self) -> Sequence[Edge]:
        if self.passes is None:
            return [Edge(target, completes=True) for target in self.targets]
        passing = Edge(self.passes, "passes", passes=True, completes=True)
        return [passing if target == self.passes else Edge(target, clears=True) for target in self.targets]

    async def step(self, turn: Turn) -> Outcome:
        return self.go_to(await call(turn, self.function))
