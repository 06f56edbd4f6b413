from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from phasegate.checkpoints.snapshot import Stop
from phasegate.core.errors import ToolError, WorkflowError
from phasegate.core.jsontext import digest
from phasegate.core.run import INTERRUPTED, Status
from phasegate.core.text import explain, listed
from phasegate.gating import loops
from phasegate.gating.calls import Call, Result, Results
from phasegate.gating.limits import LimitReached, only_reserve_left, out_of_time, reserved_seconds
from phasegate.gating.tools import Tool
from phasegate.nodes.calling import call, words
from phasegate.nodes.model.client import Client, Mode
from phasegate.nodes.model.execute import execute
from phasegate.nodes.model.failures import ModelLate, ModelUnavailable
from phasegate.nodes.model.prompting import Prompting, describe
from phasegate.nodes.model.wire import Answer
from phasegate.nodes.phase import Edge, Function, Outcome, Park, Phase, Stay, Words
from phasegate.nodes.turn import Turn

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

Shown = dict[str, Tool[Any, Any]]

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
    """A model working with a fixed set of tools. Its function reads their results and decides where to go."""

    kind = "model"

    function: Function
    targets: Sequence[str]
    prompt: Words
    tools: Sequence[Tool[Any, Any]]
    talks: bool
    reply: Function | None
    fallback: Function | None
    tries: int
    mode: Mode | None
    model: "BaseChatModel | None"

    @cached_property
    def edges(self) -> Sequence[Edge]:
        return [Edge(target, clears=True, completes=True) for target in self.targets]

    async def step(self, turn: Turn) -> Outcome:
        visit = turn.snapshot.visit
        if visit.asked is not None or (self.talks and turn.entered_as in INTERRUPTED):
            if turn.hear():
                visit.asked = None
                turn.save()  # the message has been heard, whatever becomes of the answer
            elif visit.asked is not None:
                return Park(Status.NEEDS_INPUT, listens=True)
        shown = {tool.name: tool for tool in self.tools if tool.when is None or await call(turn, tool.when, copy=True)}
        try:
            if (outcome := await self._by_model(turn, shown)) is not None:
                return outcome
            turn.snapshot.effort.gave_up = True
            return await self._by_fallback(turn, shown)
        except _GaveUp as stop:
            reply = f"I could not finish, because {stop.why}."
            return Park(Status.LIMIT_REACHED, listens=self.talks, stop=Stop(reply=reply, limit=stop.limit))

    async def _by_model(self, turn: Turn, shown: Shown) -> Outcome | None:
        """None hands the step to the fallback, and the notes say why."""
        snapshot, limits, client = turn.snapshot, turn.blueprint.limits, turn.services.models.client(self.model)
        if self.fallback is None:
            if client is None:
                raise WorkflowError(
                    f"Phase {self.name!r} needs a model. Pass model= to the Engine, or give it a fallback."
                )
            try:
                return await self._move(turn, client, shown, reserve=0)
            except ModelLate:
                raise out_of_time(limits) from None
        if client is None:
            turn.note(NO_MODEL)
        elif snapshot.spent.model_lost or snapshot.effort.gave_up:
            pass  # noted when it happened
        elif only_reserve_left(limits, snapshot.spent, turn.seconds_left):
            turn.note("The turn was near its limit, so the fallback's rules finished it.")
        else:
            return await self._try_model(turn, client, shown)
        return None

    async def _try_model(self, turn: Turn, client: Client, shown: Shown) -> Outcome | None:
        try:
            return await self._move(turn, client, shown, reserve=reserved_seconds(turn.blueprint.limits))
        except ModelUnavailable as failure:
            turn.snapshot.spent.model_lost = True
            turn.note(f"The fallback's rules were used from {self.name} on, because {failure.why}.")
        except _GaveUp as stop:
            turn.snapshot.effort.moves = []
            turn.note(f"The fallback's rules were used in {self.name}, because {stop.why}.")
        except LimitReached as reached:
            if reached.limit != "context":
                raise
            turn.note(f"The fallback's rules were used in {self.name}, because it was too much for the model to read.")
        return None

    async def _move(self, turn: Turn, client: Client, shown: Shown, reserve: float) -> Outcome:
        shown = await _loaded(turn, shown)
        native = (self.mode or turn.services.models.mode) == "tools"
        prompting = Prompting(
            turn, client, await words(turn, self.prompt), describe(shown.values()), native, self.talks
        )
        answer = await prompting.next_move(turn.seconds_left - reserve)
        if not answer.calls:
            return await self._reply(turn, answer, shown)
        results = await execute(turn, answer.calls, shown, by="model", seconds=turn.seconds_left - reserve / 2)
        if (outcome := await self._decide(turn, results)) is not None:
            return outcome
        if (loop := _loop(turn, results)) is not None:
            if turn.snapshot.effort.nudged:
                raise _GaveUp("loop", "the model kept repeating itself")
            turn.snapshot.effort.nudged = True
            turn.record("nudge", text=f"{loop} Use what you have, or do something else.")
        return Stay() if any(result.outcome == "ok" for result in results) else self._spend_try(turn)

    async def _reply(self, turn: Turn, answer: Answer, shown: Shown) -> Outcome:
        fault, text = answer.fault, answer.text
        if fault is None and not (self.talks and text):
            fault = (
                f"Call a tool: {listed(shown)}." if not self.talks else "Your answer was empty. Reply, or call a tool."
            )
        if fault is None and self.reply is not None:
            try:
                text = await call(turn, self.reply, text)
            except ToolError as error:
                fault = f"Your reply was withheld from the user. {error}"
        if fault is None:
            return _say(turn, text)
        turn.record("nudge", text=fault)
        return self._spend_try(turn)

    def _spend_try(self, turn: Turn) -> Stay:
        turn.snapshot.effort.tries += 1
        if turn.snapshot.effort.tries >= self.tries:
            raise _GaveUp("tries", f"the model gave nothing usable in {self.tries} tries")
        return Stay()

    async def _by_fallback(self, turn: Turn, shown: Shown) -> Outcome:
        assert self.fallback is not None
        given = await call(turn, self.fallback)
        if isinstance(given, str) and self.talks:
            return _say(turn, given)
        calls = [given] if isinstance(given, Call) else given
        if not (isinstance(calls, list | tuple) and calls and all(isinstance(each, Call) for each in calls)):
            wanted = "one or more Calls, or a reply" if self.talks else "one or more Calls"
            raise WorkflowError(f"The fallback of {self.name!r} must return {wanted}.")
        await _loaded(turn, {each.tool: shown[each.tool] for each in calls if each.tool in shown})
        results = await execute(turn, calls, shown, by="fallback", seconds=turn.seconds_left)
        if (outcome := await self._decide(turn, results)) is not None:
            return outcome
        if _loop(turn, results) is not None:
            raise _GaveUp("loop", "the fallback's rules made no progress")
        return Stay()

    async def _decide(self, turn: Turn, results: list[Result]) -> Outcome | None:
        if all(result.outcome == "refused" for result in results):
            return None
        before = len(turn.events)
        if (target := await call(turn, self.function, Results(results))) is not None:
            return self.go_to(target)
        has_spoken = self.talks and any(event.kind == "reply" for event in turn.events[before:])
        return _await_answer(turn) if has_spoken else None


def _say(turn: Turn, text: object) -> Park:
    if not isinstance(text, str):
        raise WorkflowError(f"The `reply` of {turn.snapshot.visit.phase!r} must return text, or raise ToolError.")
    turn.say(text)
    return _await_answer(turn)


def _await_answer(turn: Turn) -> Park:
    turn.snapshot.visit.asked = turn.seq
    return Park(Status.NEEDS_INPUT, listens=True)


def _loop(turn: Turn, results: list[Result]) -> str | None:
    turn.state.settle()
    effort = turn.snapshot.effort
    effort.moves = [*effort.moves, loops.move_of(results, digest(turn.snapshot.state)[:8])][-loops.MEMORY :]
    return loops.find_loop(effort.moves)


async def _loaded(turn: Turn, shown: Shown) -> Shown:
    """The tools that can be described. One whose server is down is left out, and the phase goes on without it."""
    for tool in shown.values():
        if tool.parameters is None:
            try:
                await tool._load(min(tool.timeout, turn.seconds_left / 2))
            except Exception as error:
                turn.note(f"The tool {tool.name} was not available.")
                turn.record("tool_down", tool=tool.name, error=explain(error))
    return {name: tool for name, tool in shown.items() if tool.parameters is not None}
