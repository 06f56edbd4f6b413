"""An outcome of the run. With `reopen`, a later message starts the run again from that phase."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from phasegate.core.run import OUTCOMES, Status
from phasegate.core.text import listed
from phasegate.nodes import checks
from phasegate.nodes.calling import Words
from phasegate.nodes.contract import Edge, Outcome, Phase, Phases, State, Stop, Traits
from phasegate.nodes.description import Description, Facts
from phasegate.nodes.step_context import StepContext


@dataclass(eq=False, kw_only=True)
class End(Phase):
    kind = "end"
    traits = Traits(ends=True, metered=False)

    status: Status
    reply: Words
    reopen: str | None

    @cached_property
    def edges(self) -> Sequence[Edge]:
        return [] if self.reopen is None else [Edge(self.reopen, "reopen", clears=True, completes=True)]

    async def run(self, step: StepContext) -> Outcome:
        if (announced := step.work.snapshot.visit.asked) is None:
            step.work.announce(await step.words(self.reply))
        elif self.reopen is not None and step.work.hear(news_at=announced):  # an outcome must not be lost unread
            return self.move("reopen")
        return Stop(self.status, listens=self.reopen is not None)

    def problems(self, phases: Phases, state: State) -> Iterator[str]:
        yield from checks.words(reply=self.reply)
        if self.status not in OUTCOMES:
            yield f"cannot end a run as {self.status!r}. Use one of {listed(OUTCOMES)}."

    def describe(self) -> Description:
        return EndDescription(**self.described(), status=str(self.status))


class EndDescription(Description, kind="end"):
    status: str

    @cached_property
    def facts(self) -> Facts:
        return Facts(look="completed" if self.status == "completed" else "end", caption=[f"end: {self.status}"])
