"""Our messages as LangChain's, with each provider's own data put back beside the calls that it came with."""

import json
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, convert_to_messages

from phasegate.nodes.chat import opaque
from phasegate.nodes.chat.messages import ChatMessage

_CALL_BLOCKS = ("tool_use", "function_call", "tool_call", "tool_call_chunk")
_ORDINARY_FIELDS = ("tool_calls", "function_call", "refusal", "parsed")


def worth_keeping(message: AIMessage, *, calls_are_whole: bool) -> dict[str, Any]:
    """What the message holds besides its text and its calls. Most hold nothing."""
    blocks = [block for block in message.content if isinstance(block, dict)]
    fields = {name: value for name, value in message.additional_kwargs.items() if name not in _ORDINARY_FIELDS}
    is_plain = all(b.get("type") in ("text", *_CALL_BLOCKS) and not b.keys() & {"extras", "phase"} for b in blocks)
    if is_plain and not any(fields.values()):
        return {}
    ids = [call["id"] for call in message.tool_calls]
    if message.invalid_tool_calls or not all(ids) or len(set(ids)) < len(ids):
        ids = []
    if not (ids and calls_are_whole):  # the client then writes the calls afresh, from what the journal says of them
        blocks = [block for block in blocks if block.get("type") not in _CALL_BLOCKS]
    about = {name: message.response_metadata.get(name) for name in ("model_provider", "output_version")}
    return {"ids": ids, "blocks": None if is_plain else blocks, "fields": fields, "about": about}


def for_langchain(messages: Sequence[ChatMessage], recipient: str) -> list[BaseMessage]:
    converted: list[BaseMessage] = []
    sent_as: dict[str, str] = {}
    for message in messages:
        if message["role"] == "assistant":
            converted.append(_assistant(message, opaque.unpack(recipient, message.get("opaque")), sent_as))
        elif message["role"] == "tool":
            ours = message["tool_call_id"]
            converted += convert_to_messages([message | {"tool_call_id": sent_as.get(ours, ours)}])
        else:
            converted += convert_to_messages([message])
    return converted


def _assistant(message: ChatMessage, kept: dict[str, Any], sent_as: dict[str, str]) -> AIMessage:
    calls, theirs = message.get("tool_calls", ()), kept.get("ids", [])
    ids = ours = [call["id"] for call in calls]
    if len(theirs) == len(ours) and not set(theirs) & {*sent_as.values()}:
        ids = theirs
    elif len(theirs) == len(ours):  # this server uses the same ids in every answer
        kept = _renamed(kept, dict(zip(theirs, ours, strict=True)))
    elif theirs:  # only some of the answer's calls are left in the history
        kept = {}
    sent_as.update(zip(ours, ids, strict=True))
    return AIMessage(
        kept.get("blocks") or message["content"] or "",
        tool_calls=[
            {"id": id, "name": call["function"]["name"], "args": json.loads(call["function"]["arguments"])}
            for id, call in zip(ids, calls, strict=True)
        ],
        additional_kwargs=kept.get("fields", {}),
        response_metadata={name: value for name, value in kept.get("about", {}).items() if value},
    )


def _renamed(value: Any, names: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {names.get(key, key): _renamed(item, names) for key, item in value.items()}
    if isinstance(value, list):
        return [_renamed(item, names) for item in value]
    return names.get(value, value) if isinstance(value, str) else value
