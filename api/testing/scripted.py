import asyncio
import inspect
import json
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable
from pydantic import BaseModel, PrivateAttr

from phasegate.gating.calls import Call


@dataclass(frozen=True)
class Request:
    """One request that a ScriptedModel received."""

    messages: list[BaseMessage]
    """The messages, beginning with the system prompt."""
    tools: list[str]
    """The names of the tools that were shown."""

    @property
    def text(self) -> str:
        """The text of all the messages, joined by newlines."""
        return "\n".join(message.text for message in self.messages)


Answer = str | Call | Sequence[Call] | BaseModel | dict[str, Any] | Exception
Step = Answer | Callable[[Request], Answer | Awaitable[Answer]]


class ScriptedModel(BaseChatModel):
    """A chat model that gives the answers that you list, in order.

    Used in a `with` block, it calls `verify` at the end.

    Args:
        steps: One answer for each request. A step is text, a Call or a list of them, a model or dict for `ctx.ask`,
            an exception to raise, or a function that takes the Request and returns one of those.
    """

    model_name: str = "scripted"
    _steps: list[Step] = PrivateAttr()
    _requests: list[Request] = PrivateAttr(default_factory=list)
    _failures: list[AssertionError] = PrivateAttr(default_factory=list)

    def __init__(self, *steps: Step) -> None:
        super().__init__()
        self._steps = [*steps]

    @property
    def requests(self) -> Sequence[Request]:
        """The requests that it has received, oldest first."""
        return self._requests

    def add(self, *steps: Step) -> None:
        """Add answers to the end of the script.

        Args:
            steps: Steps of the kinds that the constructor takes.
        """
        self._steps += steps

    def verify(self) -> None:
        """Check that the script was followed to its end.

        Raises:
            AssertionError: If a step was never used, if more were asked for, or if an assertion in a step failed.
        """
        if self._failures:  # a run turns any exception into a status, so it is raised again here
            raise self._failures[0]
        if self._steps:
            raise AssertionError(f"The model's script has steps that were never asked for: {self._steps}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None or self._failures:
            self.verify()

    def bind_tools(self, tools: Sequence[Any], **_: Any) -> Runnable[LanguageModelInput, AIMessage]:
        """LangChain's way of showing tools to a model. The engine calls it, and tests do not need to.

        Args:
            tools: The tools' descriptions, in OpenAI's format.
            _: Other options, which are ignored.
        """
        return self.bind(tools=[tool["function"]["name"] for tool in tools])

    @property
    def _llm_type(self) -> str:
        return "scripted"

    async def _agenerate(self, messages: list[BaseMessage], *args: Any, **kwargs: Any) -> ChatResult:
        with self._checking():
            answer = self._next(messages, kwargs)
            return _result(await answer if inspect.isawaitable(answer) else answer)

    def _generate(self, messages: list[BaseMessage], *_: Any, **kwargs: Any) -> ChatResult:
        with self._checking():
            answer = self._next(messages, kwargs)
            return _result(asyncio.run(answer) if inspect.iscoroutine(answer) else answer)

    def _next(self, messages: list[BaseMessage], kwargs: dict[str, Any]) -> Any:
        self._requests.append(request := Request(messages, kwargs.get("tools", [])))
        if not self._steps:
            raise AssertionError(
                f"The model's script has no step {len(self._requests)}. It was shown the tools {request.tools}, "
                f"and last told: {messages[-1].text[:300]!r}"
            )
        step = self._steps.pop(0)
        return step(request) if callable(step) else step

    @contextmanager
    def _checking(self) -> Iterator[None]:
        try:
            yield
        except AssertionError as failure:
            self._failures.append(failure)
            raise


def _result(answer: Answer) -> ChatResult:
    return ChatResult(generations=[ChatGeneration(message=_message(answer))])


def _message(answer: Answer) -> AIMessage:
    if isinstance(answer, Exception):
        raise answer
    if isinstance(answer, BaseModel | dict):
        return AIMessage(answer.model_dump_json() if isinstance(answer, BaseModel) else json.dumps(answer))
    if isinstance(answer, str):
        return AIMessage(answer)
    calls = [answer] if isinstance(answer, Call) else answer
    return AIMessage("", tool_calls=[{"name": call.tool, "args": call.arguments, "id": ""} for call in calls])
