"""Any LangChain chat model, through its public interface. Subclasses add what one provider needs."""

from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import aclosing, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar
from urllib.parse import urlsplit

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, ToolCallChunk
from langchain_core.messages.ai import add_ai_message_chunks
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import merge_configs, var_child_runnable_config
from langsmith import tracing_context

from phasegate.core.jsontext import digest
from phasegate.gating.calls import UnreadableCall
from phasegate.nodes.chat import answers, failures, history, opaque
from phasegate.nodes.chat.completions_tap import Tap
from phasegate.nodes.chat.event_loops import PerLoop
from phasegate.nodes.chat.messages import Answer, Request
from phasegate.nodes.chat.wrappers import Bound

NOT_STREAMED = "nostream"  # LangGraph leaves a call with this tag out of `stream_mode="messages"`

LENGTH_FIELDS = ("max_tokens", "max_output_tokens", "num_predict", "max_completion_tokens", "maxTokens")
_NAME_FIELDS = ("model_name", "model", "model_id", "deployment_name")
_ADDRESS_FIELDS = ("base_url", "anthropic_api_url", "endpoint_url", "endpoint", "openrouter_api_base")
_NESTED_FIELDS = ("model_kwargs", "extra_body", "additional_model_request_fields")
_JOURNALLED = ("temperature", "top_p", "seed", "reasoning_effort")


@dataclass
class Exchange:
    """One request while it is being prepared and sent."""

    request: Request
    model: Any
    recipient: str
    tools: list[dict[str, Any]]
    options: dict[str, Any]
    changes: dict[str, Any] = field(default_factory=dict)
    """The model's own fields that differ for this request."""
    tap: Tap | None = None
    """Set for a request to /chat/completions."""
    kept: dict[str, Any] = field(default_factory=dict)
    """Data of the provider's that LangChain's message does not hold."""

    @cached_property
    def messages(self) -> list[BaseMessage]:
        return history.for_langchain(self.request.messages, self.recipient)


