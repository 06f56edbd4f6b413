"""Each input that can be given to a stored run, with the rules for admitting it. A refusal changes nothing."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar

from pydantic import TypeAdapter, ValidationError
from sqlalchemy.ext.asyncio import AsyncConnection

from phasegate.checkpoints import approvals, files, inputs, journal
from phasegate.checkpoints.database import Database
from phasegate.checkpoints.runs import Row
from phasegate.checkpoints.waking import CHILDREN
from phasegate.checkpoints.work.guards import deciders
from phasegate.core import events
from phasegate.core.caller import Caller
from phasegate.core.errors import Busy, Conflict, InvalidInput, NotAllowed, NotFound, Refused
from phasegate.core.fidelity import first_change
from phasegate.core.files import File, about
from phasegate.core.jsontext import dumps, parse, problems
from phasegate.core.run import FINISHED, INTERRUPTED, Approval, Operation, Status, Vote
from phasegate.core.text import MAX_NAME, did_you_mean, explain, listed, require_message, require_name, require_reason
from phasegate.engine import access
from phasegate.engine.fit import Fit
from phasegate.nodes import going_back
from phasegate.nodes.blueprint import Blueprint

MAX_DATA_CHARS = 100_000
_TOO_LONG = f"it is over {MAX_DATA_CHARS:,} characters of JSON"
_RESUMABLE = (Status.RUNNING, Status.WAITING, Status.OUTCOME_UNKNOWN, *INTERRUPTED)


@dataclass(frozen=True)
class Locked:
    """A run that nobody else can change until the input is committed."""

    row: Row
    blueprint: Blueprint
    fit: Fit | None
    """None if the run no longer fits the code."""
    db: Database
    connection: AsyncConnection

    @property
    def phase(self) -> str:
        return self.row.phase if self.fit is None else self.fit.phase

    @property
    def state(self) -> dict[str, Any]:
        return self.row.snapshot.state if self.fit is None else self.fit.state

    @property
    def is_upgraded(self) -> bool:
        return self.fit is not None and self.fit.upgraded

    async def unread(self) -> list[events.Entry]:
        return await inputs.unread(self.db, self.connection, self.row)


@dataclass(frozen=True)
class Arrival(ABC):
    action: ClassVar[str]
    """Part of every stored request id, so it never changes."""
    sends: ClassVar[bool] = True
    """Whether the turn that follows may send writes. If not, it leaves them to `tick`."""
    caller: Caller

    def allow(self, row: Row) -> None:
        """Raise unless this caller may do this to this run. A stranger learns nothing more."""
        access.require_mover(row, self.caller)

    @abstractmethod
    async def admit(self, at: Locked) -> events.Entry | None:
        """The input to queue, if there is one. Raises if the run cannot take it now."""

    def wakes(self, at: Locked) -> bool:
        """Whether the run should go on although there is no input for it."""
        return at.row.due

    async def rescues(self, at: Locked) -> bool:
        """Whether it is let in to a run that no longer fits the code."""
        return False


@dataclass(frozen=True)
class Send(Arrival):
    action = "send"
    text: str
    files: Sequence[File] = ()

    def __post_init__(self) -> None:
        require_message(self.text, has_files=bool(self.files))

    def allow(self, row: Row) -> None:
        if self.caller.id != row.caller_id:
            access.require_reader(row, self.caller)
            raise NotAllowed(f"Only run {row.id}'s own caller may send it a message.")

    async def admit(self, at: Locked) -> events.Entry:
        if at.row.snapshot.staff is None:
            _require_open(at)
        await files.add(at.db, at.connection, at.row.thread, self.files)
        return self.entry(at.row.now.isoformat())

    def entry(self, at: str | None = None) -> events.Message:
        return events.Message(text=self.text, at=at, files=[*map(about, self.files)] or None)


@dataclass(frozen=True)
class Signal(Arrival):
    action = "signal"
    name: str
    data: object
    reason: str | None = None

    def __post_init__(self) -> None:
        require_reason(self.reason)

    async def admit(self, at: Locked) -> events.Entry:
        row, blueprint, name = at.row, at.blueprint, self.name
        waits = {p.name: p.traits for p in blueprint.phases.values() if p.traits.signal is not None}
        if name not in waits:
            hint = did_you_mean(name, waits) or f" Its signals: {listed(waits)}."
            raise InvalidInput(f"{row.workflow} has no signal {name[:MAX_NAME]!r}.{hint}")
        _require_open(at)
        adapter, into = TypeAdapter(waits[name].signal), waits[name].signal_into
        try:
            value = adapter.validate_python({} if self.data is None else self.data)
            stored = _storable(adapter.dump_python(value, mode="json", by_alias=False, round_trip=True))
            if into is not None:
                blueprint.codec.require_fit(into, value, stored, at.state)
        except Exception as error:
            cause = (
                problems(error) if isinstance(error, ValidationError) else explain(error).removeprefix("ValueError: ")
            )
            raise InvalidInput(
                f"The data of signal {name!r} is not valid ({cause}). Correct it and send it again."
            ) from None
        return events.Signal(name=name, data=stored, by=self.caller.id, at=row.now.isoformat(), reason=self.reason)


@dataclass(frozen=True)
class Explained(Arrival):
    """An input for which the journal keeps who gave it, and why."""

    reason: str | None

    def __post_init__(self) -> None:
        require_reason(self.reason)

    def signed(self, row: Row) -> dict[str, Any]:
        """Who and why. It is marked as an operator's where the id alone would not show that."""
        is_both = self.caller.is_operator and self.caller.id == row.caller_id
        return {"by": self.caller.id, "reason": self.reason, "operator": is_both or None}


