"""What a customer may see of a run. Each field is copied by name, so that nothing new can leak by default."""

from collections.abc import AsyncIterable
from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict

from phasegate.core.run import Event, Progress, Run, Status


class View(BaseModel):
    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True)


class OperationView(View):
    description: str
    status: Literal["claimed", "unknown", "pending", "done", "declined", "never_sent"]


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
    operations: list[OperationView]
    created_at: datetime
    updated_at: datetime

    @classmethod
    def of(cls, run: Run) -> Self:
        view = cls.model_validate(run)
        view.confirming = run.status is Status.NEEDS_INPUT and run.phase_kind == "confirm"
        return view


class Said(View):
    role: Literal["user", "assistant"]
    text: str
    at: datetime


class Conversation(View):
    messages: list[Said]
    last_event_id: int
    """Send this as `Last-Event-ID` to hear of what happens next."""

    @classmethod
    async def of(cls, events: AsyncIterable[Event]) -> Self:
        told = cls(messages=[], last_event_id=0)
        async for event in events:
            told.last_event_id = event.seq
            match event.kind, event.data:
                case "message", {"text": text}:
                    told.messages.append(Said(role="user", text=text, at=event.at))
                case "reply", {"text": text}:
                    told.messages.append(Said(role="assistant", text=text, at=event.at))
                # The engine's own account of a stop, which it gives again at each retry.
                case "stopped", {"reply": text} if not (told.messages and told.messages[-1].text == text):
                    told.messages.append(Said(role="assistant", text=text, at=event.at))
        return told


def announced(event: Event) -> tuple[str, dict[str, Any]] | None:
    """The name and data under which an event is streamed, if it is one that a customer may see."""
    match event.kind, event.data:
        case "started" | "moved", {"progress": progress}:
            return "progress", Progress.model_validate(progress).model_dump()
        case "reply", {"text": text}:
            return "reply", {"text": text}
        case "stopped", {"status": status, "phase": phase}:
            return "stopped", {"status": status, "phase": phase, "reply": event.data.get("reply")}
    return None
