"""A request to /chat/completions through the OpenAI SDK's own `post`, for a model that the Engine built from a name.

It skips the conversion to LangChain's messages and back. So it is used only while nothing of LangChain's, such as a
tracer or a cache, would have seen the request.
"""

import json
import re
from typing import Any, cast

from langchain_core.callbacks import AsyncCallbackManager
from langchain_core.globals import get_llm_cache
from langchain_core.messages import AIMessage, UsageMetadata
from langchain_core.output_parsers.openai_tools import make_invalid_tool_call, parse_tool_call
from langchain_core.runnables.config import var_child_runnable_config
from openai.types.chat import ChatCompletion

from phasegate.nodes.chat import opaque
from phasegate.nodes.chat.completions_tap import Tap
from phasegate.nodes.chat.langchain import Exchange

_ORDINARY = {"role", "content", "tool_calls", "annotations"}
_ORDINARY_IN_CALLS = {"id", "type", "index", "function"}


def is_possible(exchange: Exchange) -> bool:
    request, model = exchange.request, exchange.model
    if request.listener or request.files or exchange.options or request.audience == "wrapper" or get_llm_cache():
        return False
    if model.callbacks or model.rate_limiter or model.model_kwargs:
        return False
    if any(
        "fields" in opaque.unpack(exchange.recipient, each["opaque"]) for each in request.messages if each.get("opaque")
    ):
        return False  # only LangChain can put the parts of its own message back
    handlers = AsyncCallbackManager.configure((var_child_runnable_config.get() or {}).get("callbacks")).handlers
    return all(handler.ignore_llm and handler.ignore_chat_model for handler in handlers)


async def post(exchange: Exchange, tap: Tap) -> AIMessage:
    model, changes = exchange.model, exchange.changes
    given = {
        "temperature": model.temperature,
        "reasoning_effort": model.reasoning_effort,
        "store": changes.get("store"),
    }
    body: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    messages = [*map(_outgoing, exchange.request.messages)]
    if re.match(r"o\d", model.model_name):
        messages = [each | {"role": "developer"} if each["role"] == "system" else each for each in messages]
    body |= {"model": model.model_name, "messages": messages, "stream": False}
    tap.edit(body := body | changes["extra_body"] | ({"tools": exchange.tools} if exchange.tools else {}))
    content = await model.root_async_client.post("/chat/completions", body=body, cast_to=bytes)
    tap.is_answered = True
    answer = json.loads(content)  # whatever type the server gives it
    if isinstance(answer, dict) and answer.get("error"):
        raise ValueError(answer["error"])  # as ChatOpenAI does for an error inside a 200
    try:
        return _incoming(answer, tap)
    except (AttributeError, LookupError) as error:
        raise TypeError(f"The answer is no chat completion ({error}).") from None


def _outgoing(message: dict[str, Any]) -> dict[str, Any]:
    calls = {"tool_calls": [{**call} for call in message["tool_calls"]]} if message.get("tool_calls") else {}
    return {name: value for name, value in message.items() if name not in ("opaque", "tool_calls")} | calls


def _incoming(answer: dict[str, Any], tap: Tap) -> AIMessage:
    choice = answer["choices"][0]
    message, usage = choice["message"], answer.get("usage") or {}
    calls = message.get("tool_calls") or ()
    is_unusual = any(message[name] is not None for name in message.keys() - _ORDINARY)
    if is_unusual or any(call.keys() - _ORDINARY_IN_CALLS for call in calls):
        tap.take(ChatCompletion.construct(**answer), "message")
    read, written = (usage.get(f"{side}_tokens_details") or {} for side in ("prompt", "completion"))
    counts = {
        "input_tokens": usage.get("prompt_tokens"),
        "output_tokens": usage.get("completion_tokens"),
        "total_tokens": usage.get("total_tokens"),
        "input_token_details": {
            "cache_read": read.get("cached_tokens"),
            "cache_creation": read.get("cache_write_tokens"),
        },
        "output_token_details": {"reasoning": written.get("reasoning_tokens")},
    }
    valid, invalid = [], []
    for call in calls:
        try:
            valid.append(parse_tool_call(call))
        except Exception as error:
            invalid.append(make_invalid_tool_call(call, str(error)))
    about = {"finish_reason": choice.get("finish_reason"), "model_name": answer.get("model"), "id": answer.get("id")}
    found = AIMessage(
        message.get("content") or "",
        additional_kwargs={"refusal": message.get("refusal")},
        tool_calls=valid,
        invalid_tool_calls=invalid,
        response_metadata=about | {"model_provider": "openai"},
    )
    found.usage_metadata = cast("UsageMetadata", counts)  # the engine checks these itself
    return found
