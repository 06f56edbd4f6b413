"""`ctx.model`: the run's model as a LangChain chat model, for the workflow's own chains, graphs and agents."""

import asyncio
import json
import queue
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from typing import Any

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, ChatMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import PrivateAttr

from phasegate.core.errors import WorkflowError
from phasegate.core.jsontext import dumps, jsonable
from phasegate.core.text import encodable
from phasegate.gating.calls import UnreadableCall, read_call
from phasegate.gating.limits import LimitReached, out_of_time
from phasegate.nodes.chat.ask import instruction
from phasegate.nodes.chat.failures import MessageRefused, ModelLate, ModelUnavailable, Overflow
from phasegate.nodes.chat.holdback import Holdback
from phasegate.nodes.chat.messages import CUT_OFF, Answer, Request
from phasegate.nodes.chat.meter import Meter
from phasegate.nodes.chat.schema_mode import find_object

PURPOSE = "ctx.model"

_OPAQUE = "phasegate_opaque"
_TRIES = 3
_MARGIN_SECONDS = 0.05  # so that a call from a thread is in the journal before the step's own deadline ends the step
_ROLES = {"human": "user", "ai": "assistant", "AIMessageChunk": "assistant", "system": "system"}


class MeteredModel(BaseChatModel):
    """Each call goes through the engine's client, so it has the run's limits, journal, retries and backups."""

    _send: Callable[..., Awaitable[Answer]] = PrivateAttr()
    _meter: Meter = PrivateAttr()
    _is_over: Callable[[], bool] = PrivateAttr()
    _called: str = PrivateAttr()

    def __init__(
        self, send: Callable[..., Awaitable[Answer]], meter: Meter, is_over: Callable[[], bool], name: str
    ) -> None:
        super().__init__(cache=False)  # a cache in front of it would keep calls out of the journal
        self._send, self._meter, self._is_over, self._called = send, meter, is_over, name

    @property
    def _llm_type(self) -> str:
        return "phasegate"

    @property
    def _identifying_params(self) -> dict[str, Any]:
        return {"model": self._called}

    def bind_tools(
        self, tools: Sequence[Any], *, tool_choice: Any = None, strict: bool | None = None, **kwargs: Any
    ) -> Runnable[LanguageModelInput, AIMessage]:
        described = [convert_to_openai_tool(tool, strict=strict) for tool in tools]
        return self.bind(tools=described, **({"tool_choice": tool_choice} if tool_choice else {}), **kwargs)

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kw: Any
    ) -> ChatResult:
        self._require_thread()
        return _result(self._start(_request(messages, stop, kw)).result())

    async def _agenerate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kw: Any
    ) -> ChatResult:
        request = _request(messages, stop, kw)
        return _result(await self._schedule(request))

    def _stream(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kw: Any
    ) -> Iterator[ChatGenerationChunk]:
        self._require_thread()
        texts: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        future = self._start(_request(messages, stop, kw), texts.put)
        future.add_done_callback(lambda _: texts.put(None))
        try:
            yield from (ChatGenerationChunk(message=AIMessageChunk(content=text)) for text in iter(texts.get, None))
            yield _last_chunk(future.result())
        finally:
            future.cancel()

    async def _astream(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kw: Any
    ) -> AsyncIterator[ChatGenerationChunk]:
        loop, texts = asyncio.get_running_loop(), asyncio.Queue[str | None]()

        def put(text: str | None) -> None:
            loop.call_soon_threadsafe(texts.put_nowait, text)

        future = self._schedule(_request(messages, stop, kw), put)
        future.add_done_callback(lambda _: put(None))
        try:
            while (text := await texts.get()) is not None:
                yield ChatGenerationChunk(message=AIMessageChunk(content=text))
            yield _last_chunk(future.result())
        finally:
            future.cancel()
            await asyncio.wait([future])  # a call that is abandoned still goes in the journal

    def _require_thread(self) -> None:
        with suppress(RuntimeError):
            if asyncio.get_running_loop() is self._meter.loop:
                raise WorkflowError(
                    "`ctx.model` was called with invoke or stream inside an async function, which would stop every "
                    "run in this process. Use `await ainvoke` or `astream`, or make the function a plain `def`."
                )

    def _start(self, request: Request, put: Callable[[str], None] | None = None) -> Future[Answer]:
        return asyncio.run_coroutine_threadsafe(self._ask(request, put), self._meter.loop)

    def _schedule(self, request: Request, put: Callable[[str], None] | None = None) -> asyncio.Future[Answer]:
        if asyncio.get_running_loop() is self._meter.loop:
            return asyncio.ensure_future(self._ask(request, put))
        return asyncio.wrap_future(self._start(request, put))

    async def _ask(self, request: Request, put: Callable[[str], None] | None) -> Answer:
        stream = Holdback(_OneWay(put)) if put else None
        # What is meant for a parser is not streamed, so that it can still be tidied or asked for again.
        is_for_parser = request.schema is not None or _forced_tool(request) is not None
        for _ in range(_TRIES):
            answer = await self._once(replace(request, listener=None if is_for_parser else stream))
            if answer.fault in (None, CUT_OFF):
                answer = _as_asked(request, answer)
                if stream is not None:
                    await stream.finish(answer.text)
                return answer
        raise LimitReached("tries", f"I could not finish, because the model gave nothing usable in {_TRIES} tries.")

    async def _once(self, request: Request) -> Answer:
        if self._is_over():
            raise WorkflowError("`ctx.model` was used after its function had ended. Take it from `ctx` in each call.")
        if (seconds := self._meter.seconds_left - _MARGIN_SECONDS) <= 0:
            raise out_of_time(self._meter.limits)
        try:
            return await self._send(self._meter, request, seconds, purpose=PURPOSE)
        except ModelLate:
            raise out_of_time(self._meter.limits) from None
        except Overflow:
            raise LimitReached("context", "This is more than the model can read at once.") from None
        except MessageRefused as refused:
            raise LimitReached("refused", f"I could not finish, because {refused.why}.") from None


