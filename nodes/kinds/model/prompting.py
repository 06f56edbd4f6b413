"""Asking the model for its next move in a phase."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice, takewhile
from time import monotonic

from phasegate.core.events import Message, ToolCalled
from phasegate.core.files import File, about
from phasegate.core.run import Event
from phasegate.gating.calls import Call, read_call
from phasegate.gating.limits import LimitReached
from phasegate.gating.offers import Offer
from phasegate.gating.schemas import Schema
from phasegate.nodes.chat import attachments, reasoning, refusals, schema_mode, transcript
from phasegate.nodes.chat.client import Client
from phasegate.nodes.chat.failures import MessageRefused, Overflow
from phasegate.nodes.chat.holdback import Holdback
from phasegate.nodes.chat.messages import Answer, Request
from phasegate.nodes.chat.models import Mode
from phasegate.nodes.kinds.model import summary
from phasegate.nodes.kinds.model.guided import Guide
from phasegate.nodes.step_context import StepContext


@dataclass
class Prompting:
    step: StepContext
    client: Client
    prompt: str
    offers: Mapping[str, Offer]
    mode: Mode
    talks: bool
    is_screened: bool
    """Code sees each reply first and may withhold it, so none may be streamed."""
    _files: dict[str, File] = field(default_factory=dict)
    _instruction: str = ""
    _form: Schema | None = None
    _purpose: str | None = None

    async def next_move(self, seconds: float) -> Answer:
        """Raises MessageRefused, ModelUnavailable, ModelRejected or LimitReached."""
        ask = partial(self._ask, monotonic() + seconds)
        if self.mode != "guided":
            return await ask("", None, None)
        heard = "\n".join(each.data["text"] for each in self.step.work.transcript if each.kind == Message.kind)
        return await Guide(ask, self.offers, self.talks, heard, self._just_made()).next_move()

    def _just_made(self) -> list[Call]:
        work = self.step.work
        latest = takewhile(lambda each: each.kind == ToolCalled.kind, reversed(work.transcript))
        made = [each.data for each in islice(latest, len(work.snapshot.effort.moves))]  # in this visit to the phase
        return [read_call(each["tool"], json.dumps(each["arguments"])) for each in made if each["outcome"] == "ok"]

    async def _ask(self, deadline: float, instruction: str, form: Schema | None, purpose: str | None) -> Answer:
        self._instruction, self._form, self._purpose = instruction, form, purpose
        try:
            return await self._within_context(deadline)
        except MessageRefused as refused:
            if refused.for_files or not (unread := refusals.since_last_refusal(summary.unsummarised(self.step))):
                raise
        # Twice in a row, the cause may be something older, which would otherwise end the conversation for good.
        answer = await self._send_or_stop(await self._request(unread, with_recap=False), deadline)
        summary.forget(self.step, until=unread[0].seq - 1)
        return answer

    async def _within_context(self, deadline: float) -> Answer:
        step, threshold = self.step, self.step.limits.context_tokens
        request = await self._request(events := summary.unsummarised(step))
        if request.text_tokens > threshold or len(events) > summary.MOST_EVENTS:
            await summary.summarise(step, self.client, threshold, deadline - monotonic())
            request = await self._request(summary.unsummarised(step))
        try:
            return await self._send(request, deadline)
        except Overflow:
            smaller = request.text_tokens // 2
        await summary.summarise(step, self.client, smaller, deadline - monotonic())
        return await self._send_or_stop(await self._request(summary.unsummarised(step), room=smaller), deadline)

    async def _send_or_stop(self, request: Request, deadline: float) -> Answer:
        try:
            return await self._send(request, deadline)
        except Overflow:
            if request.files:  # text has been cut by now, and a file cannot be
                raise MessageRefused(for_files=True) from None
            raise LimitReached("context", "This is more than the model can read at once.") from None

    async def _send(self, request: Request, deadline: float) -> Answer:
        is_open = self.talks and request.schema is None and not self.is_screened
        stream = Holdback(self.step.deltas, self.offers) if is_open and self.step.deltas is not None else None
        request = replace(request, audience="caller" if is_open else "code", listener=stream)
        about = {"purpose": self._purpose} if self._purpose else {}
        try:
            answer = self._checked(await self.client.request(self.step.meter, request, deadline - monotonic(), **about))
        except Exception:
            if stream is not None:
                await stream.discard()
            raise
        if stream is not None:
            await stream.finish("" if answer.calls or answer.fault else answer.text)
        return answer

    def _checked(self, answer: Answer) -> Answer:
        if self._form is not None:
            return replace(answer, text=reasoning.answer_in(answer.text))
        answer = schema_mode.read(answer) if self.mode == "schema" else answer
        answer = replace(answer, text=reasoning.without_reasoning(answer.text).strip())
        if not answer.fault and reasoning.holds_call(answer.text, self.offers):
            return replace(
                answer, fault="You wrote a tool call or its result as text. Call the tool, or reply in words."
            )
        return answer

    async def _request(self, events: Sequence[Event], room: int | None = None, *, with_recap: bool = True) -> Request:
        system = self.prompt + (summary.recap(self.step.work.snapshot) if with_recap else "")
        wanted = attachments.to_send(events)
        if missing := [id for id in wanted if id not in self._files]:
            self._files |= {about(file)["id"]: file for file in await self.step.work.read_files(missing)}
        files = {id: self._files[id] for id in wanted if id in self._files}
        tools, form = [each.function for each in self.offers.values()], self._form
        if self.mode == "schema":
            guide, form = schema_mode.guide(tools, talks=self.talks, limit=self.step.limits.calls)
            system = f"{system}\n\n{guide}"
        instruction = self._instruction
        if self._form is not None:
            # A small model reads best when the question ends the prompt, and nothing follows the user's message.
            system, instruction = f"{system}\n\n{instruction}", ""
        messages = transcript.render(system, events, files, mode=self.mode, room=room, instruction=instruction)
        return Request(messages, tools if self.mode == "tools" else (), form)
