"""Connects the guards and effects to the policy, the shop and the payment provider. Nothing here is cached."""

from phasegate import Declined, Operation, Receipt
from phasegate.graphs.refunds import policy
from phasegate.graphs.refunds.policy import AddressChange, PreferenceChange, Refund
from phasegate.graphs.refunds.records import Order
from phasegate.graphs.refunds.state import Change, Ctx, Proposal


async def order_of(ctx: Ctx, proposal: Proposal) -> Order | None:
    if isinstance(proposal, PreferenceChange) or proposal.order_id is None:
        return None
    return await ctx.deps.shop.order(ctx.caller, proposal.order_id)


async def objection(ctx: Ctx, proposal: Proposal) -> str | None:
    order = await order_of(ctx, proposal)
    if isinstance(proposal, Refund):
        return policy.refund_objection(proposal, order, ctx.now)
    account = await ctx.deps.shop.account(ctx.caller)
    if isinstance(proposal, AddressChange):
        return policy.address_objection(proposal, account, order)
    return policy.preference_objection(proposal, account)


async def over_cap(ctx: Ctx) -> bool:
    assert ctx.state.refund is not None
    order = await order_of(ctx, ctx.state.refund)
    return order is None or policy.supervisor_reason(ctx.state.refund, order) is not None


async def send_refund(ctx: Ctx, refund: Refund, operation_id: str) -> Receipt:
    if (order := await order_of(ctx, refund)) is None:
        raise Declined(f"Order {refund.order_id} is no longer on your account.")
    return await ctx.deps.payments.refund(order.payment_intent, refund.amount_cents, operation_id)


async def find_refund(ctx: Ctx, refund: Refund, operation_id: str) -> Receipt | None:
    order = await order_of(ctx, refund)
    return None if order is None else await ctx.deps.payments.find(order.payment_intent, operation_id)


async def book_refund(ctx: Ctx, refund: Refund, operation: Operation) -> None:
    await ctx.deps.shop.book_refund(ctx.caller, refund, operation.id, operation.reference or operation.id)


async def send_change(ctx: Ctx, change: Change, operation_id: str) -> Receipt:
    if isinstance(change, AddressChange):
        return await ctx.deps.shop.change_address(ctx.caller, change, operation_id)
    return await ctx.deps.shop.set_preference(ctx.caller, change, operation_id)


async def find_change(ctx: Ctx, change: Change, operation_id: str) -> Receipt | None:
    return await ctx.deps.shop.find(ctx.caller, operation_id)
