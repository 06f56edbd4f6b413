"""The JSON bodies of responses, which hold only what a customer may see of a run.

Each field is copied by name, so a field that is later added to a run stays private until it is listed here.
"""

from collections.abc import AsyncIterable, Sequence
from datetime import datetime
from itertools import takewhile
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict

from phasegate.core.descriptions import in_words, without_payloads
from phasegate.core.run import Event, Operation, Progress, Run, Status


class View(BaseModel):
    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True)


class WorkflowView(View):
    name: str
    talks: bool
    """Whether a model holds a conversation in it."""
    input: dict[str, Any] | None
    signals: dict[str, dict[str, Any]]


class OperationView(View):
    description: str
    status: Literal["claimed", "unknown", "pending", "done", "declined", "never_sent", "undone", "reversed"]


class RunView(View):
    id: str
    workflow: str
    status: Status
    phase: str
    reply: str
    notes: list[str]
    output: Any
    progress: Progress | None
    confirming: bool = False
    """Whether the reply asks for a plain yes or no."""
    choices: list[str] = []
    """Answers that the reply offers. To choose one, send its text as a message."""
    with_staff: bool = False
    """Whether the caller's messages go to a person, and not to the workflow."""
    on_hold: bool = False
    """Whether a pause is holding its write."""
    operations: list[OperationView]
    parent: str | None = None
    children: list[str] = []
    created_at: datetime
    updated_at: datetime

    @classmethod
    def of(cls, run: Run) -> Self:
        view = cls.model_validate(run)
        view.confirming = run.status is Status.NEEDS_INPUT and run.phase_kind == "confirm"
        view.on_hold, view.with_staff = run.pause is not None, run.staff is not None
        view.reply = without_payloads(run.reply, run.operations)
        view.notes = [without_payloads(note, run.operations) for note in run.caveats]
        view.operations = [OperationView(description=in_words(each), status=each.status) for each in run.operations]
        return view


class FileView(View):
    id: str
    media_type: str
    name: str | None = None
    size: int


class Said(View):
    role: Literal["user", "assistant"]
    text: str
    at: datetime
    files: list[FileView] = []
    id: int | None = None
    """The number of its event. An approval's `sources` name a message by it."""
    from_staff: bool = False
    """Whether a person wrote this reply."""


class Conversation(View):
    messages: list[Said]
    last_event_id: int
    """Send this as `Last-Event-ID` to hear of what happens next."""

    @classmethod
    async def of(cls, events: AsyncIterable[Event], operations: Sequence[Operation]) -> Self:
        conversation = cls(messages=[], last_event_id=0)
        async for event in events:
            conversation.last_event_id = event.seq
            about: dict[str, Any] = {"id": event.seq, "at": event.at}
            match event.kind, _for_customer(event, operations):
                case "message", {"text": text}:
                    files = event.data.get("files") or []
                    conversation.messages.append(Said(role="user", text=text, files=files, **about))
                case "reply", {"text": text}:
                    conversation.messages.append(
                        Said(role="assistant", text=text, from_staff="by" in event.data, **about)
                    )
                case "stopped", {"reply": text} if not conversation.has_told(text):
                    conversation.messages.append(Said(role="assistant", text=text, **about))
        return conversation

    def has_told(self, text: str) -> bool:
        """The engine explains some stops itself, and repeats that at each retry and after each answer from staff."""
        since = takewhile(lambda each: each.role == "assistant", reversed(self.messages))
        return any(each.text == text for each in since)


def streamed_event(event: Event, operations: Sequence[Operation]) -> tuple[str, dict[str, Any]] | None:
    """Return the name and data with which to stream an event, or None if a customer may not see it."""
    match event.kind, (data := _for_customer(event, operations)):
        case "started" | "moved", {"progress": progress}:
            return "progress", Progress.model_validate(progress).model_dump()
        case "reply", {"text": text}:
            return "reply", {"text": text}
        case "stopped", {"status": status, "phase": phase}:
            return "stopped", {"status": status, "phase": phase, "reply": data.get("reply")}
    return None


def _for_customer(event: Event, operations: Sequence[Operation]) -> dict[str, Any]:
    said = {"reply": "text", "stopped": "reply"}.get(event.kind)
    return event.data | {said: without_payloads(event.data[said], operations)} if said in event.data else event.data
