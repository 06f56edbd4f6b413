"""Turns a run's events into the events that a customer may see."""

from collections.abc import AsyncIterator, Sequence
from typing import Any, NamedTuple

from phasegate.core.caller import Caller
from phasegate.core.descriptions import in_words, without_payloads
from phasegate.core.run import Operation, Run
from phasegate.engine.engine import Engine
from phasegate.hosts.http.response_bodies import streamed_event

MID_REPLY = "+"
"""Begins the id of a delta. The id is still the number of the last journalled event, so the journal resumes from it."""


class Shown(NamedTuple):
    id: str
    name: str
    data: dict[str, Any]


async def follow(engine: Engine, run: Run, caller: Caller, after: int, *, is_mid_reply: bool) -> AsyncIterator[Shown]:
    """Yield the events after the one numbered `after`, until the run stops."""
    if is_mid_reply:  # The client holds part of a reply. That reply is about to be sent again from its start.
        yield Shown(str(after), "discard", {})
    held, known = "", set[str]()
    async for event in engine.events(run.id, caller=caller, after=after, follow=True, deltas=True):
        if event.kind == "operation" and event.data["id"] not in known:
            run = await engine.get(run.id, caller=caller)
            known |= {each.id for each in run.operations}
        if event.kind in ("discard", "reply"):
            held = ""
        if event.kind == "delta":
            text, held = _safe_to_show(held + event.data["text"], run.operations)
            if text:
                yield Shown(f"{MID_REPLY}{max(event.seq, after)}", "delta", {"text": text})
        elif event.kind == "discard":
            yield Shown(str(max(event.seq, after)), "discard", {})
        elif shown := streamed_event(event, run.operations):
            yield Shown(str(event.seq), *shown)


def _safe_to_show(text: str, operations: Sequence[Operation]) -> tuple[str, str]:
    """Split text into what may be sent now, and an ending that may yet turn into an operation's payload."""
    hidden = [each.description for each in operations if each.description != in_words(each)]
    text = without_payloads(text, operations)
    starts = range(max(len(text) - max(map(len, hidden), default=0), 0), len(text))
    cut = next((start for start in starts if any(each.startswith(text[start:]) for each in hidden)), len(text))
    return text[:cut], text[cut:]
