"""A request to a model and its answer, whatever the provider. Messages are in OpenAI's form."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

from phasegate.core.jsontext import dumps
from phasegate.gating.calls import Call
from phasegate.gating.schemas import Schema

ChatMessage = dict[str, Any]


@dataclass(frozen=True)
class Request:
    messages: Sequence[ChatMessage]
    tools: Sequence[Schema] = ()
    schema: Schema | None = None
    """The form of the answer, for servers that can enforce one. The messages describe it too."""

    @cached_property
    def tokens(self) -> int:
        """An estimate, for deciding things before the model has counted."""
        return len(dumps([self.messages, self.tools])) // 4


@dataclass(frozen=True)
class Answer:
    text: str = ""
    calls: list[Call] = field(default_factory=list)
    fault: str | None = None
    """Why the text cannot be used, in words for the model."""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int = 0
    served_by: str | None = None


CUT_OFF = "Your answer was cut off at the length limit. Be brief."


class Transport(Protocol):
    async def send(self, request: Request, max_tokens: int) -> Answer: ...
