"""Asking the model for its next move in a phase."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from time import monotonic
from typing import Any

from phasegate.gating.limits import LimitReached
from phasegate.gating.schemas import Schema
from phasegate.gating.tools import Tool
from phasegate.nodes.model import schema_mode, summary, transcript
from phasegate.nodes.model.client import Client
from phasegate.nodes.model.failures import Overflow
from phasegate.nodes.model.wire import Answer, Request
from phasegate.nodes.turn import Turn

_LEAKED = re.compile(
    r"</?tool_(call|response)s?>|\[TOOL_CALLS\]|<\|python_tag\|>|<function=|^\W{0,9}\{\s*\"(name|tool|actions)\""
)
_THINKING = re.compile(r"\A\s*<think>.*?(</think>|\Z)", re.DOTALL)


def describe(tools: Iterable[Tool[Any, Any]]) -> list[Schema]:
    functions = ({"name": tool.name, "description": tool.description, "parameters": tool.parameters} for tool in tools)
    return [{"type": "function", "function": function} for function in functions]


@dataclass
class Prompting:
    turn: Turn
    client: Client
    prompt: str
    tools: list[Schema]
    native: bool
    talks: bool

    async def next_move(self, seconds: float) -> Answer:
        turn, deadline = self.turn, monotonic() + seconds
        request, threshold = self._request(), turn.blueprint.limits.context_tokens
        if request.tokens > threshold or len(summary.unsummarised(turn)) > summary.MOST_EVENTS:
            await summary.summarise(turn, self.client, threshold, seconds)
            request = self._request()
        try:
            return await self._send(request, deadline)
        except Overflow:
            smaller = request.tokens // 2
        await summary.summarise(turn, self.client, smaller, deadline - monotonic())
        try:
            return await self._send(self._request(room=smaller), deadline)
        except Overflow:
            raise LimitReached("context", "This is more than the model can read at once.") from None

    async def _send(self, request: Request, deadline: float) -> Answer:
        answer = await self.client.request(self.turn, request, deadline - monotonic())
        answer = replace(answer, text=_THINKING.sub("", answer.text).strip())
        answer = answer if self.native else schema_mode.read(answer)
        if not answer.fault and _LEAKED.search(answer.text):
            return replace(
                answer, fault="You wrote a tool call or its result as text. Call the tool, or reply in words."
            )
        return answer

    def _request(self, room: int | None = None) -> Request:
        system, events = self.prompt + summary.recap(self.turn.snapshot), summary.unsummarised(self.turn)
        if self.native:
            return Request(transcript.render(system, events, native=True, room=room), self.tools)
        guide, schema = schema_mode.guide(self.tools, talks=self.talks, limit=self.turn.blueprint.limits.calls)
        return Request(transcript.render(f"{system}\n\n{guide}", events, native=False, room=room), schema=schema)
