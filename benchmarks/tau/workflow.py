"""The retail agent: authenticate, assist, and then check, confirm and write each change in turn."""

from typing import Literal, TypeVar

from pydantic import BaseModel

from benchmarks.tau import guards
from benchmarks.tau.guards import Change, Proposal
from benchmarks.tau.shop import LOOKUPS, SIGN_INS, TRANSFER, Customer, Domain, Shop, is_write
from benchmarks.tau.tools import mirror
from phasegate import Call, Context, Declined, Limits, Receipt, Results, Status, ToolError, Workflow

T = TypeVar("T")

LIMITS = Limits(steps=60, seconds=600, context_tokens=64_000, tokens=3_000_000)
QUESTION = 'Shall I go ahead? Reply with only "yes" or "no".'

AUTHENTICATE = "First find the customer's account, from details that they give you. The other tools appear after that."
ASSIST = """\
Calling a tool that changes something only proposes the change. The system then shows the customer its details, asks \
for their yes, makes the change and tells them so. Do not ask for that confirmation yourself. If the customer agrees \
in more words than a plain yes, propose the change again."""


class State(BaseModel):
    customer: Customer | None = None
    proposals: list[Proposal] = []
    change: Change | None = None
    transfer: Proposal | None = None
    # A model sees only the calls of its present visit to a phase, so the prompt carries what came before.
    history: list[str] = []
    lookups: list[str] = []


Ctx = Context[State, Shop]


def workflow(domain: Domain) -> Workflow[State, Shop]:  # noqa: C901
    flow = Workflow("tau-retail", Ctx, limits=LIMITS)
    sign_ins = [mirror(spec, sign_in) for spec in domain.tools if spec.name in SIGN_INS]
    lookups = [mirror(spec, look_up) for spec in domain.tools if spec.name in LOOKUPS]
    writes = [mirror(spec, propose) for spec in domain.tools if is_write(spec.name)]
    [transfer] = [mirror(spec, propose) for spec in domain.tools if spec.name == TRANSFER]

    @flow.model(prompt=f"{domain.policy}\n\n{AUTHENTICATE}", tools=[*sign_ins, transfer], tries=5)
    async def authenticate(ctx: Ctx, results: Results) -> Literal["assist", "hand_off"] | None:
        for user_id in (found for each in sign_ins for found in results.of(each)):
            profile = await ctx.deps.run(Call("get_user_details", user_id=user_id))
            ctx.state.customer = Customer.model_validate_json(profile)
            ctx.state.history.append(f"The customer is authenticated: {profile}")
            return "assist"
        ctx.state.transfer = next(iter(results.of(transfer)), None)
        return "hand_off" if ctx.state.transfer else None

    def briefing(ctx: Ctx) -> str:
        return "\n\n".join([domain.policy, ASSIST, "So far, oldest first:", *ctx.state.history])

    @flow.model(prompt=briefing, tools=[*lookups, *writes, transfer], tries=5)
    def assist(ctx: Ctx, results: Results) -> Literal["check", "hand_off"] | None:
        state = ctx.state
        state.lookups += [f"{each.name} gave: {record}" for each in lookups for record in results.of(each)]
        state.proposals = [proposal for each in writes for proposal in results.of(each)]
        if state.proposals:
            state.history, state.lookups = state.history + state.lookups, []
            return "check"
        state.transfer = next(iter(results.of(transfer)), None)
        return "hand_off" if state.transfer else None

    @flow.code(passes="confirm")
    async def check(ctx: Ctx) -> Literal["confirm", "assist"]:
        state = ctx.state
        while state.proposals:
            proposal = state.proposals.pop(0)
            try:
                state.change = await guards.vet(proposal, given(state.customer), ctx.deps)
                return "confirm"
            except ToolError as objection:
                state.history.append(f"{proposal.call} was not allowed. {objection}")
        return "assist"

    flow.confirm("confirm", of="change", ask=question, yes="write", no="withdraw", other="withdraw")

    @flow.effect(of="change", guards=["check", "confirm"], after=["authenticate"], then="report", declined="report")
    async def write(ctx: Ctx, change: Change, operation_id: str) -> Receipt:
        return await send(ctx, change, operation_id)

    @flow.code
    def report(ctx: Ctx) -> Literal["check"]:
        change, operation = given(ctx.state.change), ctx.operations[-1]
        if operation.status == "done":
            ctx.say(f"Done: {change.title}.")
            ctx.state.history.append(f"{change.call} was made.")
        else:
            ctx.say(f"Not done: {change.title}. {operation.reason}")
            ctx.state.history.append(f"{change.call} was refused by the shop. {operation.reason}")
        return "check"

    @flow.code
    def withdraw(ctx: Ctx) -> Literal["assist"]:
        for proposal in (given(ctx.state.change), *ctx.state.proposals):
            ctx.state.history.append(f"{proposal.call} was not made, for want of a plain yes.")
        ctx.state.proposals = []
        return "assist"

    @flow.effect(of="transfer", guards=[], then="handed_off", declined="not_handed_off")
    async def hand_off(ctx: Ctx, request: Proposal, operation_id: str) -> Receipt:
        return await send(ctx, request, operation_id)

    flow.end(
        "handed_off", Status.HANDED_OFF, reply="I have transferred you to a human agent, who will be with you soon."
    )
    flow.end("not_handed_off", Status.BLOCKED, reply="I could not reach a human agent. Please contact us again later.")
    return flow


async def sign_in(ctx: Ctx, call: Call) -> str:
    guards.require_stated(call, ctx.conversation)
    return await ctx.deps.run(call)


async def look_up(ctx: Ctx, call: Call) -> str:
    customer = given(ctx.state.customer)
    guards.require_own_account(call, customer)
    record = await ctx.deps.run(call)
    if "order_id" in call.arguments:
        guards.own_order(record, customer)
    return record


async def propose(ctx: Ctx, call: Call) -> Proposal:
    return Proposal(tool=call.tool, arguments=call.arguments)


def question(ctx: Ctx) -> str:
    change = given(ctx.state.change)
    return f"I am about to {change.title}:\n{change.details}\n{QUESTION}"


async def send(ctx: Ctx, proposal: Proposal, operation_id: str) -> Receipt:
    """The shop takes no idempotency key, so the effects declare none and are never sent twice."""
    try:
        await ctx.deps.run(proposal.call)
    except ToolError as refusal:
        raise Declined(str(refusal)) from None
    return Receipt(operation_id)


def given(value: T | None) -> T:
    assert value is not None, "An earlier phase sets this."
    return value
