"""ChatOpenAI, without its unseen retries, and where nothing would notice, without its message conversion."""

import json
from typing import Any

from langchain_core.callbacks import AsyncCallbackManager
from langchain_core.globals import get_llm_cache
from langchain_core.runnables import ensure_config
from langchain_openai import ChatOpenAI
from langchain_openai.chat_models.base import BaseChatOpenAI
from openai import RequestOptions

from phasegate.core.jsontext import dumps
from phasegate.gating.calls import Call
from phasegate.nodes.model.langchain_wire import LangChainWire
from phasegate.nodes.model.wire import CUT_OFF, Answer, Request

_HAVE_RESPONSES = (".openai.com", ".azure.com")
_BEARER: RequestOptions = {"security": {"bearer_auth": True}}
_SDK_OPTIONS = {"extra_headers", "extra_query", "timeout", "response_format", "tools"}


class OpenAIWire(LangChainWire):
    model: BaseChatOpenAI

    def __init__(self, model: BaseChatOpenAI) -> None:
        client = model.root_async_client.with_options(max_retries=0)
        changes: dict[str, Any] = {"root_async_client": client, "async_client": client.chat.completions}
        if not client.base_url.host.endswith(_HAVE_RESPONSES) and not _asks_for_responses(model):
            changes["use_responses_api"] = False
        super().__init__(model.model_copy(update=changes))
        self._body = self.model._get_request_payload([{"role": "system", "content": ""}])
        self._chats = "messages" in self._body
        self._plain = (
            type(model) is ChatOpenAI
            and not self.model._use_responses_api({"tools": [{"type": "function"}]})
            and self._chats
            and self._body["messages"][0]["role"] == "system"
            and not (model.callbacks or model.cache or model.rate_limiter or model.streaming or model.verbose)
            and not _SDK_OPTIONS & self._body.keys()
        )

    async def send(self, request: Request, max_tokens: int) -> Answer:
        if not self._plain or _observed():
            return await super().send(request, max_tokens)
        changes = self.changes(request, max_tokens)
        body = self._body | {"messages": request.messages, "max_completion_tokens": changes["max_tokens"]}
        body.pop("extra_body", None)
        body |= ({"tools": request.tools} if request.tools else {}) | changes["extra_body"]
        content, client = dumps(body).encode(), self.model.root_async_client
        return _answer(await client.post("/chat/completions", content=content, cast_to=object, options=_BEARER))

    def changes(self, request: Request, max_tokens: int) -> dict[str, Any]:
        # As an extra, because the SDK would otherwise parse the answer itself, and raise if it was cut off.
        extra = dict(self.model.extra_body or {})
        if request.schema is not None and self._chats:
            extra["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "answer", "schema": request.schema},
            }
        return super().changes(request, max_tokens) | {"extra_body": extra}


def _asks_for_responses(model: BaseChatOpenAI) -> bool:
    """Whether the host chose /responses. ChatOpenAI also picks it by the model's name, on servers that lack it."""
    unset = model.model_copy(update={"use_responses_api": None})
    nameless = unset.model_copy(update={"model_name": ""})
    return nameless._use_responses_api({}) or (bool(model.use_responses_api) and not unset._use_responses_api({}))


def _observed() -> bool:
    """Whether a tracer, a callback or a cache expects to see the call."""
    return get_llm_cache() is not None or bool(
        AsyncCallbackManager.configure(ensure_config().get("callbacks")).handlers
    )


def _answer(response: Any) -> Answer:
    choice, usage = response["choices"][0], response.get("usage") or {}
    content = choice["message"].get("content") or ""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    functions = [call["function"] for call in choice["message"].get("tool_calls") or ()]
    return Answer(
        text=content + "",
        calls=[Call._from_model(function.get("name"), _text(function.get("arguments"))) for function in functions],
        fault=CUT_OFF if choice.get("finish_reason") == "length" else None,
        input_tokens=usage.get("prompt_tokens"),
        output_tokens=usage.get("completion_tokens"),
        cached_tokens=(usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0,
        served_by=response.get("model"),
    )


def _text(arguments: object) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments)  # some servers send the object itself
