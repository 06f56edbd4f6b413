"""A model works with a fixed set of tools. The phase's function reads their results, and decides where to go."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

from phasegate.core import events
from phasegate.core.errors import ToolError, WorkflowError
from phasegate.core.jsontext import digest
from phasegate.core.run import INTERRUPTED, Status
from phasegate.core.text import explain, listed
from phasegate.gating import loops
from phasegate.gating.calls import Call, Result, Results
from phasegate.gating.grounding import OneOf
from phasegate.gating.limits import LimitReached, only_reserve_left, out_of_time, reserved_seconds
from phasegate.gating.offers import offer
from phasegate.gating.tools import RunnableTool
from phasegate.nodes import checks
from phasegate.nodes.calling import Function, Words, name_of
from phasegate.nodes.chat import refusals
from phasegate.nodes.chat.client import Client
from phasegate.nodes.chat.failures import MessageRefused, ModelLate, ModelUnavailable
from phasegate.nodes.chat.messages import Answer
from phasegate.nodes.chat.models import Mode, ModelChoice
from phasegate.nodes.chat.schema_mode import SAY
from phasegate.nodes.contract import Edge, Outcome, Phase, Phases, State, Stay, Stop, Traits
from phasegate.nodes.description import Description, describe_words
from phasegate.nodes.kinds.model import summary
from phasegate.nodes.kinds.model.description import ModelDescription, describe_tool
from phasegate.nodes.kinds.model.execute import execute
from phasegate.nodes.kinds.model.prompting import Prompting
from phasegate.nodes.kinds.model.records import Records
from phasegate.nodes.signatures import takes
from phasegate.nodes.step_context import StepContext

Shown = dict[str, RunnableTool]

MAX_FACTS = 20

NO_MODEL = (
    "No model is configured, so this ran on rules. To connect one, set PHASEGATE_MODEL and OPENAI_API_KEY, "
    "or pass model= to the Engine."
)


class _GaveUp(Exception):
    """The phase's tries are used up, or it went on looping after its nudge."""

    def __init__(self, limit: str, why: str) -> None:
        self.limit, self.why = limit, why


