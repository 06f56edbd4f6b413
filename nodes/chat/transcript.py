"""The journal as a model is shown it. A call and its result are one event, so neither is ever sent alone."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from phasegate.core.events import Message, Nudge, Reply, ToolCalled, typed
from phasegate.core.files import File
from phasegate.core.run import Event
from phasegate.core.text import clip, encodable
from phasegate.nodes.chat import attachments
from phasegate.nodes.chat.messages import ChatMessage
from phasegate.nodes.chat.schema_mode import SAY

FROM_ENGINE = "[A note from the system, not from the user]"
_GO_ON = {"role": "user", "content": f"{FROM_ENGINE} Go on."}


def render(
    system: str,
    events: Sequence[Event],
    files: Mapping[str, File],
    *,
    mode: str,
    room: int | None = None,
    instruction: str = "",
) -> list[ChatMessage]:
    """The messages of a request.

    Args:
        system: The prompt.
        events: The conversation, with this visit's calls.
        files: The files to send, by id. Any others are only named.
        mode: The mode of the phase, which decides how calls are written.
        room: The most characters for one text.
        instruction: The engine's own last word to the model.
    """
    messages: list[ChatMessage] = []
    for message in _messages(events, files, mode):
        message["content"] = _joined(_fitted(block, room) for block in _as_blocks(message["content"]))
        previous = messages[-1] if messages else {}
        if message["role"] != "tool" and message["role"] == previous.get("role"):  # many templates refuse two in a row
            both = _joined([*_as_blocks(previous["content"]), *_as_blocks(message["content"])])
            previous.update(message, content=both)
        else:
            messages.append(message)
    if instruction:
        last = messages.pop()["content"] if messages and messages[-1]["role"] == "user" else None
        note = _as_blocks(encodable(f"{FROM_ENGINE} {instruction}"))
        messages.append({"role": "user", "content": _joined([*_as_blocks(last), *note])})
    if not messages or messages[0]["role"] != "user":
        messages.insert(0, _GO_ON)
    if messages[-1]["role"] == "assistant":
        messages.append(_GO_ON)
    return [{"role": "system", "content": encodable(system)}, *messages]


def _as_blocks(content: str | list[attachments.Block] | None) -> list[attachments.Block]:
    return content if isinstance(content, list) else [attachments.text_block(content)] if content else []


def _fitted(block: attachments.Block, room: int | None) -> attachments.Block:
    if block["type"] != "text":
        return block
    return attachments.text_block(encodable(block["text"] if room is None else clip(block["text"], room)))


def _joined(given: Iterable[attachments.Block]) -> str | list[attachments.Block] | None:
    """Plain text where that will do, since some servers take nothing else."""
    blocks = [*given]
    return blocks if attachments.within(blocks) else "\n\n".join(block["text"] for block in blocks) or None


def _messages(history: Sequence[Event], files: Mapping[str, File], mode: str) -> Iterator[ChatMessage]:
    # The same file in two messages is sent once, with the later one.
    last_seen = {entry["id"]: event.seq for event in history for entry in attachments.listed_in(event)}
    for (kind, _), group in groupby(history, lambda event: (event.kind, event.step)):
        if kind == ToolCalled.kind:
            # A model's own ids may be empty, or all the same.
            calls = {f"c{event.seq:08d}": ToolCalled.of(event.data) for event in group}
            yield from {"tools": _native_calls, "schema": _schema_calls, "guided": _told_calls}[mode](calls)
            continue
        for event in group:
            if isinstance(entry := typed(event), Message) and entry.files:
                content = _as_blocks(entry.text.strip())
                for number, listed in enumerate(entry.files, 1):
                    file = files.get(listed["id"]) if last_seen[listed["id"]] == event.seq else None
                    content += attachments.blocks(listed, file, f"{event.seq}-{number}")
                yield {"role": "user", "content": content}
            elif isinstance(entry, Message | Nudge | Reply):
                text = f"{FROM_ENGINE} {entry.text}" if isinstance(entry, Nudge) else entry.text
                if isinstance(entry, Reply) and entry.choices:
                    text += "".join(f"\n{number}. {choice}" for number, choice in enumerate(entry.choices, 1))
                yield {"role": "assistant" if isinstance(entry, Reply) else "user", "content": text}


def _native_calls(calls: dict[str, ToolCalled]) -> Iterator[ChatMessage]:
    functions = {id: {"name": _name(call), "arguments": _json(call.arguments)} for id, call in calls.items()}
    made = [{"type": "function", "id": id, "function": function} for id, function in functions.items()]
    first = next(iter(calls.values()))
    yield {"role": "assistant", "content": first.text, "tool_calls": made, "opaque": first.opaque}
    for id, call in calls.items():
        yield {"role": "tool", "content": _result(call), "tool_call_id": id}


def _schema_calls(calls: dict[str, ToolCalled]) -> Iterator[ChatMessage]:
    actions = [{"tool": _name(call), "arguments": call.arguments} for call in calls.values()]
    if said := next(iter(calls.values())).text:
        actions.insert(0, {"tool": SAY, "arguments": {"text": said}})
    yield {"role": "assistant", "content": _json({"actions": actions})}
    for call in calls.values():
        yield {"role": "user", "content": f"[The result of {_name(call)}, not from the user] {_result(call)}"}


def _told_calls(calls: dict[str, ToolCalled]) -> Iterator[ChatMessage]:
    """A small model would copy the form of a call into its reply, so here none is put in its mouth."""
    for call in calls.values():
        about = f"{FROM_ENGINE} You used {_name(call)} with {_json(call.arguments)}."
        yield {"role": "user", "content": f"{about} Its result: {_result(call)}"}


def _name(call: ToolCalled) -> str:
    return re.sub("[^A-Za-z0-9_-]", "_", call.tool) or "unnamed"


def _result(call: ToolCalled) -> str:
    return (call.result or "(empty)") if call.outcome == "ok" else f"Error: {call.result}"


def _json(value: Any) -> str:
    return encodable(json.dumps(value, ensure_ascii=False))
