"""An office's expense claims and invoices. Their payloads hold money, and their deps are a `travel.Desk`."""

import re
from datetime import timedelta
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from phasegate import Call, Caller, Cap, Context, Money, OneOf, Price, Quoted, Results, Status, Workflow, tool
from phasegate.errors import SetupError
from phasegate.testing import ScriptedModel
from tests.support.travel import DAY, Desk, book, look, unbook

TRIPS = {"T-1": "Oslo sales fair", "T-2": "Lyon site visit"}


class People:
    """One tenant's people. Tests that share a database keep apart by having a tenant each."""

    def __init__(self, tenant=None):
        self.ana, self.kim = Caller("ana", tenant=tenant), Caller.operator("kim", tenant=tenant)
        self.ben, self.cy = (Caller(name, {"manager"}, tenant) for name in ("ben", "cy"))


class Expense(BaseModel):
    trip: str
    amount_cents: Annotated[int, Field(gt=0, le=500_000), Money("USD", cents=True)]


class Claim(BaseModel):
    expense: Expense | None = None


def trips(ctx):
    return TRIPS


@tool
def propose(trip: Annotated[str, OneOf(trips)], amount: Annotated[str, Quoted()]) -> Expense:
    """Propose to repay an expense."""
    return Expense(trip=trip, amount_cents=int(Decimal(amount.lstrip("$")) * 100))


@tool
def call_a_person() -> bool:
    """Pass the conversation to a person."""
    return True


def read(request):
    """Stands for a model. It proposes the amount in the last message, and otherwise calls for a person."""
    said = next(message.text for message in reversed(request.messages) if message.type == "human")
    amount = re.search(r"\$\d+(\.\d\d)?", said)
    return Call("propose", trip="T-1", amount=amount[0]) if amount else Call("call_a_person")


def model_options():
    return {"model": ScriptedModel(*[read] * 2_000), "prices": {"scripted": Price(30, 150)}}


def expenses():
    """read -> confirm -> approve (over $200) -> pay. Each caller may be paid $1,000 a day."""
    flow = Workflow(
        "expenses", Context[Claim, Desk], index=lambda ctx: {"trip": ctx.state.expense and ctx.state.expense.trip}
    )

    @flow.model(prompt="Take an expense claim.", tools=[propose, call_a_person], label="Reading")
    def listen(ctx, results: Results) -> Literal["confirm", "person"]:
        ctx.state.expense = next(iter(results.of(propose)), None)
        ctx.note("Keep your receipts.")
        ctx.note("The setting `expenses.rates` is missing.", internal=True)
        return "confirm" if ctx.state.expense else "person"

    def question(ctx):
        return f"Shall I claim ${ctx.state.expense.amount_cents / 100:.2f}?"

    flow.confirm("confirm", of="expense", ask=question, yes="approve", no="refused", other="listen", label="Confirming")
    flow.approval(
        "approve",
        of="expense",
        role="manager",
        needed=lambda ctx: ctx.state.expense.amount_cents > 20_000,
        expires=timedelta(days=3),
        approved="pay",
        rejected="refused",
        expired="person",
        amended="confirm",
        label="Approving",
    )

    @flow.effect(
        of="expense",
        guards=["confirm", "approve"],
        describe=lambda expense: f"repaying the costs of trip {expense.trip}",
        check=lambda ctx, expense: None if expense.trip in TRIPS else "There is no such trip.",
        lookup=look,
        record=book,
        reverse=unbook,
        caps=[Cap("daily", 100_000, amount=lambda expense: expense.amount_cents, per="caller")],
        timeout=5,
        then="done",
        declined="refused",
        capped="person",
        label="Paying",
    )
    async def pay(ctx, expense, operation_id):
        return await ctx.deps.send(expense.amount_cents, operation_id)

    flow.end("done", Status.COMPLETED, reply="It has been repaid.")
    flow.end("refused", Status.REFUSED, reply="It will not be repaid.")
    flow.end("person", Status.HANDED_OFF, reply="I am passing this to a person.")
    return flow


class Invoice(BaseModel):
    payee: str
    currency: str = "USD"
    cents: Annotated[int, Money(lambda ctx, invoice: invoice.currency, cents=True)]


class Invoices(BaseModel):
    lines: list[Invoice] = []


def invoices():
    """Two managers release a batch."""
    flow = Workflow("invoices", Context[Invoices, Desk])
    terms = {"role": "manager", "approvals": 2, "expires": 2 * DAY, "expired": "no"}
    flow.approval("release", of="lines", **terms, approved="pay", rejected="no", amended="release")

    @flow.effect(
        of="lines",
        guards=["release"],
        each=lambda lines: lines,
        describe=lambda line: f"paying {line.payee}",
        concurrency=50,
        then="done",
        declined="no",
    )
    async def pay(ctx, line: Invoice, operation_id):
        return await ctx.deps.send(line.payee, operation_id)

    flow.end("done", Status.COMPLETED, reply="Paid.")
    flow.end("no", Status.REFUSED, reply="Not paid.")
    return flow


class Papers(BaseModel):
    pages: int


class Permit(BaseModel):
    papers: Papers | None = None


def permits():
    """It offers choices, waits for a signal, and then fails for as long as the desk refuses "filing"."""
    flow = Workflow("permits", Context[Permit, Desk])

    @flow.code
    def offer(ctx) -> Literal["kind"]:
        ctx.say("Which permit is it?", choices=["Parking", "<b>Roof</b> access"])
        return "kind"

    flow.wait("kind", then="papers")
    flow.wait("papers", reply="Send your papers.", signal=Papers, into="papers", then="file")

    @flow.code
    def file(ctx) -> Literal["done"]:
        if "filing" in ctx.deps.refuses:
            raise SetupError("The archive's address is not set.")
        return "done"

    flow.end("done", Status.COMPLETED, reply="Filed.")
    return flow


async def claim(engine, caller, amount, **options):
    """A claim that its caller has confirmed."""
    run = await engine.start("expenses", f"My hotel in Oslo was ${amount}", caller=caller, **options)
    return await engine.send(run.id, "yes", caller=caller)
