"""What a host reads about a run."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict


class Status(StrEnum):
    RUNNING = "running"
    NEEDS_INPUT = "needs_input"
    NEEDS_APPROVAL = "needs_approval"
    WAITING = "waiting"
    COMPLETED = "completed"
    REFUSED = "refused"
    BLOCKED = "blocked"
    HANDED_OFF = "handed_off"
    LIMIT_REACHED = "limit_reached"
    ERROR = "error"
    OUTCOME_UNKNOWN = "outcome_unknown"
    CANCELLED = "cancelled"


OUTCOMES = (Status.COMPLETED, Status.REFUSED, Status.BLOCKED, Status.HANDED_OFF)
"""The statuses that an end phase can have."""
FINISHED = (*OUTCOMES, Status.CANCELLED)
INTERRUPTED = (Status.LIMIT_REACHED, Status.ERROR)


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Usage(Frozen):
    model_calls: int = 0
    tool_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: Decimal | None = Decimal(0)
    """US dollars; None once a model with no known price has been called."""


class Approval(Frozen):
    """A request for another person's decision on one frozen payload."""

    id: str
    run_id: str
    workflow: str
    phase: str
    role: str
    payload: Any
    amendable: bool = False
    requested_by: str
    requested_at: datetime
    expires_at: datetime | None = None
    status: Literal["open", "approved", "rejected", "amended", "expired", "void"] = "open"
    decided_by: str | None = None
    decided_at: datetime | None = None
    reason: str | None = None
    amendment: Any = None


class Operation(Frozen):
    """The record of one write to the outside world."""

    id: str
    phase: str
    payload: Any
    description: str
    status: Literal["claimed", "unknown", "pending", "done", "declined", "never_sent"] = "claimed"
    settled: bool = False
    """Whether it is finished with: its outcome is known and recorded, and its key is free."""
    reference: str | None = None
    reason: str | None = None
    attempts: int = 0
    first_sent_at: datetime | None = None
    deadline: datetime | None = None
    """When the last attempt stops being waited for."""


class Progress(Frozen):
    """A place among the workflow's labelled phases: step `number` of `total`."""

    number: int
    total: int
    label: str


class Run(Frozen):
    """One execution of a workflow, as of its last commit. `model_dump(mode="json")` gives its JSON form."""

    id: str
    workflow: str
    version: int
    status: Status
    phase: str
    phase_kind: str
    """model, code, wait, confirm, approval, effect or end."""
    visited: list[str]
    """The phases entered since the last write, in order: those that `back` may accept."""
    reply: str
    """What to tell the caller about the latest turn."""
    notes: list[str]
    output: Any
    state: dict[str, Any]
    approval: Approval | None
    """The approval that is open, if there is one."""
    operations: list[Operation]
    usage: Usage
    progress: Progress | None
    limit: str | None
    """The name of the limit that was reached."""
    error: str | None
    """What failed, in words for an operator."""
    caller_id: str
    tenant: str | None
    holder: str | None
    """The process that holds the lease, or that died holding it."""
    due_at: datetime | None
    """When the lease lapses, or when `tick` will next look at the run."""
    created_at: datetime
    updated_at: datetime


@dataclass(frozen=True)
class Event:
    """One line of a run's journal. `seq` counts from 1, with no gaps unless the run was erased."""

    seq: int
    step: int
    at: datetime
    kind: str
    data: dict[str, Any]


@dataclass(frozen=True)
class Message:
    role: Literal["user", "assistant"]
    text: str
