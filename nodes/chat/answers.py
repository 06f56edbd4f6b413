"""Reading a LangChain message: its text and calls, how it ended, and the tokens that it took."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.messages import AIMessage, ToolCallChunk

from phasegate.core.jsontext import MAX_DEPTH
from phasegate.gating.calls import Call, UnreadableCall, read_call
from phasegate.nodes.chat.messages import CUT_OFF, FILTERED, UNREADABLE, Answer, Ending
from phasegate.nodes.chat.reasoning import answer_in

_TOO_LONG = ("length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded")
_FILTERED = (
    *("content_filter", "content_filtered", "sensitive", "safety", "recitation", "language"),
    *("blocklist", "prohibited_content", "spii", "image_safety"),
)
_REFUSED = ("refusal", "guardrail_intervened")
_BOTCHED = (
    *("malformed_function_call", "malformed_tool_use", "malformed_model_output", "malformed_response"),
    *("unexpected_tool_call", "too_many_tool_calls", "incomplete", "other", "pause_turn"),
)
_BROKEN = ("error", "failed", "cancelled", "abort", "aborted", "insufficient_system_resource", "network_error")
"""The reasons with which a server says that it failed in the middle of an answer."""

_CUT_CALL = "The arguments are not valid JSON: the answer was cut off at the length limit. Be brief."


def read(message: AIMessage, streamed_calls: Sequence[ToolCallChunk] = ()) -> Answer:
    """`streamed_calls` are the calls as they were sent. LangChain completes broken JSON, so its own will not do."""
    reason, refusal = finish_reason(message), _refusal(message)
    calls = _calls(message, streamed_calls)
    fault: str | None = None
    ending: Ending = "tool_call" if calls else "stop"
    if refusal is not None or reason in _FILTERED:
        calls, fault, ending = [], FILTERED, "content_filter"
    elif reason in _TOO_LONG:
        calls, fault, ending = [UnreadableCall(call.tool, _CUT_CALL) for call in calls], CUT_OFF, "length"
    elif reason in (*_BOTCHED, *_BROKEN):
        calls, fault, ending = [], UNREADABLE, "error"
    about = message.response_metadata
    return Answer(
        text=answer_in(str(message.text)),
        calls=calls,
        fault=fault,
        ending=ending,
        is_broken=reason in _BROKEN,
        refusal=refusal,
        requests=1 + about.get("ResponseMetadata", {}).get("RetryAttempts", 0),
        served_by=about.get("model_name"),
        id=about.get("id"),
        **_tokens(message.usage_metadata or {}),
    )


def finish_reason(message: AIMessage) -> str | None:
    """Why the answer ended, in the provider's word, which each client files under a name of its own."""
    about = message.response_metadata
    details = about.get("incomplete_details")
    given = [details.get("reason") if isinstance(details, Mapping) else None]
    given += map(about.get, ("finish_reason", "stop_reason", "stopReason", "done_reason", "status"))
    if (reason := next((each.lower() for each in given if each and isinstance(each, str)), None)) is None:
        return None
    # Merging a stream's chunks writes a reason twice if the server sent it twice.
    return reason[: (reason + reason).index(reason, 1)]


def _refusal(message: AIMessage) -> str | None:
    blocks = (block for block in message.content if isinstance(block, dict) and block.get("type") == "refusal")
    words = message.additional_kwargs.get("refusal") or "".join(str(block.get("refusal") or "") for block in blocks)
    if words and isinstance(words, str):
        return answer_in(words)
    feedback = message.response_metadata.get("prompt_feedback")
    is_blocked = isinstance(feedback, Mapping) and feedback.get("block_reason")
    return "" if is_blocked or finish_reason(message) in _REFUSED else None


def _calls(message: AIMessage, streamed: Sequence[ToolCallChunk]) -> list[Call]:
    if streamed:
        return [read_call(call["name"], call["args"] or "") for call in streamed]
    calls = [read_call(call["name"], _text(call["args"])) for call in message.tool_calls]
    return calls + [read_call(call["name"], call["args"] or "") for call in message.invalid_tool_calls]


def _text(arguments: object) -> str:
    try:
        return json.dumps(arguments, default=str, ensure_ascii=False, separators=(",", ":"))
    except RecursionError:
        return "[" * (MAX_DEPTH + 2) + "]" * (MAX_DEPTH + 2)


def _tokens(usage: Mapping[str, Any]) -> dict[str, Any]:
    def detail(side: str, *endings: str) -> int:
        # OpenAI's client puts the service tier in front of these names.
        details = usage.get(f"{side}_token_details") or {}
        return sum(_count(value) for name, value in details.items() if name.endswith(endings))

    read, written, total = (_count(usage.get(f"{side}_tokens")) for side in ("input", "output", "total"))
    # Some servers leave thinking out of the output, and count it only in the total.
    unlisted = max(total - read - written, 0) if read else 0
    for_an_hour = detail("input", "ephemeral_1h_input_tokens")
    cache_writes = max(detail("input", "cache_creation"), detail("input", "ephemeral_5m_input_tokens") + for_an_hour)
    return {
        "input_tokens": read or None,
        "output_tokens": written + unlisted or None,
        "cached_tokens": detail("input", "cache_read"),
        "cache_writes": (cache_writes, for_an_hour),
        "reasoning_tokens": detail("output", "reasoning") or unlisted,
        "is_free": usage.get("total_cost") == 0,
    }


def _count(reported: object) -> int:
    return reported if isinstance(reported, int) and 0 < reported < 10**9 else 0
