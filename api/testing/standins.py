"""The model, the tools and the providers, as a recording has them."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, get_type_hints

from pydantic import PydanticUserError, TypeAdapter

from phasegate.core.errors import Declined, ToolError
from phasegate.core.receipt import Receipt
from phasegate.core.run import Event
from phasegate.gating.schemas import Schema
from phasegate.gating.tools import FunctionTool, Tool
from phasegate.nodes import calling
from phasegate.nodes.effect import Effect
from phasegate.nodes.model.client import Mode
from phasegate.nodes.model.failures import ModelUnavailable
from phasegate.nodes.model.phase import Model
from phasegate.nodes.model.wire import Answer, Request
from phasegate.nodes.phase import Phase
from phasegate.nodes.turn import Turn
from phasegate.testing.recording import Act, Recording, acts


class StandIns:
    """Also stands for the Engine's Models, and for each of their Clients."""

    def __init__(self, recording: Recording, mode: Mode) -> None:
        self.recording, self.mode = recording, mode
        self.done: list[Act] = []
        """What the replay has committed."""
        self.unanswered: set[int] = set()
        """The places at which the model was asked for a move that the recording lacks."""
        self._used: set[int] = set()

    def phase(self, phase: Phase) -> Phase:
        if isinstance(phase, Effect):
            return replace(phase, function=self._send, lookup=phase.lookup and self._look_up, record=None)
        if isinstance(phase, Model):
            tools = [
                _RecordedTool(name=t.name, description="", when=t.when, retries=0, real=t, recorded=self._recorded_call)
                for t in phase.tools
            ]
            return replace(phase, tools=tools)
        return phase

    def client(self, model: object = None) -> "StandIns | None":
        return self if self.recording.has_model else None

    async def request(
        self, turn: Turn, request: Request, seconds: float, purpose: str | None = None, label: str | None = None
    ) -> Answer:
        if purpose == "summary":  # only a model would read it
            return Answer()
        if answers := self.recording.answers[place := self._place(turn), purpose, label]:
            return answers.pop(0)
        self.unanswered |= {place} if purpose is None else set()
        raise ModelUnavailable("The recording has no answer here.")

    def _place(self, turn: Turn) -> int:
        return len(acts(turn.events, self.done))

    def _ahead(self, ctx: Any) -> list[Event]:
        return [act.event for act in self.recording.acts[self._place(ctx._scene._turn) :]]

    def _recorded_call(self, ctx: Any, tool: str, arguments: dict[str, Any]) -> dict[str, Any] | None:
        for event in (ahead := self._ahead(ctx)):
            is_open = event.kind == "call" and event.step == ahead[0].step and event.seq not in self._used
            if is_open and (event.data["tool"], event.data["arguments"]) == (tool, arguments):
                self._used.add(event.seq)
                return None if event.data["outcome"] == "refused" else event.data
        return None

    async def _send(self, ctx: Any, *_: object) -> Receipt:
        if (receipt := await self._look_up(ctx)) is None:
            raise ConnectionError("The recording has no receipt here.")
        return receipt

    async def _look_up(self, ctx: Any, *_: object) -> Receipt | None:
        word = next((event.data for event in self._ahead(ctx)[:1] if event.kind == "operation"), {})
        if word.get("status") == "declined":
            raise Declined(word.get("reason", ""))
        if word.get("status") in ("done", "pending"):
            return Receipt(word.get("reference", ""), pending=word["status"] == "pending")
        return None


@dataclass(eq=False, kw_only=True)
class _RecordedTool(Tool[Any, Any]):
    """The real tool checks the arguments. It is run, which is safe, only if the journal lacks its whole result."""

    real: Tool[Any, Any]
    recorded: Callable[[Any, str, dict[str, Any]], dict[str, Any] | None]

    @property
    def parameters(self) -> Schema:
        return self.real.parameters or {}

    def _bind(self, arguments: dict[str, Any]) -> tuple[Callable[..., Any], bool]:
        bound = None if self.real.parameters is None else self.real._bind(arguments)  # a remote tool stays unloaded

        async def answer(ctx: Any) -> Any:
            if (call := self.recorded(ctx, self.name, arguments)) is None:
                raise ToolError("The recording has no result for this call.")
            if call["outcome"] != "ok":
                raise ToolError(call["result"])
            with suppress(ValueError, NameError, PydanticUserError):
                return self._value(call["result"])
            if bound is None:
                return call["result"]
            function, takes_context = bound
            blocking = not calling.is_async(function)
            return await calling.run(partial(function, ctx) if takes_context else function, blocking=blocking)

        return answer, True

    def _value(self, text: str) -> Any:
        """What the tool returned, from the text that the model was shown."""
        if text.endswith(" more characters cut]"):
            raise ValueError("Only the start of it was kept.")
        if not isinstance(self.real, FunctionTool):
            with suppress(ValueError):
                return value if isinstance(value := json.loads(text), dict | list) else text
            return text
        if (kind := get_type_hints(self.real.function).get("return", Any)) in (Any, object):
            raise ValueError("Its type is not declared.")
        adapter = TypeAdapter(kind)
        with suppress(ValueError):
            if not isinstance(value := adapter.validate_json(text, by_name=True), str):
                return value
        return adapter.validate_python(text)
