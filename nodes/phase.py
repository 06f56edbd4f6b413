"""What every kind of phase has in common: edges, and a step that ends in one of three ways."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any, ClassVar

from phasegate.checkpoints.snapshot import Stop
from phasegate.core.errors import WorkflowError
from phasegate.core.run import Status
from phasegate.core.text import clip, listed
from phasegate.nodes.retry import Backoff

if TYPE_CHECKING:
    from phasegate.nodes.turn import Turn

Function = Callable[..., Any]
Words = str | Callable[[Any], str | Awaitable[str]]


@dataclass(frozen=True)
class Edge:
    """A way out of a phase. The proof and the run read the same edges, so they cannot disagree."""

    target: str
    label: str = ""
    passes: bool = False
    """It is its guard's passing edge."""
    clears: bool = False
    """It clears all that was passed."""
    spends: str | None = None
    """It clears what was passed for this field, whose payload has been written or declined."""
    completes: bool = False
    """It counts as having passed the phase, for an effect's `after`."""

    def keeps(self, field: str) -> bool:
        return not self.clears and self.spends != field


@dataclass(frozen=True)
class Go:
    edge: Edge
    skipped: bool = False
    """The guard was passed because it was not `needed`."""


@dataclass(frozen=True)
class Stay:
    """Take another step in this phase."""


@dataclass(frozen=True)
class Park:
    """End the turn."""

    status: Status
    due_at: datetime | None = None
    listens: bool = False
    """A message that is already queued can be heard at once."""
    stop: Stop | None = None
    retry: Backoff | None = None
    """In place of `due_at`, for a stop that `tick` should try again."""


Outcome = Go | Stay | Park


@dataclass(eq=False, kw_only=True)
class Phase(ABC):
    kind: ClassVar[str]
    metered: ClassVar[bool] = True
    """Whether a turn that is out of steps or time stops here. Asking a question or ending is always allowed."""

    name: str
    label: str | None = None

    @property
    @abstractmethod
    def edges(self) -> Sequence[Edge]: ...

    @abstractmethod
    async def step(self, turn: "Turn") -> Outcome: ...

    @property
    def is_guard(self) -> bool:
        return any(edge.passes for edge in self.edges)

    def go(self, label: str, *, skipped: bool = False) -> Go:
        return Go(next(edge for edge in self.edges if edge.label == label), skipped)

    def go_to(self, target: object) -> Go:
        """Follow what the phase's function returned. LangGraph would take an unknown name as the end of the run."""
        for edge in self.edges:
            if edge.target == target:
                return Go(edge)
        raise WorkflowError(
            f"Phase {self.name!r} returned {clip(repr(target), 80)}, but its return type lists only "
            f"{listed(repr(edge.target) for edge in self.edges)}. Return one of those, or add it to the type."
        )
