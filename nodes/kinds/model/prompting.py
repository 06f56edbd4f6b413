"""Asking the model for its next move in a phase."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from time import monotonic

from phasegate.gating.limits import LimitReached
from phasegate.gating.schemas import Schema
from phasegate.gating.tools import RunnableTool
from phasegate.nodes.chat import schema_mode, transcript
from phasegate.nodes.chat.client import Client
from phasegate.nodes.chat.failures import Overflow
from phasegate.nodes.chat.messages import Answer, Request
from phasegate.nodes.kinds.model import summary
from phasegate.nodes.step_context import StepContext

_LEAKED = re.compile(
    r"</?tool_(call|response)s?>|\[TOOL_CALLS\]|<\|python_tag\|>|<function=|^\W{0,9}\{\s*\"(name|tool|actions)\""
)
_THINKING = re.compile(r"\A\s*<think>.*?(</think>|\Z)", re.DOTALL)


def describe(tools: Iterable[RunnableTool]) -> list[Schema]:
    functions = ({"name": tool.name, "description": tool.description, "parameters": tool.parameters} for tool in tools)
    return [{"type": "function", "function": function} for function in functions]


@dataclass
class Prompting:
    step: StepContext
    client: Client
    prompt: str
    tools: list[Schema]
    native: bool
    talks: bool

    async def next_move(self, seconds: float) -> Answer:
        step, deadline = self.step, monotonic() + seconds
        request, threshold = self._request(), step.limits.context_tokens
        if request.tokens > threshold or len(summary.unsummarised(step)) > summary.MOST_EVENTS:
            await summary.summarise(step, self.client, threshold, seconds)
            request = self._request()
        try:
            return await self._send(request, deadline)
        except Overflow:
            smaller = request.tokens // 2
        await summary.summarise(step, self.client, smaller, deadline - monotonic())
        try:
            return await self._send(self._request(room=smaller), deadline)
        except Overflow:
            raise LimitReached("context", "This is more than the model can read at once.") from None

    async def _send(self, request: Request, deadline: float) -> Answer:
        answer = await self.client.request(self.step.meter, request, deadline - monotonic())
        answer = replace(answer, text=_THINKING.sub("", answer.text).strip())
        answer = answer if self.native else schema_mode.read(answer)
        if not answer.fault and _LEAKED.search(answer.text):
            return replace(
                answer, fault="You wrote a tool call or its result as text. Call the tool, or reply in words."
            )
        return answer

    def _request(self, room: int | None = None) -> Request:
        system, events = self.prompt + summary.recap(self.step.work.snapshot), summary.unsummarised(self.step)
        if self.native:
            return Request(transcript.render(system, events, native=True, room=room), self.tools)
        guide, schema = schema_mode.guide(self.tools, talks=self.talks, limit=self.step.limits.calls)
        return Request(transcript.render(f"{system}\n\n{guide}", events, native=False, room=room), schema=schema)