class _OneWay:
    """A LangChain stream cannot take text back, so an answer that breaks off after its first words is a failure."""

    def __init__(self, put: Callable[[str], None]) -> None:
        self._put = put

    async def add(self, text: str) -> None:
        self._put(text)

    async def discard(self) -> None:
        raise ModelUnavailable("Its answer could not be used, and part of it had already been streamed.")


def _request(messages: list[BaseMessage], stop: list[str] | None, given: dict[str, Any]) -> Request:
    options: dict[str, Any] = {name: value for name, value in (given | {"stop": stop}).items() if value is not None}
    options.pop("stream", None)
    tools, converted, schema = options.pop("tools", ()), [*map(_message, messages)], None
    if (form := options.pop("response_format", None)) is not None:
        schema = form.get("json_schema", {}).get("schema") if isinstance(form, dict) else form.model_json_schema()
        schema = schema or {"type": "object"}
        if converted and converted[0]["role"] == "system" and isinstance(converted[0]["content"], str):
            converted[0]["content"] += f"\n\n{instruction(schema)}"
        else:
            converted.insert(0, {"role": "system", "content": instruction(schema)})
    return Request(converted, tools, schema, options, audience="wrapper")


def _message(message: BaseMessage) -> dict[str, Any]:
    content = encodable(message.content) if isinstance(message.content, str) else jsonable(message.content)
    if isinstance(message, ToolMessage):
        return {"role": "tool", "content": content, "tool_call_id": message.tool_call_id}
    if not isinstance(message, AIMessage):
        role = message.role if isinstance(message, ChatMessage) else _ROLES.get(message.type, "user")
        return {"role": role, "content": content}
    functions = (
        (call["id"], {"name": call["name"], "arguments": dumps(jsonable(call["args"]))}) for call in message.tool_calls
    )
    return {
        "role": "assistant",
        "content": encodable(str(message.text)),
        "tool_calls": [{"type": "function", "id": id, "function": function} for id, function in functions],
        "opaque": message.additional_kwargs.get(_OPAQUE),
    }


def _forced_tool(request: Request) -> str | None:
    is_forced = request.options.get("tool_choice") not in (None, "auto", "none") and len(request.tools) == 1
    return request.tools[0].get("function", {}).get("name") if is_forced else None


def _as_asked(request: Request, answer: Answer) -> Answer:
    """Servers that cannot force a call or a format often give the right object as text, perhaps in a fence."""
    tool = _forced_tool(request)
    if answer.calls or answer.fault or not (tool or request.schema) or (found := find_object(answer.text)) is None:
        return answer
    text = json.dumps(found, ensure_ascii=False)
    return replace(answer, text="", calls=[read_call(tool, text)]) if tool else replace(answer, text=text)


def _fields(answer: Answer) -> dict[str, Any]:
    read, written = answer.input_tokens or 0, answer.output_tokens or 0
    ids = [f"c{uuid.uuid4().hex[:8]}" for _ in answer.calls]  # nine letters and digits suit every provider
    named = [(call, {"id": id, "name": call.tool}) for id, call in zip(ids, answer.calls, strict=True)]
    return {
        "tool_calls": [each | {"args": c.arguments} for c, each in named if not isinstance(c, UnreadableCall)],
        "invalid_tool_calls": [
            each | {"args": "(unreadable)", "error": c.fault} for c, each in named if isinstance(c, UnreadableCall)
        ],
        "additional_kwargs": {_OPAQUE: answer.opaque} if answer.opaque else {},
        # With a `model_name`, LangChain's usage callback would count this call beside the real model's.
        "response_metadata": {"finish_reason": "tool_calls" if answer.ending == "tool_call" else answer.ending},
        "usage_metadata": {"input_tokens": read, "output_tokens": written, "total_tokens": read + written},
    }


def _result(answer: Answer) -> ChatResult:
    return ChatResult(generations=[ChatGeneration(message=AIMessage(answer.text, **_fields(answer)))])


def _last_chunk(answer: Answer) -> ChatGenerationChunk:
    return ChatGenerationChunk(message=AIMessageChunk(content="", chunk_position="last", **_fields(answer)))
