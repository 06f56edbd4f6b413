"""Stand-ins for the model, the tools and the providers, which answer from a recording."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Callable, Generator, Iterable, Iterator
from contextlib import suppress
from contextvars import Context
from dataclasses import dataclass
from functools import partial
from itertools import islice, takewhile
from types import GenericAlias
from typing import Any, get_args, get_origin

from pydantic import PydanticUserError, TypeAdapter

from phasegate.checkpoints.work.unit import UnitOfWork
from phasegate.core.errors import Declined, ToolError
from phasegate.core.events import OperationChanged, ToolCalled, typed
from phasegate.core.receipt import Receipt
from phasegate.core.run import Event
from phasegate.gating.schemas import Schema
from phasegate.gating.tools import FunctionTool, RunnableTool
from phasegate.nodes import calling
from phasegate.nodes.chat.failures import MessageRefused, ModelUnavailable
from phasegate.nodes.chat.messages import Answer, Request
from phasegate.nodes.chat.meter import Meter
from phasegate.nodes.chat.metered import MeteredModel
from phasegate.nodes.chat.models import Mode
from phasegate.testing.recording import Act, Recording, acts

MOST_YIELDS = 500


class StandIns:
    """Replaces a workflow's tools and effects in a replay. It also acts as the Engine's Models, and as their Client."""

    work: UnitOfWork

    def __init__(self, recording: Recording, mode: Mode) -> None:
        self.recording, self.mode = recording, "tools" if mode == "guided" else mode
        self.done: list[Act] = []
        """What the replay has committed."""
        self.unanswered: set[int] = set()
        """The places at which the model was asked for a move that the recording lacks."""
        self._used: set[int] = set()

    def option(self, option: str, given: Any) -> Any:
        if option == "tools":
            recorded = self._recorded_call
            return [
                _RecordedTool(
                    name=t.name,
                    description="",
                    when=t.when,
                    retries=0,
                    real=t,
                    recorded=recorded,
                    refusal=self._recorded_refusal,
                )
                for t in given
            ]
        if option in ("facts", "mode"):  # only a model would read facts, and a guided move is recorded as one call
            return () if option == "facts" else "tools" if given == "guided" else given
        return {"send": self._send, "lookup": self._look_up, "record": None, "reverse": None}.get(option, given)

    def for_caller(self, caller: object) -> "StandIns":
        return self

    def metered(self, meter: Meter, is_over: Callable[[], bool]) -> MeteredModel:
        return MeteredModel(self.request, meter, is_over, "recorded")

    def client(self, model: object = None) -> "StandIns | None":
        return self if self.recording.has_model else None

    async def request(
        self, meter: Meter, request: Request, seconds: float, purpose: str | None = None, label: str | None = None
    ) -> Answer:
        if purpose == "summary":  # only a model would read it
            return Answer()
        if answers := self.recording.answers[place := self._place(), purpose, label]:
            if (answer := answers.pop(0)).refusal is not None:
                raise MessageRefused(answer.refusal)
            return answer
        self.unanswered |= {place} if purpose is None else set()
        raise ModelUnavailable("The recording has no answer here.")

    def _place(self) -> int:
        return len(acts(self.work.events, self.done))

    def _ahead(self) -> list[Event]:
        return [act.event for act in self.recording.acts[self._place() :]]

    def _recorded_call(self, tool: str, arguments: dict[str, Any]) -> ToolCalled | None:
        for event in (ahead := self._ahead()):
            is_open = event.kind == ToolCalled.kind and event.step == ahead[0].step and event.seq not in self._used
            if is_open and ((call := ToolCalled.of(event.data)).tool, call.arguments) == (tool, arguments):
                self._used.add(event.seq)
                return None if call.outcome == "refused" else call
        return None

    def _recorded_refusal(self, tool: str, arguments: dict[str, Any]) -> str | None:
        ahead = self._ahead()
        calls = (
            ToolCalled.of(each.data) for each in ahead if each.kind == ToolCalled.kind and each.step == ahead[0].step
        )
        return next((c.result for c in calls if (c.tool, c.arguments, c.outcome) == (tool, arguments, "refused")), None)

    async def _send(self, *arguments: object) -> Receipt:
        if (receipt := await self._look_up(*arguments)) is None:
            raise ConnectionError("The recording has no receipt here.")
        return receipt

    async def _look_up(self, *arguments: object) -> Receipt | None:
        """The next thing that the recording says of this operation, if the run got there without an input or a stop."""
        ours = [act.event.data["id"] for act in acts(self.work.events, self.done) if act.event.kind == "operation"]
        theirs = [act.event.data["id"] for act in self.recording.acts if act.event.kind == "operation"]
        wanted = dict(zip(ours, theirs, strict=False)).get(arguments[-1])
        changes = takewhile(lambda event: event.kind == OperationChanged.kind, self._ahead())
        own = [*islice((event for event in changes if event.data["id"] == wanted), 1)]
        if own and own[0].data["status"] in ("declined", "done", "pending"):
            for _ in range(MOST_YIELDS):  # the items of a wave are answered in the order in which they were then
                if self._ahead()[:1] == own:
                    break
                await asyncio.sleep(0)
        match [*map(typed, own)]:
            case [OperationChanged(status="declined", reason=reason)]:
                raise Declined(reason or "")
            case [OperationChanged(status="done" | "pending" as status, reference=reference)]:
                return Receipt(reference or "", pending=status == "pending")
        return None


@dataclass(eq=False, kw_only=True)
class _RecordedTool(RunnableTool):
    """Answers from the recording. The real tool checks the arguments, and runs only if its result cannot be rebuilt."""

    real: RunnableTool
    recorded: Callable[[str, dict[str, Any]], ToolCalled | None]
    refusal: Callable[[str, dict[str, Any]], str | None]

    @property
    def parameters(self) -> Schema:
        return self.real.parameters or {}

    def bind(self, arguments: dict[str, Any]) -> tuple[Callable[..., Any], bool]:
        # The host's records are not read, so a grounded argument gets the verdict that it got when it was recorded.
        if self.real.markers and (refusal := self.refusal(self.name, arguments)):
            raise ToolError(refusal)
        bound = None if self.real.parameters is None else Context().run(self.real.bind, arguments)  # not a remote one

        async def answer(ctx: Any) -> Any:
            if (call := self.recorded(self.name, arguments)) is None:
                raise ToolError("The recording has no result for this call.")
            if call.outcome != "ok":
                raise ToolError(call.result)
            with suppress(ValueError, NameError, PydanticUserError):
                return self._value(call.result)
            if bound is None:
                return call.result
            function, takes_context = bound
            blocking = not calling.is_async(function)
            return await calling.run(partial(function, ctx) if takes_context else function, blocking=blocking)

        return answer, True

    def _value(self, text: str) -> Any:
        """What the tool returned, from the text that the model was shown."""
        if text.endswith(" more characters cut]"):
            raise ValueError("Only the start of it was kept.")
        if self.real.has_artifact:
            raise ValueError("Its artifact was not kept.")
        if not isinstance(self.real, FunctionTool):
            with suppress(ValueError):
                return value if isinstance(value := json.loads(text), dict | list) else text
            return text
        if (kind := self.real.signature.result_type()) in (Any, object):
            raise ValueError("Its type is not declared.")
        if get_origin(kind) in (Iterable, Iterator, Generator, AsyncIterable, AsyncIterator, AsyncGenerator):
            kind = GenericAlias(list, get_args(kind)[:1] or (Any,))  # A generator's items were collected.
        adapter = TypeAdapter(kind)
        with suppress(ValueError):
            if not isinstance(value := adapter.validate_json(text, by_name=True), str):
                return value
        return adapter.validate_python(text)