class LangChainTransport:
    provider: str | None = None
    """Its name in OpenTelemetry's conventions."""
    key_variable: str | None = None
    says_why_it_stopped: ClassVar[bool] = False
    """Each whole answer has a finish reason, so a stream that ends without one was broken off."""

    def __init__(self, bound: Bound) -> None:
        self.bound = bound
        named = (self.setting(name) for name in ("model", *_NAME_FIELDS))
        self.name: str = next((name for name in named if name and isinstance(name, str)), type(bound.model).__name__)
        self.provider = self.provider or type(bound.model).__module__.partition(".")[0].removeprefix("langchain_")
        self.address = urlsplit(self.url())
        self.settings = {name: value for name in _JOURNALLED if (value := self.setting(name)) is not None}
        self.secrets = [value.get_secret_value() for _, value in bound.model if hasattr(value, "get_secret_value")]
        self._recipient = digest(self.provider, self.address.hostname, self.address.port, self.name)[:12]
        self._lengths = {name: self.setting(name) for name in LENGTH_FIELDS}
        self.learnt: set[str] = set()
        """What the server has turned out to need, or to refuse."""
        self._copies: deque[tuple[Any, dict[str, Any], Any]] = deque(maxlen=4)
        own = self.without_retries(bound.model)
        self._models = PerLoop(own, self.pool(), lambda: self.with_new_connections(own))

    def setting(self, name: str) -> Any:
        """A setting's value, whether it came from `bind` or from the model's constructor."""
        return next(self._values(name), None)

    def _values(self, name: str) -> Iterator[Any]:
        sources = [self.bound.options, vars(self.bound.model)]
        sources += [inner for each in sources for key in _NESTED_FIELDS if isinstance(inner := each.get(key), Mapping)]
        return (each[name] for each in sources if each.get(name) is not None)

    @cached_property
    def thinking_budget(self) -> int:
        """The tokens that the host set aside for thinking. Providers count them as part of the answer's length."""
        budgets = [self.setting("thinking_budget")]
        for name, key in (("thinking", "budget_tokens"), ("reasoning", "max_tokens")):
            budgets += [each.get(key) for each in self._values(name) if isinstance(each, Mapping)]
        return next((each for each in budgets if isinstance(each, int) and each > 0), 0)

    @property
    def recipient(self) -> str:
        """Stands for this model at this address, which alone may be sent the data that it gave."""
        return self._recipient

    async def send(self, request: Request, max_tokens: int) -> Answer:
        recipient, options = self.recipient, {**self.bound.options, **request.options}
        exchange = Exchange(request, self._models.get(), recipient, [*request.tools], options)
        asked = [*(request.options.get(name) or own for name, own in self._lengths.items()), max_tokens]
        for name in (*LENGTH_FIELDS, *(["tool_choice"] * ("no tool_choice" in self.learnt))):
            options.pop(name, None)
        self.limit_length(exchange, min(each for each in asked if isinstance(each, int) and each > 0))
        self.prepare(exchange)
        known = {*self.learnt}
        try:
            message, streamed_calls = await self._call(exchange)
        except Exception as error:
            if failures.is_from_another_loop(error):  # the pool has dropped that connection by now
                raise failures.SendAgain from error
            if failures.classify(error) == "setup":
                self.learnt.update(self.lessons(error, exchange))
            if self.learnt != known:
                raise failures.SendAgain from error
            raise
        answer = self.read(exchange, message, streamed_calls)
        whole = not any(isinstance(call, UnreadableCall) for call in answer.calls)
        if answer.calls and (kept := history.worth_keeping(message, calls_are_whole=whole) | exchange.kept):
            return replace(answer, opaque=opaque.pack(recipient, kept))
        return answer

    async def _call(self, exchange: Exchange) -> tuple[AIMessage, list[ToolCallChunk]]:
        request, options, chunks = exchange.request, exchange.options, _Chunks()
        runnable = self.with_tools(self._changed(exchange), exchange)
        ours = RunnableConfig(callbacks=[chunks], tags=[] if request.audience == "caller" else [NOT_STREAMED])
        # The wrapper has told the host's tracers of this call, and they should not hear of it twice.
        with _outside_the_trace() if request.audience == "wrapper" else nullcontext():
            config = merge_configs(RunnableConfig(), self.bound.config, ours)  # the first stands for the turn's
            if request.listener is None:
                message = await runnable.ainvoke(exchange.messages, config, **options)
            else:
                parts = []
                async with aclosing(runnable.astream(exchange.messages, config, **options)) as stream:
                    async for part in stream:
                        parts.append(part)
                        await request.listener.add(str(part.text))
                message = add_ai_message_chunks(*parts) if len(parts) > 1 else parts[0]
        if chunks.any and self.says_why_it_stopped and not self._has_ended(message):
            raise failures.BrokenConnection("The stream ended before the answer did.")
        return message, chunks.calls()

    def _changed(self, exchange: Exchange) -> Any:
        """The model with this request's changes. LangChain serialises each new copy, so the last few are kept."""
        for original, changes, copy in tuple(self._copies):
            if original is exchange.model and changes == exchange.changes:
                return copy
        copy = self.copy_of(exchange.model, exchange.changes)
        self._copies.appendleft((exchange.model, exchange.changes, copy))
        return copy

    def _has_ended(self, message: AIMessage) -> bool:
        return answers.finish_reason(message) is not None or "prompt_feedback" in message.response_metadata

    # What a provider's subclass may change

    def url(self) -> str:
        return next((url for url in map(self.setting, _ADDRESS_FIELDS) if url and isinstance(url, str)), "")

    def without_retries(self, model: Any) -> Any:
        """The engine does the retrying, so that it can count each request and keep to the turn's deadline."""
        return model

    def pool(self) -> object:
        return self.bound.model

    def with_new_connections(self, model: Any) -> Any:
        return model

    def copy_of(self, model: Any, changes: dict[str, Any]) -> Any:
        return model.model_copy(update=changes) if changes else model

    def with_tools(self, model: Any, exchange: Exchange) -> Any:
        options = exchange.options
        choice = {name: options.pop(name) for name in ("tool_choice", "parallel_tool_calls") if name in options}
        return model.bind_tools(exchange.tools, **choice) if exchange.tools else model

    def limit_length(self, exchange: Exchange, tokens: int) -> None:
        fields = [name for name in LENGTH_FIELDS if name in type(exchange.model).model_fields]
        in_use = [name for name in fields if getattr(exchange.model, name) is not None]
        exchange.changes |= dict.fromkeys(in_use or fields[:1], tokens)

    def prepare(self, exchange: Exchange) -> None:
        """Make the request fit the provider's rules."""

    def lessons(self, error: Exception, exchange: Exchange) -> Iterator[str]:
        """What a rejection teaches about this server. If any of it is new, the request is sent again."""
        if "tool_choice" in exchange.request.options and "tool_choice" in failures.words_of(error):
            yield "no tool_choice"  # a model that thinks cannot be forced to call a tool

    def read(self, exchange: Exchange, message: AIMessage, streamed_calls: list[ToolCallChunk]) -> Answer:
        return answers.read(message, streamed_calls)


@contextmanager
def _outside_the_trace() -> Iterator[None]:
    # Passing no callbacks is not enough, since each LangChain wrapper takes them from the context again.
    token = var_child_runnable_config.set(None)
    try:
        with tracing_context(enabled=False):
            yield
    finally:
        var_child_runnable_config.reset(token)


class _Chunks(BaseCallbackHandler):
    """Collects the pieces of streamed calls. A model may stream for the host's sake even when we did not ask it to."""

    run_inline = True
    ignore_chat_model = True

    def __init__(self) -> None:
        self.any = False
        self._pieces: list[AIMessageChunk] = []

    def on_llm_new_token(self, token: Any, *, chunk: Any = None, **_: Any) -> None:
        self.any = True
        if pieces := getattr(getattr(chunk, "message", None), "tool_call_chunks", None):
            self._pieces.append(AIMessageChunk(content="", tool_call_chunks=pieces))

    def calls(self) -> list[ToolCallChunk]:
        return add_ai_message_chunks(*self._pieces).tool_call_chunks if self._pieces else []
