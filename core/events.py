"""The kinds of event in a run's journal. The engine works with these classes, and users get a plain `Event`.

A field whose value is None is left out of `Event.data`. Kinds and fields are stored, so they are never renamed.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, Self, dataclass_transform

from phasegate.core.run import Event

Json = dict[str, Any]

KINDS: dict[str, type["Entry"]] = {}


@dataclass_transform(kw_only_default=True)
class Entry:
    """What one event says, without its number and time."""

    kind: ClassVar[str] = ""

    def __init_subclass__(cls, kind: str) -> None:
        cls.kind, KINDS[kind] = kind, dataclass(kw_only=True)(cls)

    @classmethod
    def of(cls, data: Json) -> Self:
        """Read stored data, ignoring fields that a newer release added. Raises ValueError if one is missing."""
        try:
            return cls(**{name: data[key] for name in cls.__annotations__ if (key := name.rstrip("_")) in data})
        except TypeError as error:
            raise ValueError(error) from None

    def stored(self, *, with_none: bool = False) -> Json:
        return {name.rstrip("_"): value for name, value in vars(self).items() if with_none or value is not None}


def typed(event: Event) -> Entry:
    """An event of a kind that this release does not know becomes a bare Entry."""
    return KINDS[event.kind].of(event.data) if event.kind in KINDS else Entry()


# What reaches a run from outside. Each waits in the run's queue, and is journalled when the run takes it.


class Message(Entry, kind="message"):
    """The run took a message from its caller. `at` is when it arrived, and `files` describes its files."""

    text: str
    at: str | None = None
    files: list[Json] | None = None


class Signal(Entry, kind="signal"):
    """The run took the signal for the wait phase `name`. It was sent by `by`, at the time `at`."""

    name: str
    data: Any = None
    by: str
    at: str
    reason: str | None = None


class Decision(Entry, kind="decision"):
    """Someone decided an approval. `approval` has the fields of the Approval, with the decision filled in."""

    approval: Json


class Resolve(Entry, kind="resolve"):
    """An operator settled an `operation` that had been sent `attempts` times. With no `reference`, it was not made."""

    operation: str
    attempts: int
    reference: str | None = None
    by: str
    reason: str | None = None
    operator: bool | None = None


class Cancel(Entry, kind="cancel"):
    """Someone cancelled the run. `operator` is set only if the run's own caller acted as an operator."""

    by: str
    reason: str | None = None
    operator: bool | None = None


class Back(Entry, kind="back"):
    """Someone returned the run to `phase`, with the `state` that it had on entering that phase at `step`."""

    phase: str
    step: int
    state: Json
    by: str
    reason: str | None = None
    operator: bool | None = None


class StaffAnswer(Entry, kind="answer"):
    """An operator answered the caller with this `text`, or with `close` marked the matter as dealt with, or both."""

    text: str | None = None
    close: bool
    by: str
    reason: str | None = None
    operator: bool | None = None


class Correction(Entry, kind="correction"):
    """Reconciling found that the provider gives an `operation` another `status` than the one it `was` in."""

    operation: str
    was: str
    status: str
    reference: str | None = None
    reason: str | None = None
    by: str
    due_at: str | None = None
    waits_for: str | None = None


# Where the run is


class Started(Entry, kind="started"):
    """The run was created in `phase`, with this `state`, under this `version` of its workflow."""

    by: str
    version: int
    phase: str
    state: Json
    progress: Json | None = None


class Moved(Entry, kind="moved"):
    """The run went from one phase to another. `edge` is the label of the edge that it took, if that has one."""

    from_: str
    to: str
    edge: str | None = None
    progress: Json | None = None


class Stopped(Entry, kind="stopped"):
    """A turn ended with this `status`. `reply` is what the engine itself told the caller, if anything."""

    status: str
    phase: str
    reply: str | None = None
    limit: str | None = None
    error: str | None = None


class TimedOut(Entry, kind="timeout"):
    """The timeout of a wait phase passed."""

    phase: str


class Resumed(Entry, kind="resumed"):
    """Someone continued the run with `resume`."""

    by: str
    reason: str | None = None


class Upgraded(Entry, kind="upgraded"):
    """The run was moved to a newer version of its workflow, and is in `phase`."""

    from_version: int
    to_version: int
    phase: str


class Erased(Entry, kind="erased"):
    """An operator erased the run's text and payloads. Its earlier events are gone."""

    by: str
    reason: str | None = None


# What the run says


