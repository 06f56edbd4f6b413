"""Everything outside the engine: the people, the bank, the insurer's books, and a diary of what each of them did."""

import asyncio
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from phasegate import Caller, Declined, Receipt

TENANT = "north"
ANA = Caller("ana", tenant=TENANT)
BEN = Caller("ben", roles={"adjuster", "director"}, tenant=TENANT)  # a member of staff who also makes claims
ADA = Caller("ada", roles={"adjuster", "director"}, tenant=TENANT)
ABE = Caller("abe", roles={"adjuster"}, tenant=TENANT)
DAN = Caller("dan", roles={"director"}, tenant=TENANT)
OPERATOR = Caller.operator("olga", tenant=TENANT)
STRANGERS = [
    Caller("eve", roles={"cleaner"}, tenant=TENANT),
    Caller("ana", tenant="south"),
    Caller.operator("ada", roles={"adjuster", "director"}, tenant="south"),
]

BANK_REMEMBERS = timedelta(hours=24)
SEND_FAULTS = ["reply lost", "down", "pending", "lands late", "declined"]
LOOKUP_FAULTS = ["blind", "down"]


@dataclass(eq=False)
class Fact:
    """One line of the diary. A `payout` is the JSON form of a Transfer or a Voucher."""

    kind: str
    run_id: str
    payout: dict | None = None
    by: Caller | None = None
    about: Any = None

    def __str__(self):
        about = getattr(self.about, "id", self.about)
        parts = (self.run_id, self.kind, self.payout, self.by and f"by {self.by.id}", about)
        return " ".join(str(part) for part in parts if part)


class Diary(list):
    """What happened, in order. The engine never writes to it."""

    def add(self, *fact, **more):
        self.append(Fact(*fact, **more))
        return self[-1]

    def of(self, *kinds, run_id=None):
        return [fact for fact in self if fact.kind in kinds and run_id in (None, fact.run_id)]

    def before(self, last, *, since=()):
        """The facts of the same run that came before `last`, back to the latest one of a kind in `since`."""
        found = []
        for fact in self[: self.index(last)]:
            if fact.run_id == last.run_id:
                found = [] if fact.kind in since else [*found, fact]
        return found


@dataclass
class Payment:
    operation_id: str
    run_id: str
    payout: dict
    at: datetime
    status: str  # paid, pending, declined, or held on its way to the bank


@dataclass
class Bank:
    """A provider that takes a repeated id as the same payment for 24 hours, and as a new payment after that."""

    diary: Diary
    ledger: list[Payment] = field(default_factory=list)
    send_faults: list[str] = field(default_factory=list)  # one for each of the next sends
    lookup_fault: str | None = None

    async def send(self, ctx, payout, operation_id):
        is_first = all(fact.about != operation_id for fact in self.diary.of("sent"))
        self.diary.add("sent" if is_first else "sent again", ctx.run_id, payout, about=operation_id)
        fault = self.send_faults.pop(0) if self.send_faults else None
        if fault:
            self.diary.add("fault", ctx.run_id, about=fault)
        await asyncio.sleep(0.005)  # so that other runs get a turn while this one is at the bank
        if fault == "down":
            raise ConnectionError("The bank is down.")
        payment = self.find(operation_id)
        if payment is None or ctx.now - payment.at > BANK_REMEMBERS:
            status = {"pending": "pending", "declined": "declined", "lands late": "held"}.get(fault, "paid")
            self.ledger.append(payment := Payment(operation_id, ctx.run_id, payout, ctx.now, status))
        if fault == "declined":  # which says nothing about an earlier attempt
            raise Declined("The bank said no.")
        if fault == "reply lost" or payment.status == "held":
            raise ConnectionError("The bank did not answer.")
        return self._receipt(payment)

    async def look_up(self, ctx, operation_id):
        self.diary.add("looked up", ctx.run_id, about=operation_id)
        if self.lookup_fault == "down":
            raise ConnectionError("The bank is down.")
        payment = self.find(operation_id)
        if payment is None or payment.status == "held" or self.lookup_fault == "blind":
            return None
        return self._receipt(payment)

    def find(self, operation_id):
        return next((each for each in reversed(self.ledger) if each.operation_id == operation_id), None)

    def move(self, status, to):
        for payment in self.ledger:
            if payment.status == status:
                payment.status = to

    def _receipt(self, payment):
        if payment.status == "declined":
            raise Declined("The bank said no.")
        return Receipt(f"bank-{payment.operation_id}", pending=payment.status == "pending")


class World:
    """The workflow's `deps`."""

    def __init__(self):
        self.diary = Diary()
        self.bank = Bank(self.diary)
        self.books = {}  # the payout that `record` entered for each operation id
        self.books_are_down = False
        self.has_bug = False  # whether the next payout is changed by code after its guards
