"""Small workflows that the engine's tests share."""

import asyncio
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Literal

from pydantic import BaseModel

from phasegate import Caller, Context, Declined, Limits, Receipt, Results, Status, Workflow, tool

ANA = Caller("ana")
BOSS = Caller("boss", roles={"supervisor"})
OPS = Caller.operator("ops")


class Notes(BaseModel):
    found: list[str] = []
    answer: str | None = None


@tool
def search(ctx: Context[Notes, list], query: str) -> list[str]:
    """Search the library."""
    ctx.deps.append(query)
    return [] if "nothing" in query else [f"A book on {query}"]


@tool
def finish(answer: str) -> str:
    """Give the answer."""
    return answer


@tool
def publish(ctx: Context[Notes, list]) -> str:
    """Publish the answer."""
    ctx.deps.append("PUBLISHED")
    return "published"


def library(*, limits=None, tools=(), second_phase=False, **options):
    """research -> [review] -> done. Its deps are a list, to which each search is added."""
    flow = Workflow("library", Context[Notes, list], limits=limits or Limits(), output=lambda ctx: ctx.state.found)

    def read(ctx, results):
        ctx.state.found += [book for books in results.of(search) for book in books]
        ctx.state.answer = next(iter(results.of(finish)), None)
        return ctx.state.answer

    declare = flow.model(
        prompt="Research it.", tools=[search, finish, *tools], name="research", label="Reading", **options
    )
    if second_phase:

        @declare
        def research_first(ctx, results: Results) -> Literal["review"] | None:
            return "review" if read(ctx, results) else None

        @flow.model(prompt="Review it.", tools=[publish], talks=False, label="Reviewing")
        def review(ctx, results: Results) -> Literal["done"] | None:
            return "done"
    else:

        @declare
        def research(ctx, results: Results) -> Literal["done"] | None:
            return "done" if read(ctx, results) else None

    flow.end("done", Status.COMPLETED, reply=lambda ctx: ctx.state.answer, reopen="research")
    return flow


def echo(work=None, **options):
    """Notes each message and asks for another, until "bye"."""
    flow = Workflow("echo", Context[Notes, object], **options)

    @flow.code
    async def note(ctx) -> Literal["ask", "done"]:
        ctx.state.found.append(ctx.message)
        if work:
            await work(ctx)
        return "done" if ctx.message == "bye" else "ask"

    flow.wait("ask", reply=lambda ctx: f"Noted {len(ctx.state.found)}.", then="note")
    flow.end("done", Status.COMPLETED, reply="Bye.")
    return flow


class Hold:
    """Work that stays in its first step until it is let go."""

    def __init__(self):
        self.entered, self.let_go = asyncio.Event(), asyncio.Event()

    async def __call__(self, ctx):
        self.entered.set()
        await self.let_go.wait()

    async def start(self, engine, text="one"):
        task = asyncio.create_task(engine.start("echo", text, caller=ANA, id="r"))
        await self.entered.wait()
        return task


class Payout(BaseModel):
    account: str = "acc-1"
    amount: int


class Claim(BaseModel):
    payout: Payout | None = None


@dataclass
class Bank:
    """A provider, and the host's own books. `faults` are played in order, one for each call to `pay`."""

    idempotent: bool = True
    faults: list = field(default_factory=list)
    paid: list = field(default_factory=list)
    books: dict = field(default_factory=dict)
    calls: int = 0
    pending: set = field(default_factory=set)
    failed: set = field(default_factory=set)
    visible: bool = True
    total: int = 1_000

    async def pay(self, payout, operation_id):
        self.calls += 1
        fault = self.faults.pop(0) if self.faults else None
        if callable(fault):
            fault = await fault()
        if fault == "declined":
            raise Declined("The account is closed.")
        if fault == "down":
            raise ConnectionError("no route")
        if not (self.idempotent and operation_id in dict(self.paid)):
            self.paid.append((operation_id, payout.amount))
        if fault == "lost":
            raise ConnectionError("reset")
        if fault == "pending":
            self.pending.add(operation_id)
        return Receipt(f"ref-{operation_id}", pending=operation_id in self.pending)

    async def find(self, operation_id):
        if operation_id in self.failed:
            raise Declined("It bounced.")
        if self.visible and operation_id in dict(self.paid):
            return Receipt(f"ref-{operation_id}", pending=operation_id in self.pending)
        return None

    async def book(self, payout, operation_id):
        self.books[operation_id] = payout.amount

    @property
    def booked(self):
        return sum(self.books.values())

    @property
    def amounts(self):
        return [amount for _, amount in self.paid]


