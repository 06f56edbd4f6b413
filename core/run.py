"""What a host reads about a run."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict


class Status(StrEnum):
    """Where a run stands. Each status is also a string: its name in lower case."""

    RUNNING = "running"
    """A process holds the run, died holding it, or has yet to take it."""
    NEEDS_INPUT = "needs_input"
    """The run is waiting for a message from its caller."""
    NEEDS_APPROVAL = "needs_approval"
    """The run is waiting for another person's decision."""
    WAITING = "waiting"
    """The run is waiting for a timer, a signal, its children, a pending write, a paused one, or another run's key."""
    COMPLETED = "completed"
    """The run ended with its work done."""
    REFUSED = "refused"
    """The run ended because the assistant or an approver declined the request."""
    BLOCKED = "blocked"
    """The run ended because a policy stopped it."""
    HANDED_OFF = "handed_off"
    """The run ended by passing the request to a person."""
    LIMIT_REACHED = "limit_reached"
    """The run stopped at one of its limits, which `run.limit` names."""
    ERROR = "error"
    """The workflow's code, or something that it depends on, failed. The step was undone and can be tried again."""
    OUTCOME_UNKNOWN = "outcome_unknown"
    """A write was sent, and the engine cannot tell whether it happened."""
    CANCELLED = "cancelled"
    """The run was stopped for good on request."""


OUTCOMES = (Status.COMPLETED, Status.REFUSED, Status.BLOCKED, Status.HANDED_OFF)
"""The statuses that an end phase can have."""
FINISHED = (*OUTCOMES, Status.CANCELLED)
INTERRUPTED = (Status.LIMIT_REACHED, Status.ERROR)


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Usage(Frozen):
    """What a run has used so far, over all its turns."""

    model_calls: int = 0
    """Requests to a model, including those that failed."""
    tool_calls: int = 0
    """Tool calls that the gate let through."""
    input_tokens: int = 0
    """Tokens sent to models."""
    output_tokens: int = 0
    """Tokens that models wrote."""
    cost: Decimal | None = Decimal(0)
    """US dollars. It is None once a model with no known price has been called."""


class Vote(Frozen):
    """One person's say in an approval that needs several."""

    by: str
    """Their id."""
    approve: bool
    """True if they approved, and False if they rejected."""
    at: datetime
    """When they voted."""
    reason: str | None = None
    """The reason that they gave, if any."""


class Source(Frozen):
    """Where a tool's argument that is marked with `OneOf` or `Quoted` came from."""

    tool: str
    """The tool's name."""
    argument: str
    """The argument's name."""
    value: Any
    """Its value, as JSON data."""
    origin: str
    """"caller" for a quotation, and otherwise the name of the function that OneOf was given."""
    text: str
    """The message that was quoted, or up to 300 characters of it. For OneOf, the value's label."""
    message: int | None = None
    """For a quotation, the `seq` of that message's event in the journal."""


class Approval(Frozen):
    """A request for another person's decision on one frozen payload."""

    id: str
    """The id to pass to `Engine.decide`."""
    run_id: str
    """The run that asked."""
    workflow: str
    """The name of that run's workflow."""
    phase: str
    """The approval phase that asked."""
    role: str
    """The role that the approver must have."""
    payload: Any
    """What is to be approved, as JSON data."""
    amendable: bool = False
    """Whether the approver may put another payload in its place."""
    requested_by: str
    """The id of the run's caller, who can never decide it."""
    requested_at: datetime
    """When it was opened."""
    expires_at: datetime | None = None
    """The time after which it can no longer be decided, if there is one."""
    status: Literal["open", "approved", "rejected", "amended", "expired", "void"] = "open"
    """What became of it. "void" means that the run withdrew the request, for example because it was cancelled."""
    decided_by: str | None = None
    """The id of the person who decided."""
    decided_at: datetime | None = None
    """When they decided."""
    reason: str | None = None
    """The reason that they gave, if any."""
    amendment: Any = None
    """The payload that the approver put in its place, as JSON data."""
    approvals: int = 1
    """How many different people must approve it."""
    rejections: int = 1
    """How many different people must reject it."""
    votes: list[Vote] = []
    """The votes so far, if either of those is above 1. `decided_by` is then the person who cast the last."""
    sources: list[Source] = []
    """Where the grounded arguments of each tool's latest calls came from, such as which message said "$15"."""


