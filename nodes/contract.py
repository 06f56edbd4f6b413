"""What every kind of phase provides, and what it may return. The rest of the engine knows phases only by this."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, ClassVar, Self

from pydantic import BaseModel

from phasegate.checkpoints.work.retry import Backoff
from phasegate.core.errors import WorkflowError
from phasegate.core.run import Status
from phasegate.core.text import clip, encodable, listed
from phasegate.gating.tools import RunnableTool
from phasegate.nodes.chat.models import ModelChoice
from phasegate.nodes.description import Description, EdgeDescription
from phasegate.nodes.provider import Provider
from phasegate.nodes.step_context import StepContext

Phases = Mapping[str, "Phase"]
State = type[BaseModel]


@dataclass(frozen=True)
class Edge:
    """A way out of a phase. The proof and the run read the same edges, so they cannot disagree."""

    target: str
    label: str = ""
    passes: bool = False
    """Taking it passes the guard that it leaves."""
    clears: bool = False
    """Taking it clears every guard that the run has passed."""
    spends: str | None = None
    """Taking it clears the guards that passed this field, whose payload has now been written or declined."""
    spender: str | None = None
    """It spends only this effect's own pass from a guard with `covers`, and leaves those of the other effects."""
    voids: Sequence[str] = ()
    """Taking it also spends the passes that a guard with `covers` gave these effects, whatever fields they write."""
    completes: bool = False
    """Taking it counts as having been through the phase, for an effect's `after`."""

    def keeps(self, field: str, effect: str | None = None) -> bool:
        """Whether a pass for this field lasts. A pass from a guard with `covers` names its one `effect`."""
        is_anothers = effect is not None and self.spender not in (None, effect)
        return not self.clears and effect not in self.voids and (self.spends != field or is_anothers)


@dataclass(frozen=True)
class Move:
    """Leave the phase by one of its edges."""

    edge: Edge
    skipped: bool = False
    """The guard was passed because it was not `needed`."""


@dataclass(frozen=True)
class Stay:
    """Take another step in this phase."""


@dataclass(frozen=True)
class Stop:
    """End the turn with a status. With a `reply`, the engine itself tells the caller why."""

    status: Status
    due_at: datetime | None = None
    listens: bool = False
    """The phase takes messages, so if one is already queued the run goes on at once."""
    reply: str | None = None
    limit: str | None = None
    error: str | None = None
    retry: Backoff | None = None
    """In place of `due_at`, for a stop that `tick` should try again."""
    waits_for: str | None = None
    """A key, a pause or its children. The run becomes due as soon as that is out of the way."""


Outcome = Move | Stay | Stop


@dataclass(frozen=True)
class Write:
    """What must have happened before `phase` may write the field `of`. The proof checks it on every path."""

    phase: str
    of: str
    guards: Sequence[str]
    after: Sequence[str]
    cover: Sequence[str] = ()
    """The phases that one pass covers together with this one, itself included."""
    ahead: Sequence[str] = ()
    """Those of them that can still follow it under that pass."""


@dataclass(frozen=True, kw_only=True)
class Traits:
    """What the engine needs to know about a phase without running it."""

    payload: str | None = None
    """The field of the state that it guards or writes, whose value must survive storage unchanged."""
    write: Write | None = None
    provider: Provider | None = None
    """It makes its write itself, so the turn's time must not cut it short."""
    starts: Any = None
    """The Workflow whose runs it starts as children."""
    child_draft: Callable[[], Any] | None = None
    """Gives that workflow's Blueprint, for a review."""
    needs_format_2: bool = False
    """It relies on something that the first release would drop from a stored run."""
    skippable: bool = False
    """It is a guard whose `is_needed` may say no."""
    metered: bool = True
    """A turn that is out of steps or time stops here. Asking a question or ending is always allowed."""
    talks: bool = False
    """It holds a conversation, so a message lets it go on after a limit."""
    waits: bool = False
    """It may wait for a long time, so an open approval is voided if the way back to that leads through here."""
    ends: bool = False
    signal: Any = None
    """It takes the signal of its own name, with data of this type."""
    signal_into: str | None = None
    role: str | None = None
    """It takes decisions from people with this role. It is "" if a function gives the role."""
    amendable: bool = False
    distinct_from: Collection[str] = ()
    """Whoever decided in one of these phases may not decide here."""
    tools: Sequence[RunnableTool] = ()
    model: "ModelChoice | None" = None


@dataclass(eq=False, kw_only=True)
class Phase(ABC):
    kind: ClassVar[str]
    """Runs store it, so it never changes."""
    replaceable: ClassVar[Sequence[str]] = ()
    """The options that reach outside the process, for which a test may put in a stand-in."""

    name: str
    label: str | None = None
    covers: Sequence[str] = ()
    """For a guard, the effects that may each write once on one pass."""

    @property
    @abstractmethod
    def edges(self) -> Sequence[Edge]: ...

    @abstractmethod
    async def run(self, step: StepContext) -> Outcome:
        """Take one step. If this raises, all that it changed since the last commit is undone."""

    @abstractmethod
    def describe(self) -> Description:
        """The phase as plain data. This must call none of the workflow's functions, and contact nothing."""

    @property
    def traits(self) -> Traits:
        return Traits()

    def linked(self, phases: Phases, state: State) -> Self:
        """This phase with what it needs to know of the others, once all of them have been declared."""
        return self

    def problems(self, phases: Phases, state: State) -> Iterator[str]:
        """What is wrong with the declaration. Each problem completes a sentence that begins "phase 'name' "."""
        yield from ()

    async def is_needed(self, step: StepContext) -> bool:
        return True

    # Kinds use the rest, and do not override it.

    @property
    def is_guard(self) -> bool:
        return any(edge.passes for edge in self.edges)

    def move(self, label: str, *, skipped: bool = False) -> Move:
        return Move(next(edge for edge in self.edges if edge.label == label), skipped)

    def move_to(self, target: object) -> Move:
        """Follow what the phase's function returned. LangGraph would take an unknown name as the end of the run."""
        for edge in self.edges:
            if edge.target == target:
                return Move(edge)
        raise WorkflowError(
            f"Phase {self.name!r} returned {clip(repr(target), 80)}, but its return type lists only "
            f"{listed(repr(edge.target) for edge in self.edges)}. Return one of those, or add it to the type."
        )

    def described(self, *same: str, given: Sequence[str] = ()) -> dict[str, Any]:
        """A description's common fields, with the `same` options as they are, and a flag for each of `given`."""
        edges = [EdgeDescription(target=e.target, label=e.label, passes=e.passes, clears=e.clears) for e in self.edges]
        common: dict[str, Any] = {
            "name": self.name,
            "kind": self.kind,
            "label": self.label and encodable(self.label),
            "edges": edges,
        }
        common["covers"] = [*self.covers]
        return common | {n: getattr(self, n) for n in same} | {n: getattr(self, n) is not None for n in given}

    def with_stand_ins(self, stand_in: Callable[[str, str, Any], Any]) -> Self:
        given = {option: value for option in self.replaceable if (value := getattr(self, option)) is not None}
        return replace(self, **{option: stand_in(self.name, option, value) for option, value in given.items()})
