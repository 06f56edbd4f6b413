"""A workflow as plain data. It is the JSON that `draw` gives, and every picture, finding and diff is made from it."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict

from phasegate.core.text import encodable, span
from phasegate.nodes.calling import Function, Words, name_of

SECOND_LOOK = "needed after all"

Look = Literal["model", "code", "guard", "confirm", "approval", "wait", "effect", "end", "completed"]
Loosens = Callable[[Any, Any], bool]
"""Says whether changing an option from one value to another lets the model do more.

A list is compared one entry at a time, with None on the side that lacks it. By default, `dropped` loosens a list.
"""


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)

    loosened_by: ClassVar[Mapping[str, Loosens]] = {}


class Computed(Part):
    """A value that a function gives while the run goes on."""

    function: str
    """Its name. A fixed moment is given here too, since how far off it is depends on the day."""

    def __str__(self) -> str:
        return self.function if self.function[:1].isdigit() else f"the function {self.function}"


class EdgeDescription(Part):
    target: str
    label: str
    passes: bool
    clears: bool


def raised(old: float | Computed | None, new: float | Computed | None) -> bool:
    """Nobody can tell what a function gives, so a change to or from one may be a rise."""
    if old is None or new is None:
        return old is not None
    return isinstance(old, Computed) or isinstance(new, Computed) or new > old


def lowered(old: float | Computed, new: float | Computed) -> bool:
    return raised(new, old)


def dropped(old: object, new: object) -> bool:
    return bool(old) and not new


def added(old: object, new: object) -> bool:
    return bool(new)


def changed(old: object, new: object) -> bool:
    return True


class ToolDescription(Part):
    loosened_by = {"when": dropped, "retries": raised, "timeout_seconds": raised}

    name: str
    description: str
    parameters: dict[str, Any] | None
    """None for a tool on an MCP server, which is never contacted for a review."""
    when: bool
    timeout_seconds: float
    retries: int


@dataclass(frozen=True)
class WriteFacts:
    of: str
    guards: Sequence[str]
    after: Sequence[str]
    safeguards: Sequence[str]
    recovery: Sequence[str]
    """What happens if the provider's reply is lost."""
    afterwards: Sequence[str] = ()
    """How the write can be taken back, or checked against the provider."""
    caps: Sequence[str] = ()
    undo: str | None = None
    """The name of the function that takes it back."""
    made_on: Sequence[str] = ("done",)
    """The labels of the edges on which the whole write has been made."""
    partly_on: Sequence[str] = ()
    """The labels of those on which a part of it may have been."""


@dataclass(frozen=True)
class EndFacts:
    fails: bool
    """A write that still stands here is worth a reviewer's attention."""
    undoes: bool


@dataclass(frozen=True)
class ConsentFacts:
    of: str
    who: str
    skippable: bool
    expiry: str = "Never"
    is_from_caller: bool = False


@dataclass(frozen=True, kw_only=True)
class Facts:
    """What a reviewer is told about one phase. Pictures, findings and the review page know nothing else of it."""

    look: Look
    """The shape and colour that it is drawn in."""
    caption: Sequence[str]
    risks: Sequence[str] = ()
    instant: Sequence[EdgeDescription] = ()
    """The edges that a run can take with no input and no wait."""
    second_looks: Sequence[EdgeDescription] = ()
    """The edges that return to a guard which was skipped, and turned out to be needed."""
    acts: bool = False
    """It can do things that neither `tools` nor `write` shows."""
    tools: Sequence[ToolDescription] = ()
    prompt: str | Computed | None = None
    notes: Sequence[str] = ()
    """Sentences about how the model is used, which go above its prompt."""
    write: WriteFacts | None = None
    consent: ConsentFacts | None = None
    end: EndFacts | None = None
    starts: str | None = None
    """The name of the workflow whose runs it starts as children."""


class Description(Part):
    """One phase. Each kind adds its options, where a flag that is named for an option says that it was given."""

    name: str
    kind: str
    label: str | None
    edges: list[EdgeDescription]
    covers: list[str] = []

    def __init_subclass__(cls, kind: str) -> None:
        BY_KIND[kind] = cls
        cls.loosened_by = {"covers": added, **cls.loosened_by}

    @property
    def is_guard(self) -> bool:
        return any(edge.passes for edge in self.edges)

    @cached_property
    @abstractmethod
    def facts(self) -> Facts: ...


BY_KIND: dict[str, type[Description]] = {}
"""For reading a description that was saved as JSON."""


def describe_words(words: Words) -> str | Computed:
    return encodable(words) if isinstance(words, str) else Computed(function=name_of(words))


def describe_time(time: timedelta | datetime | Function | None) -> float | Computed | None:
    """A duration in seconds, unless it is a function or a fixed moment."""
    if isinstance(time, datetime) or callable(time):
        return Computed(function=time.isoformat() if isinstance(time, datetime) else name_of(time))
    return None if time is None else time.total_seconds()


def time_in_words(time: float | Computed | None) -> str | None:
    return f"a time set by {time}" if isinstance(time, Computed) else span(time) if time else None