@dataclass(frozen=True)
class Decide(Explained):
    action = "decide"
    approval: Approval
    """As it was before the run was locked."""
    approve: bool
    amend: object

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.approve, bool):
            raise InvalidInput("`approve` must be True or False.")

    def allow(self, row: Row) -> None:
        if self.approval.role not in self.caller.roles and not access.may_move(row, self.caller):
            raise no_such_approval(self.approval.id)

    async def admit(self, at: Locked) -> events.Entry:
        approval = await approvals.find(at.db, at.connection, self.approval.id, self.caller.tenant) or self.approval
        request = next(each for each in at.row.snapshot.requests if each.approval.id == approval.id)
        unread = await at.unread()
        self._require_say(approval, [*request.barred, *self._barred_since(at, unread)])
        self._require_standing(at, unread)
        amendment = {} if self.amend is None else self._amendment(at, request.field)
        decided = self._counted(approval, at.row.now, amendment)
        # The database's clock has the last word.
        if not await approvals.decide(at.db, at.connection, decided, request.barred):
            raise Conflict(f"Approval {approval.id} has expired, so it can no longer be decided.")
        return events.Decision(approval=decided.model_dump(mode="json"))

    def _counted(self, approval: Approval, now: datetime, amendment: dict[str, Any]) -> Approval:
        """The approval with this vote in it. It stays open until either side has enough, or someone amends it."""
        votes = [*approval.votes, Vote(by=self.caller.id, approve=self.approve, at=now, reason=self.reason)]
        changes: dict[str, Any] = {"votes": votes} if (approval.approvals, approval.rejections) != (1, 1) else {}
        needed = approval.approvals if self.approve else approval.rejections
        if amendment or sum(vote.approve is self.approve for vote in votes) >= needed:
            changes |= {"decided_by": self.caller.id, "decided_at": now, "reason": self.reason}
            changes["status"] = "approved" if self.approve else "rejected"
        return approval.model_copy(update=changes | amendment)

    def _require_say(self, approval: Approval, barred: list[str]) -> None:
        who = self.caller.id
        if approval.role not in self.caller.roles:
            raise NotAllowed(f"Approval {approval.id} needs the role {approval.role!r}, which {who} lacks.")
        if who == approval.requested_by:
            raise NotAllowed(f"{who} asked for approval {approval.id}, so someone else must decide it.")
        if who in barred:
            raise NotAllowed(f"{who} decided an earlier approval of this run, so someone else must decide this one.")
        if approval.status != "open":
            by = f" by {approval.decided_by}" if approval.decided_by else ""
            raise Conflict(f"Approval {approval.id} is already {approval.status}{by}. There is nothing left to decide.")
        if any(vote.by == who for vote in approval.votes):
            raise Conflict(f"{who} has already voted on what approval {approval.id} asks. It needs someone else.")

    def _barred_since(self, at: Locked, unread: list[events.Entry]) -> list[str]:
        """Two approvals can be open at once, so someone may have decided the other since this one was asked for."""
        decided = [Approval.model_validate(each.approval) for each in unread if isinstance(each, events.Decision)]
        decided += [each.approval for each in at.row.snapshot.requests]
        phase = at.blueprint.phases.get(self.approval.phase)
        return deciders(phase.traits.distinct_from if phase else (), decided)

    def _require_standing(self, at: Locked, unread: list[events.Entry]) -> None:
        void = f"Approval {self.approval.id} is void, because"
        for each in unread:
            if isinstance(each, events.Back | events.Cancel):
                raise Conflict(f"{void} its run was sent `{each.kind}`. There is nothing left to decide.")
        if at.is_upgraded:
            raise Voided(
                f"{void} {at.row.workflow} has been upgraded since it was asked for. The run will go through its "
                "guards again at the next `tick` or `resume`. Decide the request that it makes then."
            )

    def _amendment(self, at: Locked, field: str) -> dict[str, Any]:
        """Nothing, if it is the very payload that was requested."""
        phase, codec = at.blueprint.phases[self.approval.phase], at.blueprint.codec
        if not self.approve or not phase.traits.amendable:
            raise InvalidInput("An amendment needs approve=True, and an approval declared with `amended=`.")
        try:
            if len(repr(self.amend)) > 10 * MAX_DATA_CHARS and self.amend != self.approval.payload:
                raise ValueError(_TOO_LONG)  # or it would be told the state's limit, which is higher
            # The approver was shown the payload under its fields' names.
            amended, data = codec.store(codec.read(at.state | {field: self.amend}, names_first=True), [field])
            requested = codec.load_field(field, self.approval.payload, at.state)
            is_same = first_change(requested, getattr(amended, field), field) is None
            if is_same and self.amend != self.approval.payload:  # a misspelt field must not approve the original
                codec.read(data | {field: self.amend}, names_first=True, extra="forbid")
            return {} if is_same else {"status": "amended", "amendment": _storable(data[field])}
        except ValueError as error:
            raise InvalidInput(f"The amendment is not valid ({error}). Give the whole payload.") from None


