"""ChatOpenAI and its relatives, on either of OpenAI's APIs, and on the many servers that imitate one of them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any
from weakref import proxy

from langchain_core.messages import AIMessage, ToolCallChunk
from langchain_openai import AzureChatOpenAI, ChatOpenAI
from openai import DefaultAsyncHttpxClient

from phasegate.nodes.chat import direct, failures, names, opaque
from phasegate.nodes.chat.completions_tap import Tap, Tapped, tapping
from phasegate.nodes.chat.langchain import LENGTH_FIELDS, Exchange, LangChainTransport
from phasegate.nodes.chat.messages import FILTERED, Answer
from phasegate.nodes.chat.wrappers import Bound

_OPENAI_HOSTS = (".openai.com", ".azure.com", ".azure.us", ".azure.cn")
_PROVIDERS = {
    ".azure.com": "azure.ai.openai",
    ".googleapis.com": "gcp.gemini",
    ".deepseek.com": "deepseek",
    ".mistral.ai": "mistral_ai",
    ".anthropic.com": "anthropic",
    ".groq.com": "groq",
    ".x.ai": "x_ai",
    ".openrouter.ai": "openrouter",
}
_OPENAIS_OWN = re.compile(r"gpt-\d|chatgpt-|o\d(-|$)|ft:(gpt-|o\d)")
# These take tools on /chat/completions only with reasoning off, which for the newest is not the default.
_REASONS_BY_DEFAULT = re.compile(r"gpt-(5\.([6-9]|\d\d)|[6-9])")
_REASONS_IF_ASKED = re.compile(r"gpt-5\.[45]")
_RESPONSES_ONLY = re.compile(r"(gpt-\d[\d.]*|o\d)-(pro|codex|deep-research|sol)")
_RESPONSES_OPTIONS = ("context_management", "include", "reasoning", "truncation", "use_previous_response_id")
_NOT_TAKEN = re.compile(
    r"un(supported|recognized|known|available|expected)|not (support|permitted|allowed)|extra.(forbidden|input)",
    re.IGNORECASE,
)
_NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}  # Google's own stand-in


class OpenAITransport(LangChainTransport):
    says_why_it_stopped = True

    def __init__(self, bound: Bound) -> None:
        super().__init__(bound)
        model, host = bound.model, f".{self.address.hostname}"
        self.secrets += [key for key in [model.root_async_client.api_key] if isinstance(key, str) and len(key) > 7]
        if isinstance(model, AzureChatOpenAI):
            self.provider, self.key_variable = "azure.ai.openai", "AZURE_OPENAI_API_KEY"
        elif isinstance(model, ChatOpenAI):
            self.provider = next((name for end, name in _PROVIDERS.items() if host.endswith(end)), "openai")
            self.key_variable = "OPENAI_API_KEY"
        else:
            self.key_variable = next(iter(model.lc_secrets.values()), None)
        self._is_at_openai = host.endswith(_OPENAI_HOSTS) or isinstance(model, AzureChatOpenAI)
        self._is_openais = self._is_at_openai or bool(_OPENAIS_OWN.match(self.name))
        self._is_gemini = self.provider == "gcp.gemini" or self.name.startswith(("gemini", "models/gemini"))
        self._is_plain = names.is_ours(model) and not (bound.options or bound.config)
        self._chosen: bool | None = model.use_responses_api
        if self._chosen is not False and (model.output_version == "responses/v1" or self._has_responses_option()):
            self._chosen = True
        elif self._chosen and (_RESPONSES_ONLY.match(self.name) or "codex" in self.name):
            # ChatOpenAI turns it on by itself for these names, so it may not be the host's choice, nor the server's.
            self._chosen = None
            self.learnt.add("responses")

    def _has_responses_option(self) -> bool:
        return any(self.bound.options.get(name) or getattr(self.bound.model, name) for name in _RESPONSES_OPTIONS)

    @property
    def uses_responses(self) -> bool:
        if self._chosen is not None:
            return self._chosen
        if not isinstance(self.bound.model, ChatOpenAI | AzureChatOpenAI) or "no responses" in self.learnt:
            return False
        if "responses" in self.learnt or _RESPONSES_ONLY.match(self.name):
            return True
        if (effort := self.setting("reasoning_effort")) == "none":
            return False
        return bool(_REASONS_BY_DEFAULT.match(self.name) or (effort and _REASONS_IF_ASKED.match(self.name)))

    @property
    def recipient(self) -> str:
        return super().recipient + ("r" if self.uses_responses else "c")

    def url(self) -> str:
        return str(self.bound.model.root_async_client.base_url)

    def pool(self) -> object:
        return self.bound.model.root_async_client

    def without_retries(self, model: Any) -> Any:
        return _with_client(model, max_retries=0)

    def with_new_connections(self, model: Any) -> Any:
        if model.http_async_client is not None and not model.openai_proxy:  # we cannot know how the host set it up
            return model
        return _with_client(model, http_client=DefaultAsyncHttpxClient(proxy=model.openai_proxy or None))

    def limit_length(self, exchange: Exchange, tokens: int) -> None:
        model = exchange.model
        extra = {**(model.extra_body or {}), **exchange.options.pop("extra_body", {})}
        for name, given in (("model_kwargs", model.model_kwargs), ("extra_body", extra)):
            exchange.changes[name] = {key: value for key, value in given.items() if key not in LENGTH_FIELDS}
        exchange.changes["max_tokens"] = tokens

    def prepare(self, exchange: Exchange) -> None:
        changes, responses = exchange.changes, self.uses_responses
        changes["use_responses_api"] = responses
        if "no strict" not in self.learnt:
            # Left unsaid, /responses makes each optional argument a required one. The gate checks the arguments.
            exchange.tools = [_not_strict(tool) for tool in exchange.tools]
        is_unsaid = self.setting("store") is None and not exchange.model.use_previous_response_id
        if is_unsaid and (responses or self._is_openais) and "no store" not in self.learnt:
            changes["store"] = False
        if exchange.model.stream_usage is None and "no stream_options" not in self.learnt:
            changes["stream_usage"] = True
        (self._prepare_responses if responses else self._prepare_completions)(exchange)

    def _prepare_responses(self, exchange: Exchange) -> None:
        changes, schema = exchange.changes, exchange.request.schema
        is_stateless = changes.get("store", self.setting("store")) is False
        if is_stateless and not self.name.startswith("gpt-4") and "no encrypted" not in self.learnt:
            changes["include"] = [*dict.fromkeys([*(exchange.model.include or ()), "reasoning.encrypted_content"])]
        for block in (block for message in exchange.messages for block in message.content if is_stateless):
            if isinstance(block, dict) and block.get("type") == "function_call":
                block.pop("id", None)  # it names an item that the server has not stored
        if schema is not None and "no json_schema" not in self.learnt:
            form = {"type": "json_schema", "name": "answer", "schema": schema, "strict": False}
            exchange.options["text"] = {**(self.setting("text") or {}), "format": form}

    def _prepare_completions(self, exchange: Exchange) -> None:
        # The format goes as an extra, because the SDK would otherwise parse the answer, and raise if it was cut off.
        extra, schema = exchange.changes["extra_body"], exchange.request.schema
        if schema is not None and self.provider != "deepseek" and "no json_schema" not in self.learnt:
            named = {"name": "answer", "schema": schema, "strict": False}
            extra["response_format"] = {"type": "json_schema", "json_schema": named}
        elif schema is not None and "no json_object" not in self.learnt:
            extra["response_format"] = {"type": "json_object"}
        # A cycle would leave every request's messages to the garbage collector.
        exchange.tap = Tap(exchange.model.async_client, partial(self._edit, proxy(exchange)))

    def copy_of(self, model: Any, changes: dict[str, Any]) -> Any:
        return model.model_copy(update=changes | ({} if changes["use_responses_api"] else {"async_client": Tapped()}))

    def with_tools(self, model: Any, exchange: Exchange) -> Any:
        if exchange.tap is None or exchange.options.keys() & {"tool_choice", "parallel_tool_calls"}:
            return super().with_tools(model, exchange)
        exchange.options |= {"tools": exchange.tools} if exchange.tools else {}  # they are in OpenAI's form already
        return model

    def _edit(self, exchange: Exchange, body: dict[str, Any]) -> None:
        """Change the body of a request to /chat/completions in the ways that ChatOpenAI has no setting for."""
        body.pop("max_tokens", None)
        body.pop("max_completion_tokens", None)
        body |= dict.fromkeys(self._length_fields(), exchange.changes["max_tokens"])
        ours = (message for message in exchange.request.messages if message["role"] == "assistant")
        kept = [opaque.unpack(self.recipient, message.get("opaque")) for message in ours]
        needs_reasoning = self.provider == "deepseek" or "reasoning_content" in self.learnt
        needs_signature = self._is_gemini or "thought_signature" in self.learnt
        for message, own in zip((each for each in body["messages"] if each["role"] == "assistant"), kept, strict=False):
            calls = message.get("tool_calls", ())
            if "no reasoning" not in self.learnt:
                message |= own.get("message", {})
            for call, extras in zip(calls, own.get("calls", ()), strict=False):
                call |= extras
            # These two refuse a history without their data, even where a fallback or another model made the call.
            if needs_reasoning and exchange.tools:
                message.setdefault("reasoning_content", "")
            if needs_signature and calls:
                calls[0].setdefault("extra_content", _NO_SIGNATURE)

    def _length_fields(self) -> list[str]:
        if "no max_completion_tokens" in self.learnt or self.provider in ("deepseek", "mistral_ai"):
            return ["max_tokens"]
        if "no max_tokens" in self.learnt or self._is_openais or self._is_gemini:
            return ["max_completion_tokens"]
        return ["max_tokens", "max_completion_tokens"]  # Ollama reads only the first, and silently ignores the second

    def lessons(self, error: Exception, exchange: Exchange) -> Iterator[str]:
        yield from super().lessons(error, exchange)
        words, on_responses = failures.words_of(error), exchange.changes["use_responses_api"]
        if self._chosen is None and on_responses and failures.status_of(error) in (404, 405):
            if "model_not_found" not in words and "DeploymentNotFound" not in words:
                yield "no responses"
        elif self._chosen is None and not on_responses and "/responses" in words:
            yield "responses"
        if not on_responses and re.search("reasoning_content.{0,80}(passed back|missing)|Missing .reasoning_c", words):
            yield "reasoning_content"
        if not on_responses and "thought_signature" in words:
            yield "thought_signature"
        if exchange.request.schema is not None and re.search("response_format|json_schema|text.format", words):
            is_plainest = exchange.changes["extra_body"].get("response_format") == {"type": "json_object"}
            yield "no json_object" if is_plainest else "no json_schema"
        yield from _unwanted_fields(words)

    async def _call(self, exchange: Exchange) -> tuple[AIMessage, list[ToolCallChunk]]:
        try:
            with tapping(tap := exchange.tap):
                if tap is not None and self._is_plain and direct.is_possible(exchange):
                    return await direct.post(exchange, tap), []
                return await super()._call(exchange)
        except (ValueError, TypeError) as error:
            is_answered = exchange.tap.is_answered if exchange.tap else hasattr(error, "response")
            if is_answered and not failures.is_from_server(error):
                raise failures.Unreadable(f"{type(error).__name__}: {error}") from None
            raise

    def read(self, exchange: Exchange, message: AIMessage, streamed_calls: list[ToolCallChunk]) -> Answer:
        answer = super().read(exchange, message, streamed_calls)
        if (tap := exchange.tap) is None:
            return answer
        exchange.kept = tap.kept()
        if tap.refusal and answer.refusal is None:
            return replace(answer, calls=[], fault=FILTERED, ending="content_filter", refusal=tap.refusal)
        return answer


def _unwanted_fields(words: str) -> Iterator[str]:
    if re.search("max_tokens.{0,40}max_completion_tokens.{0,40}(both|same time)|both.{0,40}max_tokens", words):
        yield "no max_tokens"
    elif _NOT_TAKEN.search(words):
        # OpenAI names the field that it refuses, and then the one to use in its place.
        if found := re.search("max_(completion_)?tokens", words):
            yield f"no {found[0]}"
        yield from (f"no {name}" for name in ("store", "strict", "stream_options") if re.search(rf"\b{name}\b", words))
        if re.search(r"messages.{0,80}\breasoning(_content|_details)?\b", words):
            yield "no reasoning"
        if "encrypted" in words.lower():
            yield "no encrypted"


def _not_strict(tool: dict[str, Any]) -> dict[str, Any]:
    return tool | {"function": {"strict": False, **tool["function"]}} if "function" in tool else tool


def _with_client(model: Any, **options: Any) -> Any:
    client = model.root_async_client.with_options(**options)
    return model.model_copy(update={"root_async_client": client, "async_client": client.chat.completions})
