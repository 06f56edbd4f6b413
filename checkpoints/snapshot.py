"""All that the engine knows about a run between steps. It is stored as JSON, in one column of the run's row.

The names of the fields are stored, so they never change.
"""

import json
from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from phasegate.core.errors import Incompatible
from phasegate.core.jsontext import dumps, problems
from phasegate.core.run import Approval, Operation, Progress, Source, Status, Usage


class Stored(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Pass(Stored):
    """The record that a guard passed the payload which one field of the state held."""

    guard: str
    field: str
    digest: str  # what the first release checks; it leaves defaults out
    fingerprint: str | None = None
    skipped: bool = False
    heard: int = 0  # how many messages the run had heard by then
    effect: str | None = None  # a guard with `covers` gives one pass to each effect


class ApprovalRequest(Stored):
    """An approval, and what the engine keeps beside it."""

    approval: Approval
    field: str
    digest: str
    fingerprint: str | None = None
    barred: list[str] = []
    in_force: bool = True  # until the passes are cleared
    remind_at: datetime | None = None


class Unfinished(Stored):
    """What one effect has written for a cover or a batch that is not complete yet."""

    field: str
    fingerprint: str
    first: str | None = None  # the id of its first operation
    is_partial: bool = False  # a batch of which some items are not done
    has_ended: bool = False  # the run has since stopped at an end
    children: dict[str, str] = {}  # each child that completed or wrote, and a hash of the state that it started from


class Undoing(Stored):
    """The undos that are under way. They are operations, claimed in the order in which they must be sent."""

    first: str
    cancels: bool = False  # otherwise the phase goes on afterwards


class ModelMove(Stored):
    """What a model did in one step, as the loop guards see it."""

    calls: list[tuple[str, str]]  # each tool and its arguments
    failed: list[str] = []
    empty: list[str] = []
    state: str = ""


class Retry(Stored):
    """The next try that `tick` will give a stopped run."""

    reason: str
    at: datetime | None
    inputs: int  # how many had arrived by then


class Visit(Stored):
    """One stay in a phase."""

    phase: str
    kind: str
    since: int = 0  # the step that entered it
    asked: int | None = None  # the event that put its question, or announced its wait
    until: datetime | None = None
    retries: int = 0  # stops in a row that `tick` will try again
    retry: Retry | None = None
    is_held: bool = False  # by a pause
    batch: str | None = None  # the id of the first item that this visit claimed
    is_reserved: bool = False  # that batch, under its caps
    is_capped: bool = False
    looked_up: list[int] = []  # the items of a batch over its cap that the provider has been found to lack
    children: list[str] | None = None  # a hash of the first state of each child that this visit started


class ModelAttempts(Stored):
    """What a model has tried in this visit and this turn."""

    tries: int = 0
    moves: list[ModelMove] = []
    nudged: bool = False
    gave_up: bool = False
    facts: str | None = None  # as they are shown to the model


class TurnUsage(Stored):
    """What this turn has used."""

    steps: int = 0
    seconds: float = 0
    model_lost: bool = False


class StopReport(Stored):
    """What the engine itself says about a stop. The caller is shown the reply, but the model is not."""

    reply: str
    limit: str | None = None
    error: str | None = None


class Summary(Stored):
    text: str
    until: int  # the last event that it stands for
    identifiers: list[str] = []


class Snapshot(Stored):
    """In format 1, it holds the run's operations. In format 2 they are rows of their own, which are read with it.

    The first release reads only format 1, and drops the fields that it does not know. So a run stays in format 1
    unless it depends on one of those, or has many operations.
    """

    format: Literal[1, 2]
    shape: str
    seed: str
    roles: list[str] = []
    step: int = 0
    unsaved_steps: int = 0  # since the last checkpoint
    status: Status = Status.RUNNING  # where the last step left it; the row's is `running` as soon as input arrives
    state: dict[str, Any]
    visit: Visit
    effort: ModelAttempts = ModelAttempts()
    spent: TurnUsage = TurnUsage()
    usage: Usage = Usage()
    first_input: int = 1  # every earlier input has been taken
    heard: int = 0
    said: list[str] = []
    choices: list[str] = []
    sources: list[Source] = []  # of each tool's latest calls
    notes: list[str] = []
    internal_notes: list[int] = []  # the places in `notes` of those that the caller is not shown
    output: Any = None
    stop: StopReport | None = None
    progress: Progress | None = None
    summary: Summary | None = None
    entered: dict[str, int] = {}  # the step of each phase's last entry, for `back`
    completed: dict[str, int] = {}  # the step at which each phase named in an `after` was first passed
    last_sent: int = -1  # the step of the last write, which `back` cannot cross
    passes: list[Pass] = []
    requests: list[ApprovalRequest] = []
    operations: list[Operation] = []
    erased: bool = False
    alerts: list[str] = []
    owes_notice: bool = False
    staff: str | None = None  # the operator who has taken the conversation over
    indexed: str | None = None  # a hash of the values in the index
    closed: str | None = None  # the reply of a run that the engine itself has handed off for good
    unfinished: dict[str, Unfinished] = {}
    undoable_from: str | None = None  # the id of the first operation that is not final
    undoing: Undoing | None = None
    uncounted: list[str] = []  # operations that a correction took out of `never_sent`, which later ids leave out
    has_reserved: bool = False  # under a cap
    ancestors: list[tuple[str, str]] = []  # the workflow and phase of its parent, its parent's parent, and so on
    children: list[str] = []
    fan_outs: int = 0
    awaits_children: bool = False
    has_cancelled_children: bool = False
    children_usage: Usage = Usage()  # the part of `usage` that `children` account for
    written_by_children: list[str] = []

    @property
    def unsettled(self) -> list[Operation]:
        return [operation for operation in self.operations if not operation.settled]

    @property
    def in_flight(self) -> bool:
        """Whether the run must settle a write, a batch or its undos before it can do anything else."""
        return any(each.status != "claimed" or each.item is not None or each.undoes for each in self.unsettled)

    def since(self, operation_id: str | None) -> list[Operation]:
        """That operation and all later ones."""
        place = next((n for n, each in enumerate(self.operations) if each.id == operation_id), None)
        return [] if place is None else self.operations[place:]

    @property
    def undoable(self) -> list[Operation]:
        """The writes that stand and are not final, oldest first."""
        return [each for each in self.since(self.undoable_from) if stands(each)] if self.undoable_from else []

    def forget_reply(self) -> None:
        self.said, self.choices, self.notes, self.internal_notes = [], [], [], []

    def follow_upgrade(self, phase: str, kind: str, state: dict[str, Any], *, keeps_place: bool) -> None:
        """Go on from the phase and state that an upgrade gave. With `keeps_place`, a wait keeps its timer."""
        self.visit = self.visit if keeps_place else Visit(phase=phase, kind=kind, since=self.step)
        self.visit.phase, self.state, self.entered = phase, state, {}

    def dump(self) -> str:
        return "".join(self.dump_in_two())

    def dump_in_two(self) -> tuple[str, str]:
        """Its JSON, cut where the parts that can be large begin.

        Defaults are left out, so changing one would change what stored runs mean.
        """
        data = self.model_dump(mode="json", exclude=_PLAIN if self.format == 1 else _APART, exclude_defaults=True)
        bulk = {"state": self.state, "output": self.output} | (
            {"requests": data.pop("requests")} if self.requests else {}
        )
        return dumps(data)[:-1] + ",", dumps(bulk)[1:]

    def outline(self) -> object:
        """All that can change between the waves of a batch, and is quick to compare."""
        return self.model_dump(exclude=_APART | {"requests", "spent"}), self.state

    @classmethod
    def load(cls, text: str, run_id: str) -> Self:
        try:
            return cls.model_validate(json.loads(text))
        except (ValueError, RecursionError) as error:
            cause = problems(error) if isinstance(error, ValidationError) else "it is not JSON"
            raise Incompatible(
                f"Run {run_id} cannot be read ({cause}). If a newer phasegate stored it, upgrade; "
                "otherwise restore its row from a backup."
            ) from None


def stands(operation: Operation) -> bool:
    return operation.status == "done" and operation.settled and operation.undoes is None


_PLAIN = {"state", "output"}  # JSON already
_APART = _PLAIN | {"operations"}