@dataclass(frozen=True)
class Resolve(Explained):
    action = "resolve"
    reference: str | None
    operation: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.reference is not None:
            require_name("A reference", self.reference)
        if self.operation is not None:
            require_name("An operation's id", self.operation)

    def allow(self, row: Row) -> None:
        if not self.caller.is_operator:
            access.require_reader(row, self.caller)
            raise NotAllowed("Only an operator may resolve an operation. Use Caller.operator.")

    async def admit(self, at: Locked) -> events.Entry:
        row, operation = at.row, self._chosen(at)
        if self.reference is None and operation.deadline is not None and row.now < operation.deadline:
            seconds = (operation.deadline - row.now).total_seconds()
            raise Conflict(
                f"The last attempt at {operation.id} could still land. Wait {seconds + 0.5:.0f} s, "
                "look at the provider again, and then resolve it."
            )
        signed = self.signed(row)
        return events.Resolve(operation=operation.id, attempts=operation.attempts, reference=self.reference, **signed)

    def _chosen(self, at: Locked) -> Operation:
        row, named = at.row, self.operation
        # In a run that no longer fits, a write that is known but cannot be recorded holds its key too.
        stuck = ("unknown", "pending", "done", "declined") if at.fit is None else ("unknown", "pending")
        found = [each for each in row.snapshot.unsettled if each.status in stuck and named in (None, each.id)]
        if not found:
            which = "operation" if named is None else f"operation {named}"
            raise Conflict(f"Run {row.id} has no {which} whose outcome is open, so there is nothing to resolve.")
        if len(found) > 1:
            some = listed([each.id for each in found[:5]] + ["more"] * (len(found) > 5))
            raise Conflict(f"Run {row.id} has {len(found):,} open outcomes: {some}. Name one, with `operation`.")
        return found[0]

    async def rescues(self, at: Locked) -> bool:
        return True


@dataclass(frozen=True)
class Cancel(Explained):
    action = "cancel"

    def allow(self, row: Row) -> None:
        super().allow(row)
        if row.parent is not None and not self.caller.is_operator:
            raise NotAllowed(f"Run {row.id} is part of run {row.parent_id}. Cancel that, or ask an operator.")

    async def admit(self, at: Locked) -> events.Entry:
        if at.row.status in FINISHED:
            raise Conflict(f"Run {at.row.id} has already ended as {at.row.status}, so there is nothing to cancel.")
        return events.Cancel(**self.signed(at.row))

    async def rescues(self, at: Locked) -> bool:
        return True


@dataclass(frozen=True)
class Answer(Explained):
    action = "answer"
    text: str | None
    close: bool

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.text is not None or not self.close:
            require_message(self.text or "", has_files=False)

    def allow(self, row: Row) -> None:
        if not self.caller.is_operator:
            access.require_reader(row, self.caller)
            raise NotAllowed("Only an operator may answer for a run. Use Caller.operator.")

    async def admit(self, at: Locked) -> events.Entry:
        if self.text is not None and at.row.snapshot.status is Status.CANCELLED:
            raise _ended(at.row)
        if self.text is None and at.row.flagged_at is None:
            raise Conflict(f"Run {at.row.id} is not waiting for a person, so there is nothing to close.")
        return events.StaffAnswer(text=self.text, close=bool(self.close), **self.signed(at.row))