class Operation(Frozen):
    """The record of one write to the outside world."""

    id: str
    """The id that the effect is given, to pass to the provider as its idempotency key."""
    phase: str
    """The effect that makes the write. For an undo, it is "undo:" and the name of the effect."""
    payload: Any
    """What is written, as JSON data."""
    description: str
    """The write in words for the caller, from the effect's `describe`."""
    status: Literal["claimed", "unknown", "pending", "done", "declined", "never_sent", "undone", "reversed"] = "claimed"
    """How far the write has got.

    "claimed" means stored but not sent. "unknown" means sent, with no answer yet. "pending" means that the provider
    has accepted it and has not finished. It then becomes "done", "declined" or "never_sent". A write that was done
    can later be "undone" by its undo, or "reversed" if the provider turns out to have failed it.
    """
    settled: bool = False
    """Whether the engine has finished with it: its outcome is known and recorded, and its key is free."""
    reference: str | None = None
    """The provider's own id for the write, from its Receipt."""
    reason: str | None = None
    """Why it was declined or is still unknown, or a remark on how it was settled."""
    attempts: int = 0
    """How many times it has been sent, always with the same id."""
    first_sent_at: datetime | None = None
    """When it was first sent. The effect's `idempotent_for` counts from here."""
    deadline: datetime | None = None
    """When the engine stops waiting for an answer to the latest attempt."""
    last_sent_at: datetime | None = None
    """When it was last sent. A cap's window counts from here."""
    batch: int | None = None
    """For an item of an effect with `each`, a number that all the items of its batch share."""
    item: int | None = None
    """For such an item, its position in the list that `each` gave, counting from 0."""
    undoes: str | None = None
    """For an undo, the id of the operation that it takes back."""


class Progress(Frozen):
    """A run's place among the workflow's labelled phases, for showing "step 2 of 4"."""

    number: int
    """The position of the label, counting from 1."""
    total: int
    """How many different labels the workflow has."""
    label: str
    """The label of the latest labelled phase that the run entered."""


class Run(Frozen):
    """One execution of a workflow, as of its last commit. `model_dump(mode="json")` gives its JSON form."""

    id: str
    """The run's id, which is unique within its tenant."""
    workflow: str
    """The name of its workflow."""
    version: int
    """The version of the workflow that it is stored under."""
    status: Status
    """Where it stands."""
    phase: str
    """The name of the phase that it is in."""
    phase_kind: str
    """The kind of that phase, such as "model", "code", "wait", "approval" or "effect". While undoing, it is "undo"."""
    visited: list[str]
    """The phases entered since the last write, in order. `Engine.back` accepts no others."""
    reply: str
    """What to tell the caller about the latest turn."""
    notes: list[str]
    """Caveats about the latest turn, such as that a fallback stood in for the model."""
    output: Any
    """What the workflow's `output` function gave at the latest stop, as JSON data."""
    state: dict[str, Any]
    """The workflow's state, as JSON data. It may hold things that the caller should not see."""
    approval: Approval | None
    """The approval that is open, if there is one."""
    operations: list[Operation]
    """Its writes, oldest first."""
    usage: Usage
    """The calls, tokens and money that it has used."""
    progress: Progress | None
    """Its place among the labelled phases, once it has entered one."""
    limit: str | None
    """The name of the field of `Limits` that stopped it, if one did, or "context" for the model's own limit."""
    error: str | None
    """What failed, in words for an operator."""
    caller_id: str
    """The id of the person who started it."""
    tenant: str | None
    """That person's tenant."""
    holder: str | None
    """The process that holds the lease, or that died holding it."""
    due_at: datetime | None
    """When the lease lapses, or when `tick` will next look at the run."""
    created_at: datetime
    """When it was started."""
    updated_at: datetime
    """When it last changed."""
    choices: list[str] = []
    """Answers that the reply offers. To choose one, send its text as an ordinary message."""
    caveats: list[str] = []
    """Those of the `notes` that are meant for the caller. The others are for developers and operators."""
    alerts: list[str] = []
    """What an operator should know about the latest stop, such as that a cap was reached. Customers are not told."""
    flagged_at: datetime | None = None
    """When a hand-off, a reached cap or a correction first called for a person. `Engine.answer` can clear it."""
    staff: str | None = None
    """The operator who has answered it since it ended, and to whom the caller's messages go until they close it."""
    parent: str | None = None
    """The id of the run that started it, if it is a child."""
    children: list[str] = []
    """The ids of the children that it last started, in order."""
    pause: str | None = None
    """The id of the pause that is holding its write, if one is."""


class OtherRun(Frozen):
    """What `ctx.other_runs` tells of another run, as of that run's last commit."""

    id: str
    """The run's id."""
    status: Status
    """Where it stands."""
    phase: str
    """The name of the phase that it is in."""
    state: dict[str, Any]
    """Its state, as JSON data. An older version of the workflow may have stored it."""
    approvals: list[Approval]
    """Every approval that it has asked for, oldest first."""
    operations: list[Operation]
    """Its writes, oldest first."""


@dataclass(frozen=True)
class Event:
    """One entry in a run's journal."""

    seq: int
    """Its number in the journal. Numbers count from 1, with no gaps unless the run was erased."""
    step: int
    """The number of the step that it belongs to."""
    at: datetime
    """When it was written, on the database's clock."""
    kind: str
    """What happened, such as "message" or "moved". Later releases may add kinds."""
    data: dict[str, Any]
    """The fields of that kind of event, as JSON data."""


@dataclass(frozen=True)
class Message:
    """One message in `ctx.conversation`."""

    role: Literal["user", "assistant"]
    """"user" for what the caller wrote, and "assistant" for the run's replies."""
    text: str
    """What was said."""