@dataclass(eq=False, kw_only=True)
class Model(Phase):
    kind = "model"
    replaceable = ("tools", "fallback", "facts", "mode")

    function: Function
    targets: Sequence[str]
    prompt: Words
    tools: Sequence[RunnableTool]
    facts: Sequence[Function]
    talks: bool
    reply: Function | None
    fallback: Function | None
    tries: int
    mode: Mode | None
    model: "ModelChoice | None"

    @cached_property
    def edges(self) -> Sequence[Edge]:
        return [Edge(target, clears=True, completes=True) for target in self.targets]

    @cached_property
    def traits(self) -> Traits:
        return Traits(talks=self.talks, tools=self.tools, model=self.model)

    async def run(self, step: StepContext) -> Outcome:
        visit = step.work.snapshot.visit
        if visit.asked is not None or (self.talks and step.work.entered_as in INTERRUPTED):
            if step.work.hear():
                step.work.forget_announcement()
                step.work.save()  # the message has been heard, whatever becomes of the answer
            elif visit.asked is not None:
                return Stop(Status.NEEDS_INPUT, listens=True)
        shown = {tool.name: tool for tool in self.tools if tool.when is None or await step.call(tool.when, copy=True)}
        try:
            if (outcome := await self._by_model(step, shown)) is not None:
                return outcome
            step.work.update_attempts(gave_up=True)
            return await self._by_fallback(step, shown)
        except _GaveUp as stop:
            reply = f"I could not finish, because {stop.why}."
            return Stop(Status.LIMIT_REACHED, listens=self.talks, reply=reply, limit=stop.limit)

    async def _by_model(self, step: StepContext, shown: Shown) -> Outcome | None:
        """None hands the step to the fallback, and the notes say why."""
        snapshot, limits, client = step.work.snapshot, step.limits, step.models.client(self.model)
        if self.fallback is None:
            if client is None:
                raise WorkflowError(
                    f"Phase {self.name!r} needs a model. Pass model= to the Engine, or give it a fallback."
                )
            try:
                return await self._move(step, client, shown, reserve=0)
            except ModelLate:
                raise out_of_time(limits) from None
        if client is None:
            step.work.note(NO_MODEL, internal=True)
        elif snapshot.spent.model_lost or snapshot.effort.gave_up:
            pass  # noted when it happened
        elif only_reserve_left(limits, snapshot.spent, step.seconds_left):
            step.work.note("The turn was near its limit, so the fallback's rules finished it.", internal=True)
        else:
            return await self._try_model(step, client, shown)
        return None

    async def _try_model(self, step: StepContext, client: Client, shown: Shown) -> Outcome | None:
        try:
            return await self._move(step, client, shown, reserve=reserved_seconds(step.limits))
        except ModelUnavailable as failure:
            step.work.lose_model()
            step.work.note(f"The fallback's rules were used from {self.name} on, because {failure.why}.", internal=True)
        except _GaveUp as stop:
            step.work.update_attempts(moves=[])
            step.work.note(f"The fallback's rules were used in {self.name}, because {stop.why}.", internal=True)
        except LimitReached as reached:
            if reached.limit != "context":
                raise
            step.work.note(
                f"The fallback's rules were used in {self.name}, because it was too much for the model to read.",
                internal=True,
            )
        return None

    async def _move(self, step: StepContext, client: Client, shown: Shown, reserve: float) -> Outcome:
        shown, records = await _loaded(step, shown), Records(step)
        prompt = await step.words(self.prompt) + await records.facts(self.facts)
        grounds = await records.grounds(shown.values())
        offers = {name: made for name, tool in shown.items() if (made := offer(tool, grounds))}
        shown, mode = {name: shown[name] for name in offers}, self.mode or step.models.mode
        prompting = Prompting(step, client, prompt, offers, mode, self.talks, is_screened=self.reply is not None)
        try:
            answer = await prompting.next_move(step.seconds_left - reserve)
        except MessageRefused as refused:
            return self._after_refusal(step, refused)
        if not answer.calls:
            return await self._reply(step, answer, shown)
        beside = {"text": None if answer.fault else answer.text or None, "opaque": answer.opaque}
        results = await execute(
            step, answer.calls, shown, grounds, by="model", seconds=step.seconds_left - reserve / 2, **beside
        )
        if (outcome := await self._decide(step, results)) is not None:
            return outcome
        # Calls that were cut off all look alike, but the model is not repeating itself.
        if answer.ending != "length" and (loop := _loop(step, results)) is not None:
            if step.work.snapshot.effort.nudged:
                raise _GaveUp("loop", "the model kept repeating itself")
            step.work.update_attempts(nudged=True)
            step.work.record(events.Nudge(text=f"{loop} Use what you have, or do something else."))
        return Stay() if any(result.outcome == "ok" for result in results) else self._spend_try(step)

    def _after_refusal(self, step: StepContext, refused: MessageRefused) -> Stop:
        """Say so. The reply's event lists what was refused, and later requests leave that out."""
        blamed = refusals.to_blame(summary.unsummarised(step), refused)
        if not self.talks:
            step.work.say(f"I had to leave your message out, because {refused.why}.", refused=blamed)
            raise _GaveUp("refused", refused.why)
        advice = "describe it in words, or send another kind of file" if refused.for_files else "put it another way"
        # The model's own words would get past the phase's `reply`, which cannot ask it for others.
        own = refused.words if self.reply is None else ""
        step.work.say(own or f"I could not answer that, because {refused.why}. Please {advice}.", refused=blamed)
        return _say(step, "")

    async def _reply(self, step: StepContext, answer: Answer, shown: Shown) -> Outcome:
        fault, text = answer.fault, answer.text
        if fault is None and not (self.talks and text):
            fault = (
                f"Call a tool: {listed(shown)}." if not self.talks else "Your answer was empty. Reply, or call a tool."
            )
        if fault is None and self.reply is not None:
            try:
                text = await step.call(self.reply, text)
            except ToolError as error:
                fault = f"Your reply was withheld from the user. {error}"
        if fault is None:
            return _say(step, text, answer.choices)
        step.work.record(events.Nudge(text=fault))
        return self._spend_try(step)

    def _spend_try(self, step: StepContext) -> Stay:
        step.work.update_attempts(tries=(tries := step.work.snapshot.effort.tries + 1))
        if tries >= self.tries:
            raise _GaveUp("tries", f"the model gave nothing usable in {self.tries} tries")
        return Stay()

    async def _by_fallback(self, step: StepContext, shown: Shown) -> Outcome:
        assert self.fallback is not None
        given = await step.call(self.fallback)
        if isinstance(given, str) and self.talks:
            return _say(step, given)
        calls = [given] if isinstance(given, Call) else given
        if not (isinstance(calls, list | tuple) and calls and all(isinstance(each, Call) for each in calls)):
            wanted = "one or more Calls, or a reply" if self.talks else "one or more Calls"
            raise WorkflowError(f"The fallback of {self.name!r} must return {wanted}.")
        await _loaded(step, {each.tool: shown[each.tool] for each in calls if each.tool in shown})
        called = [shown[each.tool] for each in calls if each.tool in shown]
        results = await execute(
            step, calls, shown, await Records(step).grounds(called), by="fallback", seconds=step.seconds_left
        )
        if (outcome := await self._decide(step, results)) is not None:
            return outcome
        if _loop(step, results) is not None:
            raise _GaveUp("loop", "the fallback's rules made no progress")
        return Stay()

    async def _decide(self, step: StepContext, results: list[Result]) -> Outcome | None:
        if all(result.outcome == "refused" for result in results):
            return None
        before = len(step.work.recorded(events.Reply))
        if (target := await step.call(self.function, Results(results))) is not None:
            return self.move_to(target)
        return _say(step, "") if self.talks and len(step.work.recorded(events.Reply)) > before else None

    def problems(self, phases: Phases, state: State) -> Iterator[str]:
        yield from checks.words(prompt=self.prompt)
        yield from checks.functions("ctx", fallback=self.fallback)
        yield from checks.functions("ctx, text", reply=self.reply)
        yield from checks.functions("ctx, results", function=self.function)
        for name, count in Counter([SAY, *(tool.name for tool in self.tools)]).items():
            if count > 1:
                yield f"has a second tool named {name!r}. Rename it."
        for tool in self.tools:
            tool.check()
            if not all(takes(each.values, "ctx") for each in tool.markers.values() if isinstance(each, OneOf)):
                yield f"has a tool, {tool.name}, whose OneOf needs a function that takes (ctx)."
        if not self.tools:
            yield "has no tools, so it could never be left. For one question to a model, use ctx.ask in a code phase."
        if self.tries < 1 or self.mode not in (None, *get_args(Mode)):
            yield "needs `tries` of at least 1, and a `mode` of 'tools', 'schema' or 'guided'."
        if len(self.facts) > MAX_FACTS or not all(takes(each, "ctx") for each in self.facts):
            yield f"needs `facts` to be a list of at most {MAX_FACTS} functions that take (ctx)."

    def describe(self) -> Description:
        options = self.described("talks", "tries", "mode", given=["reply", "fallback"])
        tools, prompt = [*map(describe_tool, self.tools)], describe_words(self.prompt)
        return ModelDescription(
            **options, prompt=prompt, tools=tools, own_model=self.model is not None, reads=[*map(name_of, self.facts)]
        )


def _say(step: StepContext, text: object, choices: Sequence[str] = ()) -> Stop:
    if not isinstance(text, str):
        raise WorkflowError(f"The `reply` of {step.work.snapshot.visit.phase!r} must return text, or raise ToolError.")
    step.work.say(text, choices=[*choices] or None)
    step.work.announce()
    return Stop(Status.NEEDS_INPUT, listens=True)


def _loop(step: StepContext, results: list[Result]) -> str | None:
    step.work.state.settle()
    snapshot = step.work.snapshot
    moves = [*snapshot.effort.moves, loops.move_of(results, digest(snapshot.state)[:8])][-loops.MEMORY :]
    step.work.update_attempts(moves=moves)
    return loops.find_loop(moves)


async def _loaded(step: StepContext, shown: Shown) -> Shown:
    """The tools that can be described. One whose server is down is left out, and the phase goes on without it."""
    for tool in shown.values():
        if tool.parameters is None:
            try:
                await tool.load(min(tool.timeout, step.seconds_left / 2))
            except Exception as error:
                step.work.note(f"The tool {tool.name} was not available.", internal=True)
                step.work.record(events.ToolDown(tool=tool.name, error=explain(error)))
    return {name: tool for name, tool in shown.items() if tool.parameters is not None}
