"""A model call in OpenTelemetry's GenAI conventions."""

from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any
from urllib.parse import SplitResult

from opentelemetry.trace import Span

from phasegate.core import telemetry
from phasegate.core.jsontext import parse
from phasegate.nodes.chat.messages import Answer, ChatMessage, Request

_REQUESTED = ("max_tokens", "temperature", "top_p", "seed")


def describe(provider: str, model: str, address: SplitResult) -> telemetry.Attributes:
    """The attributes that a model's spans and metrics share."""
    about = {"gen_ai.operation.name": "chat", "gen_ai.provider.name": provider, "gen_ai.request.model": model}
    if not address.hostname:
        return about
    port = address.port or (80 if address.scheme == "http" else 443)
    return about | {"server.address": address.hostname, "server.port": port}


def of_request(request: Request, settings: Mapping[str, Any], run_id: str) -> telemetry.Attributes:
    about = {f"gen_ai.request.{name}": settings[name] for name in _REQUESTED if name in settings}
    about |= {"gen_ai.output.type": "json"} if request.schema else {}
    about |= {"gen_ai.request.stream": True} if request.listener else {}
    return about | {"gen_ai.conversation.id": run_id}


def report(
    span: Span,
    about: telemetry.Attributes,
    request: Request,
    answer: Answer,
    cost: Decimal | None,
    times: tuple[float, float | None],
    error_type: str | None,
) -> None:
    """`times` are the seconds until the end of the call, and until its first chunk if it was streamed."""
    seconds, first_chunk = times
    about = about | ({"gen_ai.response.model": answer.served_by} if answer.served_by else {})
    failed = {"error.type": error_type} if error_type else {}
    telemetry.measure("gen_ai.client.operation.duration", seconds, about | failed)
    if first_chunk is not None:
        telemetry.measure("gen_ai.client.operation.time_to_first_chunk", first_chunk, about)
    for side, tokens in (("input", answer.input_tokens), ("output", answer.output_tokens)):
        if tokens:
            telemetry.measure("gen_ai.client.token.usage", tokens, about | {"gen_ai.token.type": side})
    if cost:
        telemetry.measure("phasegate.cost", float(cost), about)
    if not span.is_recording():
        return
    found: telemetry.Attributes = {
        "gen_ai.response.model": answer.served_by,
        "gen_ai.response.id": answer.id,
        "gen_ai.response.finish_reasons": None if error_type else [answer.ending],
        "gen_ai.response.time_to_first_chunk": first_chunk,
        "gen_ai.usage.input_tokens": answer.input_tokens,
        "gen_ai.usage.output_tokens": answer.output_tokens,
        "gen_ai.usage.cache_read.input_tokens": answer.cached_tokens,
        "gen_ai.usage.cache_creation.input_tokens": answer.cache_writes[0],
        "gen_ai.usage.reasoning.output_tokens": answer.reasoning_tokens,
    }
    span.set_attributes({name: value for name, value in found.items() if value})
    telemetry.add_content(span, "gen_ai.input.messages", [*map(_in_parts, request.messages)])
    if error_type:
        telemetry.fail(span, error_type)
        return
    parts: list[Any] = [{"type": "text", "content": answer.text}] if answer.text else []
    parts += [{"type": "tool_call", "name": call.tool, "arguments": call.arguments} for call in answer.calls]
    said = {"role": "assistant", "parts": parts, "finish_reason": answer.ending}
    telemetry.add_content(span, "gen_ai.output.messages", [said])


def _in_parts(message: ChatMessage) -> dict[str, Any]:
    content = message["content"]
    if message["role"] == "tool":
        parts = [{"type": "tool_call_response", "id": message["tool_call_id"], "response": content}]
    else:
        parts = [_part(block) for block in (content if isinstance(content, list) else [content]) if block]
        parts += map(_call, message.get("tool_calls", ()))
    return {"role": message["role"], "parts": parts}


def _part(block: Any) -> dict[str, Any]:
    if isinstance(block, str) or block.get("type") == "text":
        return {"type": "text", "content": block if isinstance(block, str) else block.get("text")}
    return {"type": block.get("type"), "mime_type": block.get("mime_type")}  # a file is too large for a span


def _call(call: dict[str, Any]) -> dict[str, Any]:
    part = {"type": "tool_call", "id": call["id"], **call["function"]}
    with suppress(ValueError):
        part["arguments"] = parse(part["arguments"])
    return part
