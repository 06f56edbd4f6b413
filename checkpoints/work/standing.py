"""The writes that stand: which of them belong to an unfinished cover or batch, and which can still be undone."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from phasegate.checkpoints.snapshot import Undoing, Unfinished, stands
from phasegate.checkpoints.work.unit import UnitOfWork
from phasegate.core.descriptions import in_words
from phasegate.core.run import Operation

MOST_NAMED = 20


@dataclass(frozen=True)
class Standing:
    work: UnitOfWork

    def of(self, effect: str) -> list[Operation]:
        """What an effect has written for the cover or batch that is unfinished."""
        record = self.work.snapshot.unfinished.get(effect)
        later = self.work.snapshot.since(record.first) if record else []
        return [each for each in later if each.phase == effect and stands(each)]

    def unfinished(self, effects: Iterable[str]) -> dict[str, Unfinished]:
        """The records of those effects which have something standing."""
        records = self.work.snapshot.unfinished
        return {
            name: records[name] for name in effects if name in records and (records[name].children or self.of(name))
        }

    def remember(self, effect: str, field: str, first: str | None, *, is_partial: bool = False) -> Unfinished:
        """Note that an effect writes the payload that the field holds now. What it wrote before still counts."""
        earlier = self.unfinished([effect]).get(effect)
        record = self.work.snapshot.unfinished[effect] = Unfinished(
            field=field,
            fingerprint=self.work.state.fingerprint(field),
            first=earlier.first if earlier else first,
            is_partial=is_partial,
            children=earlier.children if earlier else {},
        )
        return record

    def forget(self, effects: Collection[str]) -> None:
        snapshot = self.work.snapshot
        snapshot.unfinished = {name: record for name, record in snapshot.unfinished.items() if name not in effects}

    def allow_undo_from(self, operation_id: str) -> None:
        self.work.snapshot.undoable_from = self.work.snapshot.undoable_from or operation_id

    def make_final(self) -> None:
        self.work.snapshot.undoable_from = None

    def make_final_up_to(self, operation_id: str) -> None:
        """That write and all earlier ones can no longer be undone."""
        snapshot = self.work.snapshot
        if operation_id in (ids := [each.id for each in snapshot.since(snapshot.undoable_from)]):
            snapshot.undoable_from = next(iter(ids[ids.index(operation_id) + 1 :]), None)

    def reach_end(self, *, has_completed: bool) -> None:
        """A partly paid batch is remembered even now, since paying its items twice is the worse mistake."""
        self.make_final()
        for name, record in [*self.work.snapshot.unfinished.items()]:
            record.has_ended = True
            self.forget([name] if has_completed and not record.is_partial else [])

    def set_undoing(self, undoing: Undoing | None) -> None:
        self.work.snapshot.undoing = undoing

    def in_words(self) -> str:
        """All that the run and its children have done, for the caller. It is empty if nothing stands."""
        snapshot = self.work.snapshot
        done = [in_words(each) for each in snapshot.operations if stands(each)] + snapshot.written_by_children
        return "; ".join(done[:MOST_NAMED]) + (f"; and {len(done) - MOST_NAMED:,} more" * (len(done) > MOST_NAMED))
