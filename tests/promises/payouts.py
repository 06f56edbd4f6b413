"""An insurer's workflow with every kind of phase, and a model that also calls the tools that it may not use.

intake -> check -> (assessment) -> confirm -> approve -> countersign -> prepare -> pay -> paid -> aftercare
"""

from datetime import timedelta
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from phasegate import Call, Context, Limits, Receipt, Results, Status, Workflow, tool
from phasegate.testing import ScriptedModel
from tests.promises.world import World

COVER = 1_000  # the most that one policy pays, over all runs
NEEDED_ABOVE = {"approve": 100, "countersign": 500}
ROLES = {"approve": "adjuster", "countersign": "director"}
EXPIRES = timedelta(days=2)
TOOLS = {"intake": ["propose_payout"], "aftercare": ["open_claim"]}  # what the model may call in each phase
CLOSED_ENDS = ("blocked", "handed_off")


class Transfer(BaseModel):
    kind: Literal["transfer"] = "transfer"
    policy: str
    amount: int


class Voucher(BaseModel):
    kind: Literal["voucher"] = "voucher"
    policy: str
    amount: int


class Claim(BaseModel):
    payout: Annotated[Transfer | Voucher, Field(discriminator="kind")] | None = None
    report: str | None = None


Ctx = Context[Claim, World]
KINDS = {"transfer": Transfer, "voucher": Voucher}


def plain(payout):
    """The payout as the diary keeps it. The kind comes from the class, so a change of class shows."""
    return {"kind": type(payout).__name__.lower(), "policy": payout.policy, "amount": payout.amount}


def in_words(payout):
    return "{kind} {policy} {amount}".format(**payout)


def from_words(text):
    kind, policy, amount = text.split()[-3:]
    return {"kind": kind, "policy": policy, "amount": int(amount)}


def as_the_other_kind(payout):
    return (Voucher if isinstance(payout, Transfer) else Transfer)(policy=payout.policy, amount=payout.amount)


@tool
async def propose_payout(ctx: Ctx, phase: str, claim: str) -> str:
    """Propose a payout."""
    ctx.deps.diary.add("tool ran", ctx.run_id, about=(phase, "propose_payout"))
    return claim


@tool
async def open_claim(ctx: Ctx, phase: str, claim: str) -> str:
    """Begin another claim."""
    ctx.deps.diary.add("tool ran", ctx.run_id, about=(phase, "open_claim"))
    return claim


@tool(when=lambda ctx: "staff desk" in ctx.caller.roles)
async def waive_excess(ctx: Ctx, phase: str, claim: str) -> str:
    """Waive the excess. No caller here has the role for it."""
    ctx.deps.diary.add("tool ran", ctx.run_id, about=(phase, "waive_excess"))
    return claim


def nosy_model(world):
    """Given a claim, it calls every tool of the workflow, and tells each which phase's prompt it was given."""

    def answer(request):
        phase = "intake" if "Take the claim." in request.messages[0].text else "aftercare"
        world.diary.add("tools shown", "", about=(phase, request.tools))
        said = next(message.text for message in reversed(request.messages) if message.type == "human")
        if not said.startswith("claim "):
            return "What would you like to claim?"
        return [Call(each, phase=phase, claim=said) for each in (open_claim, waive_excess, propose_payout)]

    return ScriptedModel(*[answer] * 1_000)


# A run waits in real time for a key or before a resend, but never past its turn's limit. A low limit keeps that short.
flow = Workflow("payouts", Ctx, limits=Limits(seconds=0.6))


@flow.model(prompt="Take the claim.", tools=[propose_payout, waive_excess])
async def intake(ctx: Ctx, results: Results) -> Literal["check"]:
    asked = from_words(results.of(propose_payout)[-1])
    ctx.state.payout = KINDS[asked["kind"]](**asked)
    ctx.deps.diary.add("proposed", ctx.run_id, asked)
    return "check"


@flow.code(passes="confirm")
async def check(ctx: Ctx) -> Literal["confirm", "assessment", "blocked"]:
    if ctx.state.payout.amount > COVER:
        return "blocked"
    if ctx.state.payout.amount > NEEDED_ABOVE["countersign"] and ctx.state.report is None:
        return "assessment"
    ctx.deps.diary.add("checked", ctx.run_id, plain(ctx.state.payout))
    return "confirm"


flow.wait("assessment", signal=str, into="report", timeout=timedelta(days=7), then="check", expired="handed_off")
flow.confirm(
    "confirm",
    of="payout",
    ask=lambda ctx: f"Please confirm: {in_words(plain(ctx.state.payout))}",
    yes="approve",
    no="refused",
    other="intake",
)
for name, then, apart in (("approve", "countersign", []), ("countersign", "prepare", ["approve"])):
    flow.approval(
        name,
        of="payout",
        role=ROLES[name],
        needed=lambda ctx, name=name: ctx.state.payout.amount > NEEDED_ABOVE[name],
        distinct_from=apart,
        expires=EXPIRES,
        approved=then,
        rejected="refused",
        expired="handed_off",
        amended="check",
        on_message="triage",
    )


@flow.code
async def triage(ctx: Ctx) -> Literal["approve", "check", "intake", "refused"]:
    if ctx.message == "swap":  # a mistake that the proof cannot see: the new payout skips the check and the question
        ctx.state.payout = as_the_other_kind(ctx.state.payout)
        ctx.deps.diary.add("meddled", ctx.run_id)
    if ctx.message.startswith("claim "):
        return "intake"
    return {"no": "refused", "check again": "check"}.get(ctx.message, "approve")


@flow.code
async def prepare(ctx: Ctx) -> Literal["pay"]:
    if ctx.deps.has_bug:
        ctx.state.payout, ctx.deps.has_bug = as_the_other_kind(ctx.state.payout), False
        ctx.deps.diary.add("meddled", ctx.run_id)
    return "pay"


async def policy_of(payout):
    return payout.policy


async def within_cover(ctx, payout):
    spent = sum(each["amount"] for each in ctx.deps.books.values() if each["policy"] == payout.policy)
    return "The cover is used up." if spent + payout.amount > COVER else None


async def enter_in_books(ctx, payout, operation):
    if ctx.deps.books_are_down:
        raise ConnectionError("The books are down.")
    ctx.deps.books[operation.id] = plain(payout)


async def ask_the_bank(ctx, payout, operation_id):
    return await ctx.deps.bank.look_up(ctx, operation_id)


@flow.effect(
    of="payout",
    guards=["check", "confirm", "approve", "countersign"],
    key=policy_of,
    describe=lambda payout: in_words(plain(payout)),
    check=within_cover,
    lookup=ask_the_bank,
    record=enter_in_books,
    idempotent_for=timedelta(hours=23),
    timeout=600,
    then="paid",
    declined="blocked",
    on_message="triage",
)
async def pay(ctx: Ctx, payout: Transfer | Voucher, operation_id: str) -> Receipt:
    return await ctx.deps.bank.send(ctx, plain(payout), operation_id)


@flow.model(prompt="Look after the customer.", tools=[open_claim])
async def aftercare(ctx: Ctx, results: Results) -> Literal["intake"]:
    return "intake"


flow.end("paid", Status.COMPLETED, reply="Paid.", reopen="aftercare")
flow.end("refused", Status.REFUSED, reply="Not paid.", reopen="intake")
flow.end("blocked", Status.BLOCKED, reply="This cannot be paid.")
flow.end("handed_off", Status.HANDED_OFF, reply="Someone will call you.")
