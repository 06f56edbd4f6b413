"""Turns a run's replies, whole or streamed, into AG-UI's text messages."""

import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ag_ui import core as ag


class Transcript:
    """The messages that the client holds. The id of each of ours says which reply of which run it is."""

    def __init__(self, messages: Sequence[ag.Message]) -> None:
        self._messages = [*messages]
        self._run_id, self._replies = "", 0
        self._last: str | None = None
        self._draft: ag.AssistantMessage | None = None

    def begin(self, run_id: str, replies: Sequence[str], *, is_known: bool) -> list[ag.BaseEvent]:
        """Turn to a run that has made these replies. Unless they are known, send those that the client lacks."""
        ours = (re.fullmatch(rf"{re.escape(run_id)}-(\d{{1,9}})-\w+", each.id) for each in self._messages)
        held = len(replies) if is_known else max((int(found[1]) for found in ours if found), default=0)
        self._run_id, self._replies = run_id, min(held, len(replies))
        events = [event for text in replies[held:] for event in self._reply(text)]
        self._last = None
        return events

    def hear(self, name: str, data: Mapping[str, Any]) -> Iterator[ag.BaseEvent]:
        """Translate one of the router's events."""
        if name == "delta":
            yield from self._write(data["text"])
        elif name == "reply":
            yield from self._reply(data["text"])
        else:
            yield from self._withdraw()
            if data.get("reply") not in (None, self._last):  # The engine itself explains this stop.
                yield from self._reply(data["reply"])

    def _write(self, text: str) -> Iterator[ag.BaseEvent]:
        if self._draft is None:
            # The random ending keeps a reply apart from a draft of it that was withdrawn.
            self._draft = ag.AssistantMessage(id=f"{self._run_id}-{self._replies + 1}-{secrets.token_hex(4)}")
            yield ag.TextMessageStartEvent(message_id=self._draft.id, role="assistant")
        self._draft.content = (self._draft.content or "") + text
        if text:
            yield ag.TextMessageContentEvent(message_id=self._draft.id, delta=text)

    def _reply(self, text: str) -> Iterator[ag.BaseEvent]:
        streamed = (self._draft and self._draft.content) or ""
        if not text.startswith(streamed.rstrip()):
            yield from self._withdraw()
            streamed = ""
        yield from self._write(text[len(streamed) :])
        assert self._draft is not None
        yield ag.TextMessageEndEvent(message_id=self._draft.id)
        self._messages.append(self._draft)
        self._draft, self._replies, self._last = None, self._replies + 1, text

    def _withdraw(self) -> Iterator[ag.BaseEvent]:
        """The protocol's only way to take text back is to list the messages that remain."""
        if self._draft is not None:
            yield ag.TextMessageEndEvent(message_id=self._draft.id)
            yield ag.MessagesSnapshotEvent(messages=[*self._messages])
            self._draft = None
