"""A caterer's workflows, which share one cap.

party: confirm -> hall -> details -> review -> band -> deposit     one yes covers three writes, each with an undo
wages: approve -> pay -> (correct -> approve)                      two people release a batch, which has an undo
tips:  confirm -> tip -> (again -> confirm)                        a child for each tip
"""

from datetime import timedelta
from typing import Literal

from pydantic import BaseModel

from phasegate import Cap, Context, Status, Workflow
from tests.promises.many_writes.bank import Bank

LIMIT, WINDOW = 200, timedelta(days=1)
COVERED, CAPPED = ["hall", "band", "deposit"], ["deposit", "pay", "tip"]
ROLE = "adjuster"


class Line(BaseModel):
    payee: str
    cents: int


class Order(BaseModel):
    line: Line | None = None
    lines: list[Line] = []
    news: str | None = None


Ctx = Context[Order, Bank]
daily = Cap("daily", LIMIT, amount=lambda line: line.cents, window=WINDOW)


async def look_up(ctx, line, operation_id):
    return ctx.deps.look_up(operation_id)


async def book(ctx, line, operation):
    ctx.deps.books.add(operation.id)


async def unbook(ctx, line, operation):
    ctx.deps.books.discard(operation.id)


async def payee_of(line):
    return line.payee


def effect(flow, name, *, has_undo=True, **options):
    shared = {"lookup": look_up, "record": book, "reverse": unbook, "idempotent_for": timedelta(hours=23)}

    @flow.effect(name=name, caps=[daily] * (name in CAPPED), **shared, **options)
    async def write(ctx, line: Line, operation_id):
        return await ctx.deps.send(ctx, name, line, operation_id)

    async def undo(ctx, line, done, operation_id):
        return await ctx.deps.send(ctx, name, line, operation_id, undoes=done.id)

    if has_undo:
        flow.undo(name, **shared)(undo)


party = Workflow("party", Ctx)
party.confirm("confirm", of="line", ask="Shall I book it?", covers=COVERED, yes="hall", no="off", other="off")
effect(party, "hall", of="line", guards=["confirm"], then="details", declined="off")
party.wait("details", signal=str, into="news", then="review")


@party.code
async def review(ctx: Ctx) -> Literal["band", "confirm"]:
    # "meddle" is a mistake that the proof cannot see: the price goes up, and nobody is asked.
    ctx.state.line.cents += 5 * (ctx.state.news in ("dearer", "meddle"))
    return "confirm" if ctx.state.news in ("dearer", "ask again") else "band"


effect(party, "band", of="line", guards=["confirm"], then="deposit", declined="confirm")
effect(party, "deposit", of="line", guards=["confirm"], key=payee_of, then="done", declined="off", capped="off")
party.end("done", Status.COMPLETED)
party.end("off", Status.REFUSED, undo=True)

wages = Workflow("wages", Ctx)
quorum = {"role": ROLE, "approvals": 2, "rejections": 2, "expires": timedelta(days=2)}
wages.approval("approve", of="lines", **quorum, approved="pay", rejected="off", expired="off")
batch = {"each": lambda lines: lines, "concurrency": 2, "key": payee_of}
effect(wages, "pay", of="lines", guards=["approve"], **batch, then="done", declined="correct", capped="off")
wages.wait("correct", signal=list[Line], into="lines", then="approve")
wages.end("done", Status.COMPLETED)
wages.end("off", Status.REFUSED, undo=True)

one_tip = Workflow("one tip", Ctx, child_only=True)
effect(one_tip, "tip", of="line", guards=[], has_undo=False, then="thank", declined="off", capped="off")


@one_tip.code
async def thank(ctx: Ctx) -> Literal["done", "no address"]:
    return "no address" if ctx.state.line.payee == "zed" else "done"


one_tip.end("done", Status.COMPLETED)
one_tip.end("off", Status.REFUSED)
one_tip.end("no address", Status.HANDED_OFF)


async def one_for_each(ctx):
    return [Order(line=line) for line in ctx.state.lines]


tips = Workflow("tips", Ctx)
tips.confirm("confirm", of="lines", ask="Shall I pay them?", yes="tip", no="off", other="off")
tips.children("tip", run=one_tip, each=one_for_each, of="lines", guards=["confirm"], then="done", failed="again")
tips.wait("again", signal=str, then="confirm")
tips.end("done", Status.COMPLETED)
tips.end("off", Status.BLOCKED)

WORKFLOW_OF = dict.fromkeys(COVERED, "party") | {"pay": "wages", "tip": "tips"}
