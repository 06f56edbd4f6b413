"""A function that returns the next phase. With `passes`, it is a guard."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from phasegate.nodes import checks
from phasegate.nodes.calling import Function
from phasegate.nodes.contract import Edge, Outcome, Phase, Phases, State
from phasegate.nodes.description import Description, Facts
from phasegate.nodes.step_context import StepContext


@dataclass(eq=False, kw_only=True)
class Code(Phase):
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

    async def run(self, step: StepContext) -> Outcome:
        return self.move_to(await step.call(self.function))

    def problems(self, phases: Phases, state: State) -> Iterator[str]:
        if self.passes is not None and self.passes not in self.targets:
            yield f"has passes={self.passes!r}, which its return type does not list. Add it there."
        yield from checks.functions("ctx", function=self.function)

    def describe(self) -> Description:
        return CodeDescription(**self.described())


class CodeDescription(Description, kind="code"):
    @cached_property
    def facts(self) -> Facts:
        caption = "guard: code" if self.is_guard else "code"
        return Facts(look="guard" if self.is_guard else "code", caption=[caption], instant=self.edges)
