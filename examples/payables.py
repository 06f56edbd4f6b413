"""Accounts payable: each night, two of three approvers release the invoices that are due, and each is paid once.

`main` uses the test kit's Harness, so that the night comes at once. In production, give an Engine the same
`deps`, `schedules` and `notify`, and run `phasegate worker`.
"""

import asyncio
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal

from pydantic import BaseModel, PositiveInt

from phasegate import Caller, Cap, Context, Money, Operation, Receipt, Run, Schedule, Status, Workflow
from phasegate.testing import Harness


class Line(BaseModel):
    invoice: str
    cents: Annotated[PositiveInt, Money("USD", cents=True)]


class Batch(BaseModel):
    lines: list[Line] = []


@dataclass
class Office:
    """A stand-in for your own books, and for a bank that takes an idempotency key."""

    unpaid: dict[str, Line]
    transfers: dict[str, Line] = field(default_factory=dict)


Ctx, DAY = Context[Batch, Office], timedelta(days=1)
flow = Workflow("payables", Ctx)


@flow.code
def collect(ctx: Ctx) -> Literal["release", "nothing_due"]:
    ctx.state.lines = [*ctx.deps.unpaid.values()]
    return "release" if ctx.state.lines else "nothing_due"


flow.approval(
    "release",
    of="lines",
    role="payables",
    approvals=2,
    rejections=2,
    remind=timedelta(hours=8),
    expires=timedelta(hours=20),  # before the next night, which would otherwise be skipped
    approved="pay",
    rejected="not_released",
    expired="not_released",
)


def mark_paid(ctx: Ctx, line: Line, operation: Operation) -> None:
    ctx.deps.unpaid.pop(line.invoice, None)


@flow.effect(
    of="lines",
    guards=["release"],
    each=lambda lines: lines,
    concurrency=8,
    key=lambda line: line.invoice,
    check=lambda ctx, line: None if line.invoice in ctx.deps.unpaid else "It has been paid since.",
    record=mark_paid,
    idempotent_for=DAY,
    caps=[Cap("payables", 10_000_000, amount=lambda line: line.cents, window=DAY)],
    then="paid",
    declined="needs_a_look",
    capped="needs_a_look",
)
def pay(ctx: Ctx, line: Line, operation_id: str) -> Receipt:
    ctx.deps.transfers.setdefault(operation_id, line)
    return Receipt(f"transfer-{operation_id}")


flow.end("paid", Status.COMPLETED, reply=lambda ctx: f"Paid {len(ctx.state.lines)} invoices.")
flow.end("nothing_due", Status.COMPLETED, reply="No invoice is due.")
flow.end("not_released", Status.REFUSED, reply="The batch was not released.")
flow.end("needs_a_look", Status.HANDED_OFF, reply="Some invoices were not paid.")

nightly = Schedule("nightly", flow, cron="0 2 * * *", caller=Caller("payables-robot"))


def notify(run: Run) -> None:
    print("Notice:", *run.alerts or [f"a batch of {len(run.state['lines'])} invoices is {run.status}."])


async def main() -> None:
    office = Office({f"INV-{n}": Line(invoice=f"INV-{n}", cents=1_000 + n) for n in range(200)})
    async with Harness(flow, deps=office, schedules=[nightly], notify=notify) as engine:
        [run] = await engine.advance(hours=(2 - datetime.now(UTC).hour) % 24 or 24)  # to the hour after 02:00
        await engine.advance(hours=8)
        for name, approve in (("ben", True), ("cy", False), ("dee", True)):
            assert run.approval is not None
            run = await engine.decide(run.approval.id, approve=approve, caller=Caller(name, {"payables"}))
            print(f"{name} {'approves' if approve else 'rejects'}: {run.status}")
    print(run.reply, dict(Counter(each.status for each in run.operations)))
    print(f"The bank made {len(office.transfers)} transfers, and {len(office.unpaid)} invoices are unpaid.")


if __name__ == "__main__":
    asyncio.run(main())
