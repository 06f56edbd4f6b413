"""A model call in OpenTelemetry's GenAI conventions."""

from decimal import Decimal
from typing import Any

from opentelemetry.trace import Span

from phasegate.core import telemetry
from phasegate.nodes.chat.messages import Answer, ChatMessage, Request


def report(
    span: Span, about: telemetry.Attributes, request: Request, answer: Answer, cost: Decimal | None, seconds: float
) -> None:
    telemetry.measure("gen_ai.client.operation.duration", seconds, about)
    for side, tokens in (("input", answer.input_tokens), ("output", answer.output_tokens)):
        if tokens:
            span.set_attribute(f"gen_ai.usage.{side}_tokens", tokens)
            telemetry.measure("gen_ai.client.token.usage", tokens, about | {"gen_ai.token.type": side})
    if cost:
        telemetry.measure("phasegate.cost", float(cost), about)
    if answer.served_by:
        span.set_attribute("gen_ai.response.model", answer.served_by)
    if span.is_recording():
        parts: list[Any] = [{"type": "text", "content": answer.text}] if answer.text else []
        parts += [{"type": "tool_call", "name": call.tool, "arguments": call.arguments} for call in answer.calls]
        ending = "tool_call" if answer.calls else "stop"
        telemetry.add_content(span, "gen_ai.input.messages", [*map(_in_parts, request.messages)])
        telemetry.add_content(
            span, "gen_ai.output.messages", [{"role": "assistant", "parts": parts, "finish_reason": ending}]
        )


def _in_parts(message: ChatMessage) -> dict[str, Any]:
    if message["role"] == "tool":
        parts = [{"type": "tool_call_response", "id": message["tool_call_id"], "response": message["content"]}]
    else:
        parts = [{"type": "text", "content": message["content"]}] if message["content"] else []
        parts += [{"type": "tool_call", "id": call["id"], **call["function"]} for call in message.get("tool_calls", ())]
    return {"role": message["role"], "parts": parts}
