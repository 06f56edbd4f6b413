"""A workflow as plain data. It is the JSON that `draw` gives, and every picture, finding and diff is made from it."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict

from phasegate.core.text import encodable
from phasegate.nodes.calling import Words, name_of

Look = Literal["model", "code", "guard", "confirm", "approval", "wait", "effect", "end", "completed"]
Loosens = Callable[[Any, Any], bool]
"""Says whether changing an option from one value to another lets the model do more."""


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)

    loosened_by: ClassVar[Mapping[str, Loosens]] = {}


class Computed(Part):
    """A value that a function gives while the run goes on."""

    function: str


class EdgeDescription(Part):
    target: str
    label: str
    passes: bool
    clears: bool


def raised(old: float | None, new: float | None) -> bool:
    return old is not None and (new is None or new > old)


def dropped(old: bool, new: bool) -> bool:
    return old and not new


def added(old: bool, new: bool) -> bool:
    return new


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


class Description(Part):
    """One phase. Each kind adds its options, where a flag that is named for an option says that it was given."""

    name: str
    kind: str
    label: str | None
    edges: list[EdgeDescription]

    def __init_subclass__(cls, kind: str) -> None:
        BY_KIND[kind] = cls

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


def seconds(time: timedelta | None) -> float | None:
    return None if time is None else time.total_seconds()
