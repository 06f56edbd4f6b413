"""A guard that the caller passes with a plain yes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from phasegate.core import events
from phasegate.core.errors import WorkflowError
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
    reads: Function | None
    yes: str
    no: str
    other: str
    keeps_passes: bool

    @cached_property
    def edges(self) -> Sequence[Edge]:
        yes = Edge(self.yes, "yes", passes=True, completes=True)
        return [yes, Edge(self.no, "no", clears=True), Edge(self.other, "other", clears=not self.keeps_passes)]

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
        answer = await self._read(step, message.entry.text, asked)
        if answer and (is_outdated or message.after_seq < asked):  # it is a yes to something else
            return await self._put_question(step)
        return self.move({True: "yes", False: "no", None: "other"}[answer])

    async def _read(self, step: StepContext, text: str, asked: int) -> bool | None:
        if self.reads is None:
            replies = (each for each in step.work.transcript if each.seq == asked and each.kind == events.Reply.kind)
            return read_answer(text, next((each.data["text"] for each in replies), ""))
        # It gets a copy, since it must not change the payload that the caller was asked about.
        if not isinstance(answer := await step.call(self.reads, text, copy=True), bool | None):
            raise WorkflowError(
                f"The `reads` of {self.name!r} must return True, False or None, not {type(answer).__name__}."
            )
        return answer

    async def is_needed(self, step: StepContext) -> bool:
        """An answer of "not needed" holds until the payload changes or a message arrives."""
        earlier = step.guards.held(self.name, self.of)
        still_skipped = earlier is not None and earlier.skipped and earlier.heard == step.work.snapshot.heard
        return not still_skipped and await step.needs(self.needed)

    async def _put_question(self, step: StepContext) -> Stop:
        step.work.withdraw_choices()  # they were offered for another question
        step.work.announce(await step.words(self.ask))
        return Stop(Status.NEEDS_INPUT, listens=True)

    def problems(self, phases: Phases, state: State) -> Iterator[str]:
        yield from checks.words(ask=self.ask)
        yield from checks.functions("ctx", needed=self.needed)
        yield from checks.functions("ctx, text", reads=self.reads)
        yield from checks.field(self.of, state)

    def describe(self) -> Description:
        return ConfirmDescription(**self.described("of", given=["needed", "reads"]), ask=describe_words(self.ask))


class ConfirmDescription(Description, kind="confirm"):
    loosened_by = {"of": changed, "needed": added, "reads": added}

    of: str
    ask: str | Computed
    needed: bool
    reads: bool = False

    @cached_property
    def facts(self) -> Facts:
        yes = "a yes that the workflow's own code reads" if self.reads else "a plain yes"
        return Facts(
            look="confirm",
            caption=["guard: caller confirms", *["if needed"] * self.needed],
            instant=[edge for edge in self.edges if edge.passes and self.needed],
            consent=ConsentFacts(self.of, f"The caller, with {yes}", self.needed, is_from_caller=True),
        )
