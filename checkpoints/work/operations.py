"""Changes to a run's operations. Each goes into the run, the table of operations and the journal alike."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any

from phasegate.checkpoints import caps, pauses
from phasegate.checkpoints import operations as table
from phasegate.checkpoints.operations import Changed, Names
from phasegate.checkpoints.work.unit import UnitOfWork
from phasegate.core import events
from phasegate.core.errors import log
from phasegate.core.run import Operation

_NOT_DONE = "It was checked, and it did not go through."


@dataclass
class Operations:
    work: UnitOfWork
    _places: dict[str, int] = field(default_factory=dict)

    def __getitem__(self, operation_id: str) -> Operation:
        return self.work.snapshot.operations[self._place(operation_id)]

    @property
    def ordinal(self) -> int:
        """The next operation's place in the run, from which its id is made."""
        snapshot = self.work.snapshot
        return sum(each.status != "never_sent" and each.id not in snapshot.uncounted for each in snapshot.operations)

    def add(self, new: Sequence[Operation], key: str | None = None) -> None:
        """Claim operations, under a key or else each under its own id. One that was never sent can be claimed again."""
        work, snapshot, ids = self.work, self.work.snapshot, {each.id for each in new}
        made = {each.id: each for each in snapshot.operations if each.id in ids and each.status != "never_sent"}
        snapshot.operations = [each for each in snapshot.operations if each.id not in ids]
        snapshot.uncounted = [each for each in snapshot.uncounted if each not in ids]
        if snapshot.undoable_from in ids:  # it is about to move, perhaps behind others that are new
            snapshot.undoable_from = new[0].id
        for wanted in new:
            snapshot.operations.append(operation := made.get(wanted.id, wanted))
            told = operation.model_dump(include={"id", "status", "payload", "description", "phase", "item", "undoes"})
            held = None if operation.settled else key or operation.id
            work.record(events.OperationChanged(**told), Changed(operation, work.seq + 1, held))

    def hold(self, operation_id: str, key: str | None) -> None:
        """Take a key at the next commit. With None, give up the one that it holds."""
        operation = self[operation_id]
        self.work.also(Changed(operation, key=key or (None if operation.settled else operation.id)))

    def update(self, operation_id: str, sending_as: Names | None = None, **changes: Any) -> None:
        snapshot, place = self.work.snapshot, self._place(operation_id)
        operation = snapshot.operations[place] = snapshot.operations[place].model_copy(update=changes)
        told = operation.model_dump(include={"id", "status", "settled", "attempts", "reference", "reason"})
        self.work.record(events.OperationChanged(**told), Changed(operation, sending_as=sending_as))
        if operation.settled and snapshot.has_reserved:
            # An operator's word that it was not made frees the run, but it is not proof enough to free a cap.
            is_void = operation.status in ("never_sent", "declined", "reversed") and operation.reason != _NOT_DONE
            self.work.also(
                caps.Settled(operation.id, None if is_void else operation.last_sent_at or self.work.lease.now)
            )

    def update_as_sent(self, operation_id: str, **changes: Any) -> None:
        """Make a change which means that the provider may have the write, so that `back` cannot cross this step."""
        self.work.snapshot.last_sent = self.work.snapshot.step + 1
        self.update(operation_id, **changes)

    def mark(self, operation_id: str, names: Names, deadline: datetime) -> None:
        operation, lease = self[operation_id], self.work.lease
        # `lease.now` runs ahead after a slow commit, which would keep the window for resending open too long.
        first = operation.first_sent_at or lease.row.now
        times = {"first_sent_at": first, "last_sent_at": lease.now, "deadline": deadline}
        self.update_as_sent(operation_id, sending_as=names, status="unknown", attempts=operation.attempts + 1, **times)

    def unmark(self, operation_id: str) -> None:
        """The first attempt certainly wrote nothing, and the provider did not refuse it either."""
        self.update(operation_id, status="claimed", attempts=0, first_sent_at=None, last_sent_at=None, deadline=None)

    async def commit_marks(self, names: Names, *, is_first: bool) -> bool:
        """False if an unread input kept first attempts from going. Raises Paused or CapReached."""
        self.work.also(partial(pauses.require_none, self.work.row.tenant, names))
        return await self.work.commit(only_if_quiet=is_first, marks=True, brief=True)

    def reserve(self, demands: Iterable[caps.Demand]) -> None:
        for demand in demands:
            self.work.snapshot.has_reserved = self.work.needs_format_2 = True
            self.work.also(demand)

    def drop_unsent(self, reason: str | None = None) -> None:
        """Settle the operations that were claimed and will now not be sent."""
        for operation in self.work.snapshot.unsettled:
            if operation.status == "claimed":
                self.update(operation.id, status="never_sent", settled=True, reason=reason)

    def free_unsent_keys(self) -> None:
        """A run that stops holds no key for what it has not sent. A batch keeps its items, for its next turn."""
        if not self.work.snapshot.in_flight:
            self.drop_unsent()
        elif any(each.status == "claimed" for each in self.work.snapshot.unsettled):
            self.work.also(table.free_unsent_keys(self.work.row.thread))

    def take_resolution(self, operation_id: str) -> bool:
        """Take an operator's word on the outcome. Call this only when the provider has none."""
        for waiting in self.work.waiting(events.Resolve):
            word = waiting.entry
            # "Not done" says nothing about an attempt that was made after it.
            if word.operation == operation_id and (word.reference or word.attempts == self[operation_id].attempts):
                self.work.take(waiting)
                if word.reference:
                    reason = f"Resolved as done by {word.by}."
                    self.update_as_sent(operation_id, status="done", reference=word.reference, reason=reason)
                else:
                    self.update_as_sent(operation_id, status="declined", reason=_NOT_DONE)
                return True
        return False

    def correct(self, operation_id: str, **changes: Any) -> None:
        """Change the outcome of a settled operation, without moving the ids of those that come after it."""
        work = self.work
        if self[operation_id].status == "never_sent":
            work.snapshot.uncounted = [*work.snapshot.uncounted, operation_id]
        self.update_as_sent(operation_id, **changes)

    def may_skip_record(self) -> bool:
        """Whether an operator has asked to finish with a run whose code may be unable to record its write."""
        work = self.work
        resolved = any(work.is_from_operator(each.entry) for each in work.waiting(events.Resolve))
        cancelled = any(work.is_from_operator(each.entry) for each in work.waiting(events.Cancel))
        return work.misfit is not None and (resolved or cancelled)

    def note_unrecorded(self, operation_id: str) -> None:
        reason = "It was made, but its `record` could not run. Enter it in your own records by hand."
        self.update(operation_id, reason=reason)
        log.warning("Run %s made a write that its `record` could not book. Book it by hand.", self.work.row.id)

    def _place(self, operation_id: str) -> int:
        operations, place = self.work.snapshot.operations, self._places.get(operation_id)
        if place is None or place >= len(operations) or operations[place].id != operation_id:
            self._places = {each.id: number for number, each in enumerate(operations)}
        return self._places[operation_id]
