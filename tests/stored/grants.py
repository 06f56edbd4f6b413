"""The workflow behind the databases in release-1/, and the steps that finish their runs. Neither may ever change.

It uses only what release 1 had, because make_release.py runs it under that release.
"""

import json
import os
import signal
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from phasegate import Caller, Context, Limits, Receipt, Status, Workflow
from tests.support.flows import advance

STUDENT = Caller("student", tenant="college")
BURSAR = Caller("bursar", roles={"bursar"}, tenant="college")
OPERATOR = Caller.operator("operator", tenant="college")


class Transfer(BaseModel):
    kind: Literal["transfer"] = "transfer"
    account: str
    amount: Decimal
    currency: str = "EUR"
    due: date = date(2027, 1, 1)
    purposes: frozenset[str] = frozenset()


class Cheque(BaseModel):
    kind: Literal["cheque"] = "cheque"
    account: str
    amount: Decimal


class Application(BaseModel):
    grant: Annotated[Transfer | Cheque, Field(discriminator="kind")]
    transcript: str | None = None


@dataclass
class Bank:
    """Its ledger is a file, which outlives a killed process. It pays every request, even one with an id it knows."""

    file: Path
    trouble: str | None = None

    @property
    def ledger(self):
        return [json.loads(line) for line in self.file.read_text().splitlines()]

    def enter(self, payment):
        with self.file.open("a") as file:
            file.write(json.dumps(payment) + "\n")

    def find(self, operation_id):
        if all(payment["id"] != operation_id for payment in self.ledger):
            return None
        return Receipt(f"bank-{operation_id}", pending=self.trouble == "pending")

    def die_if(self, trouble):
        if self.trouble == trouble:
            os.kill(os.getpid(), signal.SIGKILL)


flow = Workflow("grants", Context[Application, Bank], limits=Limits(steps=10))


@flow.code(passes="confirm")
def check(ctx) -> Literal["check", "transcript", "confirm"]:
    if ctx.deps.trouble == "loop":
        return "check"
    return "transcript" if ctx.state.transcript is None else "confirm"


flow.wait("transcript", signal=str, into="transcript", then="check")
flow.confirm("confirm", of="grant", ask="Apply for it?", yes="approve", no="refused", other="check")
flow.approval(
    "approve",
    of="grant",
    role="bursar",
    needed=lambda ctx: ctx.state.grant.amount > 100,
    expires=timedelta(days=7),
    approved="schedule",
    rejected="refused",
    expired="refused",
)


@flow.code
def schedule(ctx) -> Literal["cool_off", "pay"]:
    return "cool_off" if ctx.state.grant.amount > 1_000 else "pay"


flow.wait("cool_off", timeout=timedelta(hours=3), then="pay")


def look_up(ctx, grant, operation_id):
    if ctx.deps.trouble == "down":
        raise ConnectionError("The bank is down.")
    return ctx.deps.find(operation_id)


def record(ctx, grant, operation):
    if ctx.deps.trouble == "books":
        raise ConnectionError("The books are down.")


@flow.effect(
    of="grant",
    guards=["check", "confirm", "approve"],
    key=lambda grant: ("account", grant.account),
    lookup=look_up,
    record=record,
    idempotent_for=timedelta(hours=23),
    then="paid",
    declined="refused",
)
def pay(ctx, grant: Transfer | Cheque, operation_id: str) -> Receipt:
    bank = ctx.deps
    if bank.trouble == "down":
        raise ConnectionError("The bank is down.")
    bank.die_if("killed before")
    bank.enter({"id": operation_id, "run": ctx.run_id, "kind": type(grant).__name__, "amount": str(grant.amount)})
    bank.die_if("killed after")
    if bank.trouble == "reply lost":
        bank.trouble = "down"
        raise ConnectionError("The bank did not answer.")
    return bank.find(operation_id)


flow.end("paid", Status.COMPLETED, reply="Paid.")
flow.end("refused", Status.REFUSED, reply="Not paid.")


async def finish(engine):
    """Give each run the one thing that it waits for, and let time do the rest."""
    await engine.signal("signal", "transcript", "grades.pdf", caller=STUDENT)
    await engine.resume("limit_reached", caller=OPERATOR)
    for run_id in ("needs_input", "signal", "limit_reached"):
        await engine.send(run_id, "yes", caller=STUDENT)
    for approval in await engine.approvals(caller=BURSAR):
        await engine.decide(approval.id, approve=True, caller=BURSAR)
    for _ in range(2):
        advance(engine, hours=2)
        await engine.tick()
