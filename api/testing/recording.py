"""A run's journal, read for replay: what the run did, and what it was given."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from phasegate.core import events as entries
from phasegate.core.errors import InvalidInput
from phasegate.core.jsontext import problems
from phasegate.core.run import Event
from phasegate.gating.calls import Call, read_call
from phasegate.nodes.chat.messages import Answer
from phasegate.testing.comparing import lasting, shown

MAX_BYTES = 20_000_000
INPUTS = (
    entries.Message,
    entries.Signal,
    entries.Decision,
    entries.Cancel,
    entries.Back,
    entries.Resolve,
    entries.StaffAnswer,
)
_GUIDED = ("pick", "fill")
_REMEDY = (
    "Record it with Harness.save or `phasegate show RUN --journal --json`, or pass the whole list of a run's events."
)


@dataclass(frozen=True)
class Act:
    """Something that a run did, and that a replay must do too. Acts are compared by `gist`, without ids and times."""

    gist: Any
    words: str = field(compare=False)
    event: Event = field(compare=False)


def acts(events: Iterable[Event], earlier: Sequence[Act] = ()) -> list[Act]:
    """Return `earlier`, followed by the acts in these events. A retry or a repeated lookup adds none."""
    found = [*earlier]
    for event in events:
        if (told := _tell(entries.typed(event))) is not None:
            template, *values = told
            act = Act([template, *lasting(values)], template.format(*map(shown, values)), event)
            is_repeat = found and found[-1] == act and found[-1].event.data.get("id") == event.data.get("id")
            if not (event.kind in ("operation", "stopped") and is_repeat):
                found.append(act)
    return found


def _tell(entry: entries.Entry) -> tuple[Any, ...] | None:
    match entry:
        case entries.Message() | entries.Reply():
            return "heard {}" if isinstance(entry, entries.Message) else "said {}", entry.text
        case entries.Moved():
            return "moved from {} to {}", entry.from_, entry.to
        case entries.ToolCalled():
            came_of_it = "ran" if entry.outcome != "refused" else "refused"
            by = "fallback" if entry.by == "fallback" else "model"
            return f"{came_of_it} the {by}'s call of {{}} with {{}}", entry.tool, entry.arguments
        case entries.ApprovalChanged(status="open"):
            return "asked the role {} to approve {}", entry.role, entry.payload
        case entries.OperationChanged(status="claimed"):
            return "set out to write {}", entry.payload
        case entries.OperationChanged():
            return "marked the write as {}", "sent" if entry.status == "unknown" else entry.status
        case entries.Stopped():
            return "stopped in {} as {}", entry.phase, entry.status
    return (f"took a {entry.kind}",) if isinstance(entry, INPUTS) else None


class _Saved(BaseModel):
    journal: list[Event]
    id: str = "replay"
    tenant: str | None = None
    state: dict[str, Any] | None = None
    output: Any = None


class Recording:
    """A journal's acts, and the model's answers. Each answer is filed by its place: the number of acts before it."""

    def __init__(self, source: Sequence[Event] | str | Path) -> None:
        self.saved = _read(Path(source)) if isinstance(source, str | Path) else _Saved(journal=[*source])
        events = self.saved.journal
        if not events or events[0].kind != "started" or [e.seq for e in events] != [*range(1, len(events) + 1)]:
            raise InvalidInput(f"The journal is not whole: it must run from event 1 with no gaps. {_REMEDY}")
        self.answers: dict[tuple[int, str | None, str | None], list[Answer]] = defaultdict(list)
        try:
            self.started = {name: events[0].data[name] for name in ("by", "state")}
            self.ends_in_mishap = _is_mishap(events[-1]) or events[-1].kind != "stopped"
            self.acts = self._sort(events)
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            raise InvalidInput(f"An event of the journal lacks part of its data ({error}). {_REMEDY}") from None
        self.has_model = any(event.kind == "model" for event in events)

    def _sort(self, events: list[Event]) -> list[Act]:
        # A step that failed was undone, and taken again if the run went on.
        undone = {event.step for event in events if _is_mishap(event)}
        events = [e for e in events if not (e.step in undone and e.kind in ("model", "stopped"))]
        found: list[Act] = []
        for number, event in enumerate(events):
            if event.kind == "model" and event.data.get("purpose") in _GUIDED:
                self.answers[len(found), None, None] += _guided_move(event, events[number + 1 : number + 200])
            elif event.kind == "model" and (answer := _answer(event, events[number + 1 : number + 200])) is not None:
                self.answers[len(found), event.data.get("purpose"), event.data.get("label")].append(answer)
            found += acts([event], found[-1:])[len(found[-1:]) :]
        return found


def _is_mishap(event: Event) -> bool:
    return event.kind == "stopped" and (event.data["status"] == "error" or event.data.get("limit") == "seconds")


def _answer(event: Event, later: list[Event]) -> Answer | None:
    data, step = event.data, [each for each in later if each.step == event.step]
    ahead = [*takewhile(lambda each: each.kind != "model", step)]
    if refusal := next((each for each in ahead if each.kind == "reply" and "refused" in each.data), None):
        return Answer(refusal=refusal.data["text"])
    if "error" in data:  # an outage needs no entry, since a replay treats a missing answer as one
        return Answer(fault=step[0].data["text"]) if step and step[0].kind == "nudge" else None
    calls = [_call(each.data) for each in step if each.kind == "call" and each.data["by"] == "model"]
    if "purpose" in data:
        calls = [read_call(each["tool"], json.dumps(each["arguments"])) for each in data.get("calls", ())]
    read, written = data["tokens"]
    return Answer(data.get("text", ""), calls, data.get("fault"), read, written)


def _guided_move(event: Event, later: list[Event]) -> list[Answer]:
    """The move that this request ended, as one answer. There is none if the same move went on to another request."""
    step = [each for each in later if each.step == event.step]
    if step and step[0].kind == "model":
        return []
    plain = replace(event, data={name: value for name, value in event.data.items() if name not in ("purpose", "text")})
    return [answer] if (answer := _answer(plain, later)) else []


def _call(data: dict[str, Any]) -> Call:
    unreadable = data["outcome"] == "refused" and data["result"].startswith("The arguments are not valid JSON")
    return read_call(data["tool"], "{" if unreadable else json.dumps(data["arguments"], ensure_ascii=False))


def _read(file: Path) -> _Saved:
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise ValueError(f"it is over {MAX_BYTES:,} bytes")
        data = json.loads(content)
        return _Saved.model_validate({"journal": data} if isinstance(data, list) else data)
    except (OSError, ValueError, RecursionError) as error:
        cause = problems(error) if isinstance(error, ValidationError) else getattr(error, "strerror", None) or error
        raise InvalidInput(f"{file} is not a recorded run ({cause}). {_REMEDY}") from None