@dataclass(frozen=True)
class Back(Explained):
    action = "back"
    phase: str

    async def admit(self, at: Locked) -> events.Entry:
        _require_free(at.row)
        row, blueprint, phase, by_operator = at.row, at.blueprint, self.phase, self.caller.is_operator
        if phase not in blueprint.phases:
            hint = did_you_mean(phase, blueprint.phases) or f" Its phases: {listed(blueprint.phases)}."
            raise InvalidInput(f"{row.workflow} has no phase {phase[:MAX_NAME]!r}.{hint}")
        if row.snapshot.status is Status.CANCELLED:
            raise _ended(row)
        if at.is_upgraded:
            raise Conflict(f"{row.workflow} has been upgraded, and run {row.id} cannot go back to before that.")
        step = row.snapshot.entered.get(phase, -1)
        if objection := going_back.objection(blueprint, row, phase, step, by_operator):
            raise Conflict(objection)
        state = await journal.state_after(at.db, at.connection, row.thread, step)
        try:
            blueprint.codec.load(state)
        except ValueError as error:
            cause = f" ({error})" if by_operator else ""
            raise Conflict(f"The state that run {row.id} had in {phase!r} no longer fits the code{cause}.") from None
        return events.Back(phase=phase, step=step, state=state, **self.signed(row))


@dataclass(frozen=True)
class Resume(Explained):
    action = "resume"
    background: bool = False

    async def admit(self, at: Locked) -> events.Entry | None:
        """A process that advances the run itself journals who asked. A worker can learn that only from the queue."""
        _require_free(at.row)
        if not (self.background and self.wakes(at)) or self.entry() in await at.unread():
            return None
        return self.entry()

    def entry(self) -> events.Resumed:
        return events.Resumed(by=self.caller.id, reason=self.reason)

    def wakes(self, at: Locked) -> bool:
        is_voided = at.row.status is Status.NEEDS_APPROVAL and at.is_upgraded
        return at.row.due or at.row.status in _RESUMABLE or is_voided


@dataclass(frozen=True)
class Recheck(Resume):
    """Reconciling found the outcome of a write that is still open, so the run should look it up now."""

    sends = False


@dataclass(frozen=True)
class Correct(Arrival):
    """What reconciling found at the provider."""

    action = "correct"
    sends = False
    operation: Operation
    """As it was when the provider was asked."""
    status: str
    reference: str | None
    reason: str | None

    async def admit(self, at: Locked) -> events.Entry:
        _require_free(row := at.row)
        if self.operation not in row.snapshot.operations:
            raise Conflict(f"The operation {self.operation.id} has changed since it was looked up.")
        due_at = row.now if at.is_upgraded and row.status not in FINISHED else row.due_at
        return events.Correction(
            operation=self.operation.id,
            was=self.operation.status,
            status=self.status,
            reference=self.reference,
            reason=self.reason,
            by=self.caller.id,
            due_at=None if due_at is None else due_at.isoformat(),
            waits_for=row.waits_for,
        )

    async def rescues(self, at: Locked) -> bool:
        return True


@dataclass(frozen=True)
class Tick(Arrival):
    """A worker's claim on a run that it found due."""

    action = "tick"
    tends_children: bool = False
    """Whether a run that is waiting for its children counts as due."""
    alone: bool = False
    """Whether its children are left to others."""

    async def admit(self, at: Locked) -> None:
        if not self.wakes(at):
            raise NotDue

    def wakes(self, at: Locked) -> bool:
        return at.row.due or (self.tends_children and at.row.waits_for == CHILDREN and not at.row.busy)

    async def rescues(self, at: Locked) -> bool:
        return needs_rescue(await at.unread())


def needs_rescue(unread: list[events.Entry]) -> bool:
    return any(isinstance(each, events.Cancel | events.Resolve | events.Correction) for each in unread)


class Voided(Conflict):
    """The approval is still open in the table, and the run's next turn will void it."""


class NotDue(Refused):
    """Another process got there first."""


def no_such_approval(approval_id: str) -> NotFound:
    return NotFound(f"There is no approval {str(approval_id)[:80]!r}. Check the id.")


def _require_free(row: Row) -> None:
    if row.busy and row.due_at is not None:
        seconds = (row.due_at - row.now).total_seconds()
        raise Busy(
            f"Run {row.id} is busy: process {row.holder} holds it. If that has died, its lease lapses in "
            f"{seconds:.0f} s; try again then."
        )


def _require_open(at: Locked) -> None:
    is_for_good = at.blueprint.is_closed(at.phase) or at.row.parent is not None or at.row.snapshot.closed is not None
    is_closed = at.row.status in FINISHED and is_for_good
    if is_closed or at.row.snapshot.status is Status.CANCELLED:
        raise _ended(at.row)


def _ended(row: Row) -> Conflict:
    return Conflict(f"Run {row.id} has ended as {row.snapshot.status}, and does not reopen. Start a new run.")


def _storable(data: object) -> Any:
    if len(text := dumps(data)) > MAX_DATA_CHARS:
        raise ValueError(_TOO_LONG)
    return parse(text)
