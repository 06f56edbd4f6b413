"""Connects the guards and effects to the policy, the shop and the payment provider. Nothing here is cached."""

from collections.abc import AsyncIterator
from datetime import datetime

from phasegate import Approval, Declined, Operation, Receipt
from phasegate.errors import SetupError
from phasegate.graphs.refunds import policy
from phasegate.graphs.refunds.deps import Deps
from phasegate.graphs.refunds.payments import PaymentCurrencies, PaymentError, PaymentLedger
from phasegate.graphs.refunds.policy import AddressChange, PreferenceChange, Refund
from phasegate.graphs.refunds.records import Order
from phasegate.graphs.refunds.shop import RefundReversals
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


async def needs_supervisor(ctx: Ctx) -> bool:
    return await supervisor_reason(ctx) is not None


async def supervisor_reason(ctx: Ctx) -> str | None:
    """Say why a supervisor must approve the current refund, or return None."""
    refund = ctx.state.refund
    assert refund is not None
    if (order := await order_of(ctx, refund)) is None:
        return ""
    if (reason := policy.supervisor_reason(refund, order)) or _is_as_amended(ctx, refund):
        return reason
    # Otherwise asking for less, here or in a new chat, would get around the supervisor's answer.
    asked = [*ctx.approvals, *(each for run in await ctx.other_runs() for each in run.approvals)]
    refused = [each.payload for each in asked if each.status in ("rejected", "amended")]
    is_refused = any(isinstance(payload, dict) and payload.get("order_id") == order.id for payload in refused)
    return policy.TURNED_DOWN_BEFORE if is_refused else None


def unspent_approval(ctx: Ctx) -> Approval | None:
    """The run's latest approval, unless a refund has been sent since it was asked for."""
    sent = [each.first_sent_at for each in ctx.operations if each.phase == "pay" and each.first_sent_at]
    return next((each for each in ctx.approvals[-1:] if all(at < each.requested_at for at in sent)), None)


def _is_as_amended(ctx: Ctx, refund: Refund) -> bool:
    approval = unspent_approval(ctx)
    return approval is not None and approval.amendment == refund.model_dump()


async def send_refund(ctx: Ctx, refund: Refund, operation_id: str) -> Receipt:
    if (order := await order_of(ctx, refund)) is None:
        raise Declined(f"Order {refund.order_id} is no longer on your account.")
    receipt = await ctx.deps.payments.refund(order.payment_intent, refund.amount_cents, operation_id)
    try:
        await _require_same_currency(ctx, order, receipt)  # The provider may have been unable to tell until now.
    except SetupError as error:  # The engine would take a SetupError to mean that nothing was sent.
        raise PaymentError(str(error)) from None
    return receipt


async def find_refund(ctx: Ctx, refund: Refund, operation_id: str) -> Receipt | None:
    """Look a refund up. The engine also does so before it first sends one, which catches a wrong currency in time."""
    if (order := await order_of(ctx, refund)) is None:
        return None
    receipt = await ctx.deps.payments.find(order.payment_intent, operation_id)
    await _require_same_currency(ctx, order, receipt)
    return receipt


async def _require_same_currency(ctx: Ctx, order: Order, receipt: Receipt | None) -> None:
    """An amount is sent without a currency, so 4800 would refund 4,800 JPY where the customer agreed to $48.00."""
    if not isinstance(payments := ctx.deps.payments, PaymentCurrencies):
        return
    currency = (await payments.currency_of(order.payment_intent) or order.currency).upper()
    if currency == order.currency:
        return
    problem = f"Order {order.id} is in {order.currency}, but its payment {order.payment_intent} is in {currency}."
    if receipt is None:
        raise SetupError(f"{problem} Correct the order in the shop, then cancel this run and ask for the refund again.")
    raise SetupError(
        f"{problem} Refund {receipt.reference} was made in {currency}, so its amount is not the one that the "
        "customer confirmed. Settle the difference with the provider, then resolve this run."
    )


async def book_refund(ctx: Ctx, refund: Refund, operation: Operation) -> None:
    await ctx.deps.shop.book_refund(ctx.caller, refund, operation.id, operation.reference or operation.id)


async def reverse_refund(ctx: Ctx, refund: Refund, operation: Operation) -> None:
    if not isinstance(shop := ctx.deps.shop, RefundReversals):
        raise NotImplementedError(
            f"The shop has no `reverse_refund`, so the `refunded_cents` of order {refund.order_id} is "
            f"{refund.amount_cents} too high."
        )
    await shop.reverse_refund(ctx.caller, refund, operation.id)


async def list_refunds(deps: Deps, since: datetime) -> AsyncIterator[Receipt]:
    if not isinstance(payments := deps.payments, PaymentLedger):
        raise NotImplementedError(
            "The payment provider has no `refunds_since`, so a refund that no run knows of cannot be found. Add it."
        )
    async for receipt in payments.refunds_since(since):
        yield receipt


async def send_change(ctx: Ctx, change: Change, operation_id: str) -> Receipt:
    if isinstance(change, AddressChange):
        return await ctx.deps.shop.change_address(ctx.caller, change, operation_id)
    return await ctx.deps.shop.set_preference(ctx.caller, change, operation_id)


async def find_change(ctx: Ctx, change: Change, operation_id: str) -> Receipt | None:
    return await ctx.deps.shop.find(ctx.caller, operation_id)