def payouts(*, version=1, confirm=None, approval=None, on_reread=None, **effect):
    """read -> check -> confirm -> approve -> pay. A number asks for that much; over 200 needs approval."""
    flow = Workflow("payouts", Context[Claim, Bank], version=version)

    @flow.code
    async def read(ctx) -> Literal["check", "ask"]:
        if not ctx.message.isdecimal():
            return "ask"
        ctx.state.payout = Payout(amount=int(ctx.message))
        return "check"

    flow.wait("ask", reply="How much?", then="read")

    async def objection(ctx, payout: Payout):
        return "That is more than is left." if ctx.deps.booked + payout.amount > ctx.deps.total else None

    @flow.code(passes="confirm")
    async def check(ctx) -> Literal["confirm", "blocked"]:
        return "blocked" if await objection(ctx, ctx.state.payout) else "confirm"

    async def question(ctx):
        return f"Pay {ctx.state.payout.amount}?"

    async def over_cap(ctx):
        return ctx.deps.booked + ctx.state.payout.amount > 200

    flow.confirm("confirm", of="payout", ask=question, yes="approve", no="ask", **{"other": "read"} | (confirm or {}))
    routes = {
        "approved": "pay",
        "rejected": "refused",
        "expired": "handed_off",
        "amended": "check",
        "on_message": "reread",
    }
    terms = {"role": "supervisor", "needed": over_cap, "expires": timedelta(days=2)}
    flow.approval("approve", of="payout", **routes | terms | (approval or {}))

    @flow.code
    async def reread(ctx) -> Literal["approve", "confirm", "ask"]:
        if on_reread:
            on_reread(ctx)
        return {"any news?": "approve", "never mind": "ask"}.get(ctx.message, "confirm")

    async def lookup(ctx, payout: Payout, operation_id):
        return await ctx.deps.find(operation_id)

    async def record(ctx, payout: Payout, operation):
        await ctx.deps.book(payout, operation.id)

    options = {
        "key": lambda payout: payout.account,
        "describe": lambda payout: f"a payout of {payout.amount}",
        "check": objection,
        "lookup": lookup,
        "record": record,
        "idempotent_for": timedelta(hours=23),
        "on_message": "reread",
    }

    @flow.effect(
        of="payout", guards=["check", "confirm", "approve"], then="done", declined="blocked", **options | effect
    )
    async def pay(ctx, payout: Payout, operation_id: str) -> Receipt:
        return await ctx.deps.pay(payout, operation_id)

    flow.end("done", Status.COMPLETED, reply="Paid.", reopen="read")
    flow.end("blocked", Status.BLOCKED, reply="That cannot be paid.", reopen="read")
    flow.end("refused", Status.REFUSED, reply="It was rejected.", reopen="read")
    flow.end("handed_off", Status.HANDED_OFF, reply="Nobody decided in time.")
    return flow


def advance(engine, **time):
    """Move the engine's clock on."""
    engine._db.hooks.clock_ahead += timedelta(**time)


async def journal(engine, run, *kinds):
    events = [event async for event in engine.events(run.id, caller=Caller.operator("ops", tenant=run.tenant))]
    return [event for event in events if not kinds or event.kind in kinds]


async def path(engine, run):
    return [event.data["to"] for event in await journal(engine, run, "moved")]
