"""The request that a plain ChatOpenAI would make, sent straight through its HTTP client.

Converting messages for LangChain and for the SDK costs more than all the rest of a step. Anything unusual about the
model, and anything that expects to see the call, gets the usual path.
"""

import json
from dataclasses import dataclass
from typing import Any, Self

from langchain_core.callbacks import AsyncCallbackManager, BaseCallbackManager
from langchain_core.globals import get_llm_cache
from langchain_core.runnables.config import var_child_runnable_config
from langchain_openai import ChatOpenAI
from langchain_openai.chat_models.base import BaseChatOpenAI
from openai import AsyncOpenAI
from pydantic import SecretStr

from phasegate.core.jsontext import dumps
from phasegate.gating.calls import Call
from phasegate.nodes.model.wire import CUT_OFF, Answer, Request

_SDK_OPTIONS = {"extra_headers", "extra_query", "timeout", "response_format", "tools"}
_SDK_HOOKS = ("_api_key_provider", "_on_call_finished", "workload_identity")


class StatusError(Exception):
    def __init__(self, response: Any) -> None:
        super().__init__(f"Error code: {response.status_code} - {response.text[:5_000]}")
        self.response = response


@dataclass(frozen=True)
class Line:
    http: Any
    template: Any
    """A request with the address, headers and timeouts that the SDK would give it."""
    body: dict[str, Any]

    @classmethod
    def to(cls, model: BaseChatOpenAI) -> Self | None:
        client, body = model.root_async_client, model._get_request_payload([{"role": "system", "content": ""}])
        is_plain = (
            (type(model), type(client)) == (ChatOpenAI, AsyncOpenAI)
            and isinstance(model.openai_api_key, SecretStr)
            and not (model.callbacks or model.cache or model.rate_limiter or model.streaming or model.verbose)
            and not any(getattr(client, hook, None) for hook in _SDK_HOOKS)
            and not model._use_responses_api(body | {"tools": [{"type": "function"}]})
            and body["messages"][0]["role"] == "system"
            and not (_SDK_OPTIONS & body.keys() or client.default_query or client.base_url.query)
        )
        if not is_plain or (http := getattr(client, "_client", None)) is None:
            return None
        given = client.default_headers | client.auth_headers
        headers = {name: value for name, value in given.items() if isinstance(value, str)}
        address = f"{str(client.base_url).rstrip('/')}/chat/completions"
        template = http.build_request("POST", address, headers=headers, timeout=client.timeout)
        del template.headers["Content-Length"]
        body.pop("extra_body", None)
        return cls(http, template, body)

    async def send(self, request: Request, *, max_tokens: int, extra_body: dict[str, Any]) -> Answer:
        body = self.body | {"messages": request.messages, "max_completion_tokens": max_tokens}
        body |= ({"tools": request.tools} if request.tools else {}) | extra_body
        like, content = self.template, dumps(body).encode()
        sent = type(like)("POST", like.url, headers=like.headers, content=content, extensions=like.extensions)
        response = await self.http.send(sent)
        if not response.is_success:
            raise StatusError(response)
        return _answer(json.loads(response.content))


def is_observed() -> bool:
    """Whether a tracer, a callback or a cache expects to see the call."""
    callbacks = (var_child_runnable_config.get() or {}).get("callbacks")
    if not isinstance(callbacks, BaseCallbackManager):  # within a turn, LangGraph has gathered them already
        callbacks = AsyncCallbackManager.configure(callbacks)
    return bool(callbacks.handlers) or get_llm_cache() is not None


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
