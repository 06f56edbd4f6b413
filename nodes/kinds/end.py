"""An outcome of the run. With `reopen`, a later message starts the run again from that phase."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from phasegate.checkpoints.work.standing import Standing
from phasegate.core.run import OUTCOMES, Status
from phasegate.core.text import listed
from phasegate.nodes import checks
from phasegate.nodes.calling import Words
from phasegate.nodes.contract import Edge, Outcome, Phase, Phases, State, Stop, Traits
from phasegate.nodes.description import Description, EndFacts, Facts, dropped
from phasegate.nodes.step_context import StepContext
from phasegate.nodes.writes import undoing


@dataclass(eq=False, kw_only=True)
class End(Phase):
    kind = "end"
    traits = Traits(ends=True, metered=False)

    status: Status
    reply: Words
    reopen: str | None
    undo: bool

    @cached_property
    def edges(self) -> Sequence[Edge]:
        return [] if self.reopen is None else [Edge(self.reopen, "reopen", clears=True, completes=True)]

    async def run(self, step: StepContext) -> Outcome:
        if (announced := step.work.snapshot.visit.asked) is None:
            if self.undo and (originals := step.work.snapshot.undoable):
                return undoing.begin(step, originals)
            standing = Standing(step.work)
            stands = f" This still stands: {done}." if self.undo and (done := standing.in_words()) else ""
            step.work.announce(await step.words(self.reply) + stands)
            standing.reach_end(has_completed=self.status is Status.COMPLETED)
        elif (
            self.reopen and not step.work.row.parent and step.work.hear(news_at=announced)
        ):  # an outcome must not be lost unread
            return self.move("reopen")
        return Stop(self.status, listens=self.reopen is not None and step.work.row.parent is None)

    def problems(self, phases: Phases, state: State) -> Iterator[str]:
        yield from checks.words(reply=self.reply)
        if self.status not in OUTCOMES:
            yield f"cannot end a run as {self.status!r}. Use one of {listed(OUTCOMES)}."

    def describe(self) -> Description:
        return EndDescription(**self.described("undo"), status=str(self.status))


class EndDescription(Description, kind="end"):
    loosened_by = {"undo": dropped}

    status: str
    undo: bool = False

    @cached_property
    def facts(self) -> Facts:
        succeeds = self.status == "completed"
        return Facts(
            look="completed" if succeeds else "end",
            caption=[f"end: {self.status}", *["undoes writes first"] * self.undo],
            end=EndFacts(fails=self.undo or not succeeds, undoes=self.undo),
        )
