"""Changes to a run's operations. Each goes into the snapshot, the table of keys and the journal alike."""

from dataclasses import dataclass
from typing import Any

from phasegate.checkpoints import operations as table
from phasegate.checkpoints.lease import KeyHeld
from phasegate.checkpoints.work.unit import UnitOfWork
from phasegate.core import events
from phasegate.core.errors import log
from phasegate.core.run import Operation


@dataclass(frozen=True)
class Operations:
    work: UnitOfWork

    @property
    def current(self) -> Operation:
        return self.work.snapshot.operations[-1]

    async def claim(self, operation: Operation, key: str) -> bool:
        """Commit a new operation under its key. False if another run holds the key."""
        work, db = self.work, self.work.lease.db
        if await table.holder(db, key) is not None:
            return False
        work.snapshot.operations = [*(each for each in work.snapshot.operations if each.id != operation.id), operation]
        told = operation.model_dump(include={"id", "status", "payload", "description"})
        work.record(events.OperationChanged(**told), table.claim(db, work.row.thread, operation, key))
        try:
            return await work.commit()
        except KeyHeld:
            work.rewind()
            return False

    def update(self, **changes: Any) -> None:
        operation = self.work.snapshot.operations[-1] = self.current.model_copy(update=changes)
        told = operation.model_dump(include={"id", "status", "settled", "attempts", "reference", "reason"})
        self.work.record(events.OperationChanged(**told), table.store(operation))

    def update_as_sent(self, **changes: Any) -> None:
        """Make a change which means that the provider may have the write, so that `back` cannot cross this step."""
        self.work.snapshot.last_sent = self.work.snapshot.step + 1
        self.update(**changes)

    def drop_unsent(self, reason: str | None = None) -> None:
        """Free the key of an operation that was claimed and will now not be sent."""
        if self.work.snapshot.unsettled is not None and not self.work.snapshot.in_flight:
            self.update(status="never_sent", settled=True, reason=reason)

    def take_resolution(self) -> bool:
        """Take an operator's word on the outcome. Call this only when the provider has none."""
        for waiting in self.work.waiting(events.Resolve):
            word = waiting.entry
            # "Not done" says nothing about an attempt that was made after it.
            if word.operation == self.current.id and (word.reference or word.attempts == self.current.attempts):
                self.work.take(waiting)
                if word.reference:
                    reason = f"Resolved as done by {word.by}."
                    self.update_as_sent(status="done", reference=word.reference, reason=reason)
                else:
                    self.update_as_sent(status="declined", reason="It was checked, and it did not go through.")
                return True
        return False

    def may_skip_record(self) -> bool:
        """Whether an operator has asked to finish with a run whose code may be unable to record its write."""
        work = self.work
        resolved = any(work.is_from_operator(each.entry) for each in work.waiting(events.Resolve))
        cancelled = any(work.is_from_operator(each.entry) for each in work.waiting(events.Cancel))
        return work.misfit is not None and (resolved or cancelled)

    def note_unrecorded(self) -> None:
        self.update(reason="It was made, but its `record` could not run. Enter it in your own records by hand.")
        log.warning("Run %s made a write that its `record` could not book. Book it by hand.", self.work.row.id)
