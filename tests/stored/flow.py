"""The workflow behind the dumps in this folder. Its phases, edges and state must never change."""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import Literal

from pydantic import BaseModel

from phasegate import Call, Caller, Context, Limits, Receipt, Results, Status, Workflow, tool

CLERK = Caller("clerk", roles={"staff"}, tenant="acme")
MANAGER = Caller("manager", roles={"manager"}, tenant="acme")
OPERATOR = Caller.operator("operator", tenant="acme")


class Expense(BaseModel):
    amount: int | None = None
    receipt: str | None = None


@dataclass
class World:
    trouble: str | None = None
    paid: list = field(default_factory=list)


flow = Workflow("expenses", Context[Expense, World], limits=Limits(steps=8))


@tool
def claim(amount: int) -> int:
    """Claim an expense."""
    return amount


def by_rule(ctx):
    return Call("claim", amount=int(ctx.message)) if ctx.message.isdecimal() else "How much?"


@flow.model(prompt="Take the claim.", tools=[claim], fallback=by_rule, label="Reading")
def read(ctx, results: Results) -> Literal["check"] | None:
    [ctx.state.amount] = results.of(claim)
    return "check"


@flow.code(passes="confirm")
def check(ctx) -> Literal["check", "papers", "confirm", "blocked"]:
    if ctx.deps.trouble == "down":
        raise ConnectionError
    if ctx.deps.trouble == "slow":
        return "check"
    if ctx.state.amount > 1_000:
        return "blocked"
    return "papers" if ctx.state.amount > 500 and not ctx.state.receipt else "confirm"


flow.wait("papers", signal=str, into="receipt", timeout=timedelta(days=14), then="check", expired="handed_off")
flow.confirm("confirm", of="amount", ask="Claim it?", yes="approve", no="refused", other="read")
flow.approval(
    "approve",
    of="amount",
    role="manager",
    needed=lambda ctx: ctx.state.amount > 100,
    expires=timedelta(days=2),
    approved="pay",
    rejected="refused",
    expired="handed_off",
)


@flow.effect(of="amount", guards=["check", "confirm", "approve"], key=str, then="done", declined="blocked")
def pay(ctx, amount: int, operation_id: str) -> Receipt:
    ctx.deps.paid.append(amount)
    if ctx.deps.trouble == "lost":
        raise ConnectionError
    return Receipt(f"paid-{amount}")


flow.end("done", Status.COMPLETED, reply="Paid.", reopen="read")
flow.end("refused", Status.REFUSED, reply="Not claimed.", reopen="read")
flow.end("blocked", Status.BLOCKED, reply="Too much.", reopen="read")
flow.end("handed_off", Status.HANDED_OFF, reply="Someone will call.", reopen="read")
