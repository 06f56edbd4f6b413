"""A guard that the caller passes with a plain yes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from phasegate.core.run import Status
from phasegate.nodes import checks
from phasegate.nodes.calling import Function, Words
from phasegate.nodes.contract import Edge, Outcome, Phase, Phases, State, Stop, Traits
from phasegate.nodes.description import Computed, ConsentFacts, Description, Facts, added, changed, describe_words
from phasegate.nodes.kinds.yes_or_no import read_answer
from phasegate.nodes.step_context import StepContext


@dataclass(eq=False, kw_only=True)
class Confirm(Phase):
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

    @cached_property
    def traits(self) -> Traits:
        return Traits(payload=self.of, skippable=self.needed is not None)

    async def run(self, step: StepContext) -> Outcome:
        step.work.state.payload(self.of)
        if (asked := step.work.snapshot.visit.asked) is None:
            return await self._put_question(step) if await self.is_needed(step) else self.move("yes", skipped=True)
        is_outdated = self.of in step.work.state.changed_by_deploy
        if (message := step.work.hear()) is None:
            return await self._put_question(step) if is_outdated else Stop(Status.NEEDS_INPUT, listens=True)
        question = next(
            (each.data["text"] for each in step.work.transcript if each.seq == asked and each.kind == "reply"), ""
        )
        answer = read_answer(message.entry.text, question)
        if answer and (is_outdated or message.after_seq < asked):  # it is a yes to something else
            return await self._put_question(step)
        return self.move({True: "yes", False: "no", None: "other"}[answer])

    async def is_needed(self, step: StepContext) -> bool:
        """An answer of "not needed" holds until the payload changes or a message arrives."""
        earlier = step.guards.held(self.name, self.of)
        still_skipped = earlier is not None and earlier.skipped and earlier.heard == step.work.snapshot.heard
        return not still_skipped and await step.needs(self.needed)

    async def _put_question(self, step: StepContext) -> Stop:
        step.work.announce(await step.words(self.ask))
        return Stop(Status.NEEDS_INPUT, listens=True)

    def problems(self, phases: Phases, state: State) -> Iterator[str]:
        yield from checks.words(ask=self.ask)
        yield from checks.functions("ctx", needed=self.needed)
        yield from checks.field(self.of, state)

    def describe(self) -> Description:
        return ConfirmDescription(**self.described("of", given=["needed"]), ask=describe_words(self.ask))


class ConfirmDescription(Description, kind="confirm"):
    loosened_by = {"of": changed, "needed": added}

    of: str
    ask: str | Computed
    needed: bool

    @cached_property
    def facts(self) -> Facts:
        return Facts(
            look="confirm",
            caption=["guard: caller confirms", *["if needed"] * self.needed],
            instant=[edge for edge in self.edges if edge.passes and self.needed],
            consent=ConsentFacts(self.of, "The caller, with a plain yes", self.needed, is_from_caller=True),
        )
