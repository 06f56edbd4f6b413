"""The agency's workflows, which share one cap for each firm, and a worker for them.

trips:    confirm -> flight -> hotel -> charge    one yes covers three writes, each with an undo
payrolls: approve -> wage                         two people release a batch, whose items have keys and an undo
claims:   confirm -> refunds                      a child run for each line
"""

import asyncio
import os
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from pydantic import BaseModel

from benchmarks.faults.agency.bank import Teller
from benchmarks.faults.agency.plan import CAP_CENTS, CAPPED, TRIP, UNDO
from benchmarks.faults.plan import CALL_SECONDS, LEASE_SECONDS
from benchmarks.faults.worker import begin
from phasegate import Cap, Context, Engine, Status, Workflow
from phasegate.errors import DatabaseError
from phasegate.worker import Worker

ROLE = "finance"


class Line(BaseModel):
    ref: str
    payee: str
    cents: int


class Order(BaseModel):
    lines: list[Line]


Ctx = Context[Order, Teller]


async def cents_of(payload):
    return one(payload).cents


async def payee_of(line):
    return line.payee


async def look_up(ctx, payload, operation_id):
    return await ctx.deps.find(operation_id)


async def book(ctx, payload, operation):
    await ctx.deps.book(operation.id, stands=True)


async def unbook(ctx, payload, operation):
    await ctx.deps.book(operation.id, stands=False)


async def receipts(teller, since):
    return await teller.receipts()


def one(payload):
    """A batch's functions are given one line, and the others a list that has one."""
    return payload[0] if isinstance(payload, list) else payload


daily = Cap("daily", CAP_CENTS, amount=cents_of, per="caller")
SHARED = {"lookup": look_up, "record": book, "reverse": unbook, "idempotent_for": timedelta(hours=23)}


def effect(flow, name, *, has_undo=True, **options):
    capped = {"caps": [daily], "capped": "capped"} if name in CAPPED else {}

    @flow.effect(name=name, of="lines", timeout=CALL_SECONDS, **SHARED, **capped, **options)
    async def write(ctx, payload, operation_id):
        return await ctx.deps.send(operation_id, name, one(payload).model_dump())

    async def undo(ctx, payload, done, operation_id):
        return await ctx.deps.send(operation_id, UNDO + name, one(payload).model_dump())

    if has_undo:
        flow.undo(name, timeout=CALL_SECONDS, **SHARED)(undo)


trips = Workflow("trips", Ctx)
trips.confirm("confirm", of="lines", ask="Shall I book it?", covers=TRIP, yes="flight", no="off", other="off")
for name, then in zip(TRIP, (*TRIP[1:], "done"), strict=True):
    effect(trips, name, guards=["confirm"], then=then, declined="off")
trips.end("off", Status.REFUSED, undo=True)
trips.end("capped", Status.REFUSED, undo=True)

payrolls = Workflow("payrolls", Ctx)
payrolls.approval("approve", of="lines", role=ROLE, approvals=2, approved="wage", rejected="off")
batch = {"each": lambda lines: lines, "concurrency": 10, "key": payee_of, "ledger": receipts}
effect(payrolls, "wage", guards=["approve"], **batch, then="done", declined="short")
payrolls.end("off", Status.REFUSED)
payrolls.end("capped", Status.REFUSED)
payrolls.end("short", Status.HANDED_OFF)

refunds = Workflow("refunds", Ctx, child_only=True)
effect(refunds, "refund", guards=[], has_undo=False, then="done", declined="off")
refunds.end("off", Status.REFUSED)
refunds.end("capped", Status.REFUSED)


async def one_for_each(ctx):
    return [Order(lines=[line]) for line in ctx.state.lines]


claims = Workflow("claims", Ctx)
claims.confirm("confirm", of="lines", ask="Shall I refund these?", yes="refunds", no="off", other="off")
claims.children("refunds", run=refunds, each=one_for_each, of="lines", guards=["confirm"], then="done", failed="short")
claims.end("off", Status.REFUSED)
claims.end("short", Status.HANDED_OFF)

for flow in (trips, payrolls, refunds, claims):
    flow.end("done", Status.COMPLETED)


def engine_on(url: str, folder: Path, **options: object) -> Engine:
    return Engine(url, [trips, payrolls, claims], deps=Teller(folder / "bank"), lease_seconds=LEASE_SECONDS, **options)


def work(url: str, folder: Path) -> None:
    async def serve() -> None:
        async with Worker(engine_on(url, folder, pool_size=5)):
            (folder / f"ready-{os.getpid()}").touch()
            await asyncio.Event().wait()

    begin(folder)
    with suppress(DatabaseError):  # it started while Postgres was down, and will be replaced
        asyncio.run(serve())
