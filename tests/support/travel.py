"""A travel agency and a payables office, which make several writes on one consent, and the provider that they use."""

from collections import Counter
from datetime import timedelta
from typing import Literal

from pydantic import BaseModel

from phasegate import Caller, Context, Declined, Receipt, Status, Workflow

DAY = timedelta(days=1)
ana, ops = Caller("ana"), Caller.operator("ops")
ben, cy, dee = (Caller(name, {"ap"}) for name in ("ben", "cy", "dee"))


class Desk:
    """A provider. It has no idempotency of its own, so `made` shows every write that reached it."""

    def __init__(self):
        self.made, self.receipts, self.books, self.failed = [], {}, {}, set()
        self.refuses, self.loses, self.drops, self.pends = set(), set(), set(), set()
        self.is_blind, self.on_send = False, None

    async def send(self, what, operation_id):
        if self.on_send:
            await self.on_send(what)
        if what in self.refuses:
            raise Declined(f"No {what}.")
        if what in self.drops:
            raise ConnectionError("The request was lost.")
        self.made.append(what)
        self.receipts[operation_id] = (what, f"ref-{len(self.made)}")
        if what in self.loses:
            raise ConnectionError("The reply was lost.")
        return Receipt(self.receipts[operation_id][1], pending=what in self.pends)

    def find(self, operation_id):
        if self.is_blind or operation_id not in self.receipts:
            return None
        what, reference = self.receipts[operation_id]
        if what in self.failed:
            raise Declined(f"The {what} bounced.")
        return Receipt(reference, pending=what in self.pends)

    @property
    def doubled(self):
        return [what for what, times in Counter(self.made).items() if times > 1]


async def look(ctx, payload, operation_id):
    return ctx.deps.find(operation_id)


async def book(ctx, payload, operation):
    ctx.deps.books[operation.id] = operation.phase


async def unbook(ctx, payload, operation):
    ctx.deps.books.pop(operation.id, None)


class Trip(BaseModel):
    city: str = "Oslo"
    cents: int = 500


class Booking(BaseModel):
    trip: Trip = Trip()
    visits: int = 0


def travel(
    *,
    undos=("flight", "hotel", "charge"),
    between=None,
    full="dropped",
    version=1,
    waits_at_last=False,
    needed=None,
    reopen=None,
    **charging,
):
    """`between` is a function of the context that runs after the flight, and returns the next phase.

    With `needed`, a function of the context, an approval follows the caller's yes.
    """
    flow = Workflow(
        "travel", Context[Booking, Desk], version=version, index=lambda ctx: {"cents": ctx.state.trip.cents}
    )
    covers = ["flight", "hotel", "charge"]
    yes = "approve" if needed else "flight"
    flow.confirm("confirm", of="trip", ask="Shall I book it?", yes=yes, no="dropped", other="dropped", covers=covers)
    guards = ["confirm", "approve"] if needed else ["confirm"]
    if needed:
        flow.approval(
            "approve", of="trip", role="ap", needed=needed, approved="flight", rejected="dropped", covers=covers
        )

    def effect(name, then, declined, **options):
        options = {"lookup": look, "record": book, "reverse": unbook} | options

        @flow.effect(name=name, of="trip", guards=guards, then=then, declined=declined, **options)
        async def write(ctx, trip, operation_id):
            return await ctx.deps.send(f"{name} {trip.cents}", operation_id)

        if name in undos:

            @flow.undo(name, lookup=look)
            async def undo(ctx, trip, done, operation_id):
                return await ctx.deps.send(f"undo {name} {trip.cents}", operation_id)

    effect("flight", "between" if between else "hotel", "dropped")
    if between:

        @flow.code(name="between")
        async def step(ctx) -> Literal["hotel", "confirm", "visa"]:
            ctx.state.visits += 1
            return between(ctx)

        flow.wait("visa", signal=dict, then="hotel")
    effect("hotel", "charge", full)
    effect("charge", "travelling" if waits_at_last else "booked", "dropped", **charging)
    if waits_at_last:
        flow.wait("travelling", timeout=DAY, then="booked")
    flow.end("booked", Status.COMPLETED, reply="Booked.", reopen=reopen)
    flow.end("dropped", Status.REFUSED, reply="Not booked.", undo=True, reopen=reopen)
    return flow


class Line(BaseModel):
    payee: str
    cents: int = 10


class Invoices(BaseModel):
    lines: list[Line] = []
    fixed: list[Line] | None = None


def lines(*payees):
    return {"lines": [{"payee": payee} for payee in payees]}


def payables(*, approval=None, has_undo=False, limits=None, name="payables", **paying):
    """It pays each line. With `approval`, the options of an approval, people must release the batch first."""
    flow = Workflow(name, Context[Invoices, Desk], **({"limits": limits} if limits else {}))
    if approval is not None:
        options = {"role": "ap", "expires": DAY, "expired": "no"} | approval
        flow.approval("approve", of="lines", approved="pay", rejected=options.pop("rejected", "no"), **options)
    start = "pay" if approval is None else "approve"
    paying = {"lookup": look, "record": book, "reverse": unbook, "concurrency": 4, "declined": "no"} | paying

    @flow.effect(of="lines", each=lambda lines: lines, guards=[start] * (start != "pay"), then="done", **paying)
    async def pay(ctx, line: Line, operation_id):
        return await ctx.deps.send(line.payee, operation_id)

    if has_undo:

        @flow.undo("pay", lookup=look)
        async def recall(ctx, line, done, operation_id):
            return await ctx.deps.send(f"undo {line.payee}", operation_id)

    if "correct" in (paying["declined"], (approval or {}).get("rejected")):
        flow.wait("correct", signal=list[Line], into="lines", then=start)
    if paying.get("capped"):
        flow.end("capped", Status.HANDED_OFF, reply="A person will look.")
    flow.end("done", Status.COMPLETED)
    if approval is not None or paying["declined"] == "no":
        flow.end("no", Status.REFUSED, undo=has_undo)
    return flow


class Payout(BaseModel):
    cents: int = 30
    payee: str = "ana"


def payouts(name="payouts", **options):
    """One unguarded write."""
    flow = Workflow(name, Context[Payout, Desk], output=lambda ctx: ctx.state.payee, **options.pop("flow", {}))
    options = {"lookup": look, "record": book, "reverse": unbook, "describe": lambda cents: f"paying {cents}"} | options

    @flow.effect(of="cents", guards=[], then="done", declined="no", **options)
    async def pay(ctx, cents, operation_id):
        return await ctx.deps.send(ctx.state.payee, operation_id)

    flow.end("done", Status.COMPLETED)
    flow.end("no", Status.REFUSED)
    if options.get("capped"):
        flow.end("capped", Status.HANDED_OFF)
    return flow


def statuses(run):
    return [(each.phase, each.status) for each in run.operations]


async def booked(engine, flow="travel", answer="yes"):
    run = await engine.start(flow, caller=ana)
    return await engine.send(run.id, answer, caller=ana)
