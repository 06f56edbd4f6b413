"""The journal as a model is shown it. A call and its result are one event, so neither is ever sent alone."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from phasegate.core.events import Message, Nudge, Reply, ToolCalled, typed
from phasegate.core.run import Event
from phasegate.core.text import clip, encodable
from phasegate.nodes.chat.messages import ChatMessage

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


def _messages(history: Sequence[Event], native: bool) -> Iterator[ChatMessage]:
    for (kind, _), group in groupby(history, lambda event: (event.kind, event.step)):
        if kind == ToolCalled.kind:
            # A model's own ids may be empty, or all the same.
            calls = {f"c{event.seq:08d}": ToolCalled.of(event.data) for event in group}
            yield from (_native_calls if native else _schema_calls)(calls)
            continue
        for entry in map(typed, group):
            if isinstance(entry, Message | Nudge | Reply):
                text = f"{FROM_ENGINE} {entry.text}" if isinstance(entry, Nudge) else entry.text
                yield {"role": "assistant" if isinstance(entry, Reply) else "user", "content": text}


def _native_calls(calls: dict[str, ToolCalled]) -> Iterator[ChatMessage]:
    functions = {id: {"name": _name(call), "arguments": _json(call.arguments)} for id, call in calls.items()}
    made = [{"type": "function", "id": id, "function": function} for id, function in functions.items()]
    yield {"role": "assistant", "content": None, "tool_calls": made}
    for id, call in calls.items():
        yield {"role": "tool", "content": _result(call), "tool_call_id": id}


def _schema_calls(calls: dict[str, ToolCalled]) -> Iterator[ChatMessage]:
    actions = [{"tool": _name(call), "arguments": call.arguments} for call in calls.values()]
    yield {"role": "assistant", "content": _json({"actions": actions})}
    for call in calls.values():
        yield {"role": "user", "content": f"[The result of {_name(call)}, not from the user] {_result(call)}"}


def _name(call: ToolCalled) -> str:
    return re.sub("[^A-Za-z0-9_-]", "_", call.tool) or "unnamed"


def _result(call: ToolCalled) -> str:
    return (call.result or "(empty)") if call.outcome == "ok" else f"Error: {call.result}"


def _json(value: Any) -> str:
    return encodable(json.dumps(value, ensure_ascii=False))
