"""The journal as a model is shown it. A call and its result are one event, so neither is ever sent alone."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from phasegate.core.run import Event
from phasegate.core.text import clip, encodable
from phasegate.nodes.model.wire import ChatMessage

FROM_ENGINE = "[A note from the system, not from the user]"
_GO_ON = {"role": "user", "content": f"{FROM_ENGINE} Go on."}


def render(system: str, events: Sequence[Event], *, native: bool, room: int | None = None) -> list[ChatMessage]:
    """`native` is for tool calls, as against the schema-guided mode. `room` is the most characters for one text."""
    messages: list[ChatMessage] = []
    for message in _messages(events, native):
        if message["content"] is not None:
            message["content"] = encodable(message["content"] if room is None else clip(message["content"], room))
        previous = messages[-1] if messages else {}
        if message["role"] != "tool" and message["role"] == previous.get("role"):  # many templates refuse two in a row
            both = "\n\n".join(filter(None, (previous["content"], message["content"])))
            previous.update(message, content=both)
        else:
            messages.append(message)
    if not messages or messages[0]["role"] != "user":
        messages.insert(0, _GO_ON)
    if messages[-1]["role"] == "assistant":
        messages.append(_GO_ON)
    return [{"role": "system", "content": encodable(system)}, *messages]


def _messages(events: Sequence[Event], native: bool) -> Iterator[ChatMessage]:
    for (kind, _), group in groupby(events, lambda event: (event.kind, event.step)):
        if kind == "call":
            yield from (_native_calls if native else _schema_calls)([*group])
            continue
        for event in group:
            text = f"{FROM_ENGINE} {event.data['text']}" if kind == "nudge" else event.data["text"]
            yield {"role": "assistant" if kind == "reply" else "user", "content": text}


def _native_calls(events: list[Event]) -> Iterator[ChatMessage]:
    ids = [f"c{event.seq:08d}" for event in events]  # a model's own ids may be empty, or all the same
    functions = ({"name": _name(event), "arguments": _json(event.data["arguments"])} for event in events)
    calls = [{"type": "function", "id": id, "function": function} for id, function in zip(ids, functions, strict=True)]
    yield {"role": "assistant", "content": None, "tool_calls": calls}
    for id, event in zip(ids, events, strict=True):
        yield {"role": "tool", "content": _result(event), "tool_call_id": id}


def _schema_calls(events: list[Event]) -> Iterator[ChatMessage]:
    actions = [{"tool": _name(event), "arguments": event.data["arguments"]} for event in events]
    yield {"role": "assistant", "content": _json({"actions": actions})}
    for event in events:
        yield {"role": "user", "content": f"[The result of {_name(event)}, not from the user] {_result(event)}"}


def _name(event: Event) -> str:
    return re.sub("[^A-Za-z0-9_-]", "_", event.data["tool"]) or "unnamed"


def _result(event: Event) -> str:
    return (event.data["result"] or "(empty)") if event.data["outcome"] == "ok" else f"Error: {event.data['result']}"


def _json(value: Any) -> str:
    return encodable(json.dumps(value, ensure_ascii=False))
