"""The provider that a caterer's workflows write to. The promises judge by its ledger and by the diary."""

import asyncio
from dataclasses import dataclass, field
from datetime import datetime

from phasegate import Declined, Receipt
from tests.promises.world import BANK_REMEMBERS, Diary

SEND_FAULTS = ["declined", "reply lost", "down", "pending"]


@dataclass(eq=False)
class Entry:
    """One write, or one undo if it has `undoes`. The diary refers to these too."""

    id: str
    run_id: str
    effect: str
    line: dict
    at: datetime
    undoes: str | None = None
    status: str = "made"  # or pending, refused, or bounced after it was made
    is_stray: bool = False  # the bank made it after it had said no, for which the engine is not to blame

    @property
    def was_made(self):
        return self.status in ("made", "bounced")

    def __str__(self):
        return f"{'undo of ' * bool(self.undoes)}{self.effect} {self.line} in {self.run_id}"


@dataclass
class Bank:
    """It takes a repeated id as the same write for 24 hours, and as a new one after that."""

    diary: Diary = field(default_factory=Diary)
    ledger: list[Entry] = field(default_factory=list)
    books: set[str] = field(default_factory=set)  # the operations that `record` entered, and `reverse` has left
    send_faults: list[str | None] = field(default_factory=list)  # one for each of the next sends
    lookup_fault: str | None = None
    is_called: asyncio.Event = field(default_factory=asyncio.Event)
    is_answering: asyncio.Event | None = None  # while this is set up, calls wait for it

    async def send(self, ctx, effect, line, operation_id, undoes=None):
        wanted = Entry(operation_id, ctx.run_id, effect, line.model_dump(), ctx.now, undoes)
        is_first = all(fact.about.id != operation_id for fact in self.diary.of("sent"))
        self.diary.add("sent" if is_first else "sent again", ctx.run_id, wanted.line, about=wanted)
        fault = self.send_faults.pop(0) if self.send_faults else None
        self.is_called.set()
        await (self.is_answering.wait() if self.is_answering else asyncio.sleep(0))
        if fault == "down":
            raise ConnectionError("The bank is down.")
        self.diary.add("arrived", ctx.run_id, about=wanted)
        if (entry := self.find(operation_id)) is None or ctx.now - entry.at > BANK_REMEMBERS:
            wanted.status = {"declined": "refused", "pending": "pending"}.get(fault, "made")
            self.ledger.append(entry := wanted)
        if fault == "reply lost":
            raise ConnectionError("The bank did not answer.")
        return self._receipt(entry)

    def look_up(self, operation_id):
        if self.lookup_fault == "down":
            raise ConnectionError("The bank is down.")
        entry = self.find(operation_id)
        return None if entry is None or self.lookup_fault == "blind" else self._receipt(entry)

    def find(self, operation_id):
        return next((each for each in reversed(self.ledger) if each.id == operation_id), None)

    def is_undone(self, operation_id):
        return any(each.undoes == operation_id and each.was_made for each in self.ledger)

    def settle_pending(self, status):
        for entry in (each for each in self.ledger if each.status == "pending"):
            entry.status = status

    def _receipt(self, entry):
        if entry.status in ("refused", "bounced"):
            raise Declined("The bank said no.")
        return Receipt(f"bank-{entry.id}", pending=entry.status == "pending")