class Reply(Entry, kind="reply"):
    """A paragraph was added to the reply to the caller."""

    text: str
    by: str | None = None
    """The operator who wrote it, if the workflow did not."""
    choices: list[str] | None = None
    """The answers that it offers."""
    refused: list[int] | None = None
    """If it reports that the model refused a message, the numbers of the events that later requests leave out."""


class Note(Entry, kind="note"):
    """A line was added to the turn's notes."""

    text: str


# What the model does


class ModelCalled(Entry, kind="model"):
    """One request to a model, whether or not it was answered."""

    purpose: str | None = None
    """Who asked, if a model phase did not ask for its next move: "ask", "summary" or "ctx.model".

    In guided mode, "pick" and "fill" are the two requests that make up a call.
    """
    label: str | None = None
    """The label that was given to `ctx.ask`."""
    model: str
    """The name that the server gave for the model, or else the name that was asked for."""
    settings: Json
    """The limit on the answer's length, with any temperature, top_p, seed and reasoning effort."""
    versions: Json
    """The versions of the workflow and of phasegate."""
    tokens: list[int]
    """The input and output tokens. They are estimates if the server gave no count."""
    token_details: Json | None = None
    """How many of those were `cache_read`, `cache_write` and `reasoning` tokens."""
    requests: int | None = None
    """How many requests it took, if the provider's client retried by itself."""
    cost: str | None = None
    """US dollars, if the price is known and is not zero."""
    ms: int
    """How long it took, in milliseconds."""
    text: str | None = None
    """The answer's text, without its reasoning."""
    calls: list[Json] | None = None
    """The `tool` and `arguments` of each call in an answer to `ctx.model`. A phase's calls are events of their own."""
    fault: str | None = None
    """Why the answer could not be used."""
    error: str | None = None
    """Why there was no answer."""


class ToolCalled(Entry, kind="call"):
    """The model or a fallback called a tool, as `by` says.

    `outcome` is "ok", "refused", "failed" or "late". `result` is what the model is shown, and `error` holds the words
    of an exception, which the model never sees.
    """

    tool: str
    arguments: Json
    outcome: str
    result: str
    by: str
    ms: int | None = None
    error: str | None = None
    text: str | None = None
    """On the first call of an answer, the text that came beside it. Only the model sees it again."""
    opaque: str | None = None
    """On the first call of an answer, data such as signed reasoning, packed so that only its provider gets it back."""
    sources: list[Json] | None = None
    """For each grounded argument, the fields of its Source."""


class Fact(Entry, kind="fact"):
    """One of a model phase's `facts` was read. `text` is the JSON that the model is shown."""

    name: str
    text: str


class Nudge(Entry, kind="nudge"):
    """The engine told the model that it was going round in a loop, or that its answer could not be used."""

    text: str


class ToolDown(Entry, kind="tool_down"):
    """A tool was left out of a request, because its description could not be fetched from its server."""

    tool: str
    error: str


class Summarised(Entry, kind="summary"):
    """The conversation up to the event numbered `until` was replaced, for the model, by a summary."""

    until: int


# Guards and writes


class Passed(Entry, kind="passed"):
    """A `guard` passed the payload in `field`, whose hash is `digest`. `needed` is false if the guard was skipped."""

    guard: str
    field: str
    digest: str
    needed: bool


class ApprovalChanged(Entry, kind="approval"):
    """An approval was opened, expired or became void. `role` and `payload` are given when it is opened."""

    id: str
    status: str
    role: str | None = None
    payload: Any = None


class OperationChanged(Entry, kind="operation"):
    """An operation was claimed, sent or settled. Its fields are those of Operation, and the claim has the `payload`."""

    id: str
    payload: Any = None
    description: str | None = None
    status: str
    settled: bool | None = None
    reference: str | None = None
    reason: str | None = None
    attempts: int | None = None
    phase: str | None = None
    item: int | None = None
    undoes: str | None = None


class Held(Entry, kind="held"):
    """A write of `phase` was held back by the pause of this id."""

    phase: str
    pause: str


class Capped(Entry, kind="capped"):
    """A write of `phase` would have taken the `cap` over its limit."""

    phase: str
    cap: str


class ChildrenStarted(Entry, kind="children"):
    """The run started the children of these `ids`, as runs of `workflow`."""

    workflow: str
    ids: list[str]


class Alert(Entry, kind="alert"):
    """Something that an operator should know. The host is told when the run next stops."""

    text: str
