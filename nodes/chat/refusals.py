"""Leaving a refused message out of later requests, so that one message cannot end a conversation."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from phasegate.core.events import Message, Reply, ToolCalled
from phasegate.core.run import Event
from phasegate.nodes.chat import attachments
from phasegate.nodes.chat.failures import MessageRefused

LEFT_OUT = "[This message was refused by the model's provider, so it is left out.]"


def to_blame(events: Sequence[Event], refused: MessageRefused) -> list[int]:
    """The events to leave out. Providers do not say which they refused, so these are the ones that were new."""
    new = [*takewhile(lambda event: event.kind != Reply.kind, reversed(events))][::-1]
    if refused.for_files:
        with_files = [event for event in events if attachments.listed_in(event)]
        return [event.seq for event in [each for each in with_files if each in new] or with_files]
    blamed = [event.seq for event in new if event.kind in (Message.kind, ToolCalled.kind)]
    if not any(event.kind == Message.kind for event in new):  # the workflow has spoken since the latest message
        blamed += [event.seq for event in events if event.kind == Message.kind][-1:]
    return blamed


def without_refused(events: Sequence[Event]) -> list[Event]:
    refused = {seq for event in events if event.kind == Reply.kind for seq in event.data.get("refused", ())}
    return [
        replace(event, data={"text": LEFT_OUT}) if event.seq in refused else event
        for event in events
        if event.seq not in refused or event.kind == Message.kind
    ]


def since_last_refusal(events: Sequence[Event]) -> Sequence[Event]:
    """What has come since the last reply, if that reported a refusal."""
    last = max((place for place, event in enumerate(events) if event.kind == Reply.kind), default=None)
    return events[last + 1 :] if last is not None and "refused" in events[last].data else ()
