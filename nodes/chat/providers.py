"""What each provider's own LangChain client needs. Its package is never imported here: the host has done that."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage

from phasegate.nodes.chat import failures
from phasegate.nodes.chat.langchain import Exchange, LangChainTransport
from phasegate.nodes.chat.transcript import FROM_ENGINE
from phasegate.nodes.chat.wrappers import Bound

_THOUGHTS = ("thinking", "redacted_thinking", "reasoning", "reasoning_content", "non_standard")


def transport_for(bound: Bound) -> LangChainTransport:
    for kind in type(bound.model).__mro__:
        if kind.__name__ == "BaseChatOpenAI" and getattr(bound.model, "root_async_client", None) is not None:
            from phasegate.nodes.chat.openai import OpenAITransport

            return OpenAITransport(bound)
        if kind.__module__.startswith("langchain_") and kind.__name__ in _TRANSPORTS:
            return _TRANSPORTS[kind.__name__](bound)
    return LangChainTransport(bound)


class _Anthropic(LangChainTransport):
    provider, key_variable, says_why_it_stopped = "anthropic", "ANTHROPIC_API_KEY", True

    def without_retries(self, model: Any) -> Any:
        changes: dict[str, Any] = {"max_retries": 0}
        if (own := getattr(model, "async_client", None)) is not None:
            changes["async_client"] = own.with_options(max_retries=0)
        return _without_cached(model.model_copy(update=changes))

    def with_new_connections(self, model: Any) -> Any:
        return _without_cached(model.model_copy())

    def limit_length(self, exchange: Exchange, tokens: int) -> None:
        exchange.options["max_tokens"] = tokens  # a copy of the model would open new connections for each request

    def prepare(self, exchange: Exchange) -> None:
        if self.thinking_budget and _began_without_thinking(exchange.messages):
            exchange.changes["thinking"], exchange.options["thinking"] = None, {"type": "disabled"}


class _Bedrock(LangChainTransport):
    """Its client is synchronous, so it has no event loop. Its retries cannot be turned off here, and are counted."""

    provider, says_why_it_stopped = "aws.bedrock", True

    def url(self) -> str:
        url = getattr(getattr(self.bound.model.client, "meta", None), "endpoint_url", None)
        return url if isinstance(url, str) else ""

    def prepare(self, exchange: Exchange) -> None:
        for block in _blocks(exchange.messages, "file"):
            if "filename" in block:  # Bedrock allows no dot in a document's name
                block["name"] = block.pop("filename").removesuffix(".pdf")
        if self.thinking_budget and _began_without_thinking(exchange.messages):
            name = "additional_model_request_fields"
            fields = {**(getattr(exchange.model, name, None) or {}), **exchange.options.pop(name, {})}
            exchange.changes[name] = fields | {"thinking": {"type": "disabled"}}


class _Gemini(LangChainTransport):
    provider, key_variable, says_why_it_stopped = "gcp.gemini", "GOOGLE_API_KEY", True

    def without_retries(self, model: Any) -> Any:
        return model.model_copy(update={"max_retries": 1})  # it counts the first attempt too

    def with_new_connections(self, model: Any) -> Any:
        return _built_again(model, "client")


class _Mistral(LangChainTransport):
    provider, key_variable, says_why_it_stopped = "mistral_ai", "MISTRAL_API_KEY", True

    def without_retries(self, model: Any) -> Any:
        return model.model_copy(update={"max_retries": 1})  # it counts the first attempt too

    def with_new_connections(self, model: Any) -> Any:
        old = model.async_client
        new = type(old)(base_url=old.base_url, headers=old.headers, timeout=old.timeout, auth=old.auth)
        return model.model_copy(update={"async_client": new})

    def prepare(self, exchange: Exchange) -> None:
        exchange.messages = [*_in_mistrals_order(exchange.messages)]
        for block in _blocks(exchange.messages, "file"):
            if "base64" in block:  # the client passes a standard file block on as it is, and Mistral knows no such type
                url = f"data:{block['mime_type']};base64,{block['base64']}"
                block.clear()
                block.update(type="document_url", document_url=url)


class _Ollama(LangChainTransport):
    provider, says_why_it_stopped = "ollama", True

    def with_new_connections(self, model: Any) -> Any:
        return _built_again(model)

    def limit_length(self, exchange: Exchange, tokens: int) -> None:
        super().limit_length(exchange, tokens)
        if (options := exchange.options.get("options")) is not None:  # these take the place of the model's own
            own = options.get("num_predict") or tokens
            exchange.options["options"] = options | {"num_predict": own if 0 < own < tokens else tokens}

    def prepare(self, exchange: Exchange) -> None:
        if exchange.request.schema is not None and "no format" not in self.learnt:
            exchange.options["format"] = exchange.request.schema

    def lessons(self, error: Exception, exchange: Exchange) -> Iterator[str]:
        yield from super().lessons(error, exchange)
        if exchange.request.schema is not None and "format" in failures.words_of(error):
            yield "no format"


class _OpenRouter(LangChainTransport):
    provider, key_variable, says_why_it_stopped = "openrouter", "OPENROUTER_API_KEY", True

    def with_new_connections(self, model: Any) -> Any:
        return _built_again(model, "client")

    def prepare(self, exchange: Exchange) -> None:
        exchange.options["retries"] = None  # with max_retries=0, the SDK falls back to retrying for an hour


_TRANSPORTS: dict[str, type[LangChainTransport]] = {
    "ChatAnthropic": _Anthropic,
    "ChatBedrockConverse": _Bedrock,
    "ChatGoogleGenerativeAI": _Gemini,
    "ChatMistralAI": _Mistral,
    "ChatOllama": _Ollama,
    "ChatOpenRouter": _OpenRouter,
}


def _began_without_thinking(messages: list[BaseMessage]) -> bool:
    """Whether a fallback or another model made this turn's first call. Claude cannot start thinking halfway."""
    first = None
    for before, message in pairwise(messages):
        if isinstance(message, AIMessage):
            first = (first or message) if message.tool_calls else None
        elif isinstance(message, HumanMessage) and not isinstance(before, ToolMessage):
            first = None
    return first is not None and not any(isinstance(b, dict) and b.get("type") in _THOUGHTS for b in first.content)


