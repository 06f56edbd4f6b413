"""All that the engine knows about a run between steps. It is stored as JSON, in one column of the run's row.

The names of the fields are stored, so they never change.
"""

import json
from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from phasegate.core.errors import Incompatible
from phasegate.core.jsontext import dumps, problems
from phasegate.core.run import Approval, Operation, Progress, Status, Usage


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


class ApprovalRequest(Stored):
    """An approval, and what the engine keeps beside it."""

    approval: Approval
    field: str
    digest: str
    fingerprint: str | None = None
    barred: list[str] = []
    in_force: bool = True  # until the passes are cleared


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


class ModelAttempts(Stored):
    """What a model has tried in this visit and this turn."""

    tries: int = 0
    moves: list[ModelMove] = []
    nudged: bool = False
    gave_up: bool = False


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
    format: Literal[1]
    shape: str
    seed: str
    roles: list[str] = []
    step: int = 0
    status: Status = Status.RUNNING  # where the last step left it; the row's is `running` as soon as input arrives
    state: dict[str, Any]
    visit: Visit
    effort: ModelAttempts = ModelAttempts()
    spent: TurnUsage = TurnUsage()
    usage: Usage = Usage()
    first_input: int = 1  # every earlier input has been taken
    heard: int = 0
    said: list[str] = []
    notes: list[str] = []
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

    @property
    def unsettled(self) -> Operation | None:
        """A run works on one operation at a time."""
        return next((operation for operation in self.operations[-1:] if not operation.settled), None)

    @property
    def in_flight(self) -> bool:
        return self.unsettled is not None and self.unsettled.status != "claimed"

    def follow_upgrade(self, phase: str, kind: str, state: dict[str, Any], *, keeps_place: bool) -> None:
        """Go on from the phase and state that an upgrade gave. With `keeps_place`, a wait keeps its timer."""
        self.visit = self.visit if keeps_place else Visit(phase=phase, kind=kind, since=self.step)
        self.visit.phase, self.state, self.entered = phase, state, {}

    def dump(self) -> str:
        """Defaults are left out, so changing one would change what stored runs mean."""
        data = self.model_dump(mode="json", exclude=_PLAIN, exclude_defaults=True)
        return dumps(data | {"state": self.state, "output": self.output})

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


_PLAIN = {"state", "output"}  # JSON already
