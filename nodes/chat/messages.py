"""A request to a model and its answer, whatever the provider."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Protocol

from phasegate.core.jsontext import dumps
from phasegate.gating.calls import Call
from phasegate.gating.schemas import Schema
from phasegate.nodes.chat import attachments

ChatMessage = dict[str, Any]
"""A message in OpenAI's form. Its content may be LangChain's standard blocks, and an assistant's may have `opaque`."""

Ending = Literal["stop", "tool_call", "length", "content_filter", "error"]


class Listener(Protocol):
    """Follows an answer's text as it arrives."""

    async def add(self, text: str) -> None: ...

    async def discard(self) -> None:
        """Forget the text so far."""


@dataclass(frozen=True)
class Request:
    messages: Sequence[ChatMessage]
    tools: Sequence[Schema] = ()
    schema: Schema | None = None
    """The form of the answer, for servers that can enforce one. The messages describe it too."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """More arguments for the chat model, such as `tool_choice`."""
    audience: Literal["caller", "code", "wrapper"] = "code"
    """Who the text is for. Only the caller's may reach a host's LangGraph stream. A wrapper does its own tracing."""
    listener: Listener | None = None
    """With one, the answer is streamed."""

    @cached_property
    def text_tokens(self) -> int:
        """An estimate for the part of the request that a summary could shorten."""
        plain = [{**message, "content": attachments.without(message["content"])} for message in self.messages]
        for each in plain:
            each.pop("opaque", None)
        return len(dumps([plain, self.tools])) // 4

    @cached_property
    def tokens(self) -> int:
        """An estimate, for deciding things before the model has counted."""
        return self.text_tokens + sum(map(attachments.tokens, self.files))

    @cached_property
    def files(self) -> list[attachments.Block]:
        """The images and documents in the messages."""
        return [block for message in self.messages for block in attachments.within(message["content"])]


@dataclass(frozen=True)
class Answer:
    text: str = ""
    calls: list[Call] = field(default_factory=list)
    fault: str | None = None
    """Why the text cannot be used, in words for the model."""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int = 0
    """The input tokens that were read from the provider's cache."""
    cache_writes: tuple[int, int] = (0, 0)
    """The input tokens that were written to that cache, and how many of those it keeps for an hour."""
    reasoning_tokens: int = 0
    is_free: bool = False
    """It came from LangChain's own cache, so no provider was asked."""
    requests: int = 1
    """How many requests the client made for it, counting its own retries."""
    served_by: str | None = None
    id: str | None = None
    ending: Ending = "stop"
    is_broken: bool = False
    """The server failed in the middle of it."""
    refusal: str | None = None
    """Set if the model or its provider refused the message. It holds the model's own words, if there were any."""
    opaque: str | None = None
    """What the provider wants sent back with these calls, such as signed reasoning."""
    choices: list[str] = field(default_factory=list)
    """The answers to offer with the text, if it is a question."""


CUT_OFF = "Your answer was cut off at the length limit. Be brief."
FILTERED = "Your answer was stopped by a content filter. Answer in another way."
UNREADABLE = "Your answer could not be read. Try again."


class Transport(Protocol):
    async def send(self, request: Request, max_tokens: int) -> Answer: ...