def _in_mistrals_order(messages: list[BaseMessage]) -> Iterator[BaseMessage]:
    """Mistral takes no user's message straight after a result, and its client drops the text beside a call."""
    for before, message in zip([None, *messages], messages, strict=False):
        if isinstance(before, ToolMessage) and isinstance(message, HumanMessage):
            yield AIMessage("I have read the results.")
        if isinstance(before, AIMessage) and before.text and isinstance(message, ToolMessage):
            said = f"{FROM_ENGINE} With this call you wrote: {before.text}"
            yield message.model_copy(update={"content": f"{message.text}\n\n{said}"})
        else:
            yield message


def _blocks(messages: list[BaseMessage], kind: str) -> Iterator[dict[str, Any]]:
    """The blocks of one kind, as copies that are already in their messages, so a backup still gets the originals."""
    for message in messages:
        if isinstance(message.content, list):
            message.content = [{**block} if isinstance(block, dict) else block for block in message.content]
            yield from (block for block in message.content if isinstance(block, dict) and block.get("type") == kind)


def _without_cached(model: Any) -> Any:
    """Drop the cached properties that a copy inherits, among which are the SDK's clients."""
    for name in vars(model).keys() - type(model).model_fields.keys():
        del vars(model)[name]
    return model


def _built_again(model: Any, *left_out: str) -> Any:
    # A default that came from the environment is passed too, since the environment may have changed.
    fields = type(model).model_fields
    names = [name for name, field in fields.items() if name in model.model_fields_set or field.default_factory]
    try:
        return type(model)(**{name: getattr(model, name) for name in names if name not in left_out})
    except (TypeError, ValueError):  # the host's subclass has a constructor of its own
        return model
