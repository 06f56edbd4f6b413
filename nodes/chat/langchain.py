"""Any LangChain chat model, through its public interface."""

import json
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, convert_to_messages

from phasegate.core.jsontext import MAX_DEPTH
from phasegate.gating.calls import read_call
from phasegate.nodes.chat.messages import CUT_OFF, Answer, Request

_LENGTH_FIELDS = ("max_tokens", "max_output_tokens", "num_predict")
_TOO_LONG = ("length", "max_tokens", "MAX_TOKENS")


class LangChainTransport:
    def __init__(self, model: BaseChatModel) -> None:
        self.model = model

    async def send(self, request: Request, max_tokens: int) -> Answer:
        model = self.model.model_copy(update=changes) if (changes := self.changes(request, max_tokens)) else self.model
        bound = model.bind_tools([*request.tools]) if request.tools else model
        return _answer(await bound.ainvoke(convert_to_messages(request.messages)))

    def changes(self, request: Request, max_tokens: int) -> dict[str, Any]:
        """The model's settings that differ for this request."""
        fields = (name for name in _LENGTH_FIELDS if name in type(self.model).model_fields)
        return {name: min(getattr(self.model, name) or max_tokens, max_tokens) for name in fields}


def _answer(message: AIMessage) -> Answer:
    usage, about = message.usage_metadata, message.response_metadata
    calls = [read_call(call["name"], _text(call["args"])) for call in message.tool_calls]
    calls += [read_call(call["name"], call["args"] or "") for call in message.invalid_tool_calls]
    cut = any(about.get(name) in _TOO_LONG for name in ("finish_reason", "stop_reason", "done_reason"))
    return Answer(
        text=str(message.text),
        calls=calls,
        fault=CUT_OFF if cut or about.get("status") == "incomplete" else None,
        input_tokens=usage["input_tokens"] if usage else None,
        output_tokens=usage["output_tokens"] if usage else None,
        cached_tokens=usage.get("input_token_details", {}).get("cache_read", 0) if usage else 0,
        served_by=about.get("model_name"),
    )


def _text(arguments: object) -> str:
    try:
        return json.dumps(arguments, default=str, ensure_ascii=False)
    except RecursionError:
        return "[" * (MAX_DEPTH + 2) + "]" * (MAX_DEPTH + 2)
