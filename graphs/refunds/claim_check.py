"""Withholds model text from the customer if it claims a write that the records do not confirm."""

import re

from phasegate.graphs.refunds.policy import Refund
from phasegate.graphs.refunds.reading.claims import claimed_writes
from phasegate.graphs.refunds.reading.mentions import OrderFinder
from phasegate.graphs.refunds.reading.requests import Unclear, read_requests
from phasegate.graphs.refunds.reading.text import WriteKind, fold, tidy
from phasegate.graphs.refunds.state import Ctx, Proposal, kind_of

MAX_REASON_CHARS = 500

# These claims name nothing, so no record could confirm them.
_BARE_CLAIM = re.compile(
    r"(?:^|[.!,\n] ?)(?:(?:it's|it is|that's|that is|you're|all) )?"
    r"(?:done|all set|sorted|taken care of|c'est fait|fatto|feito|完了しました)(?:[.!,。]|$)"
)


async def with_reason(ctx: Ctx, sentence: str, reason: str) -> str:
    """Append the model's reason to the sentence, unless the reason claims a write that was not made."""
    reason = " ".join(tidy(reason).split())[:MAX_REASON_CHARS]
    if await claims_too_much(ctx, reason):
        ctx.note("The model's reason was withheld, because it claimed a write that was not made.", internal=True)
        return sentence
    return f"{sentence} {reason}".strip()


async def claims_too_much(ctx: Ctx, text: str) -> bool:
    if not (claimed := claimed_writes(text)):
        return bool(_BARE_CLAIM.search(fold(text)))
    if claimed & await _just_requested(ctx):  # An older write must not count as proof of the one just requested.
        return True
    return not all([await _is_on_record(ctx, kind, text) for kind in claimed])


async def _just_requested(ctx: Ctx) -> set[WriteKind | None]:
    if ctx.state.following_up:
        return {lead.kind for lead in ctx.state.leads}
    requests = read_requests(ctx.message, await ctx.deps.shop.orders(ctx.caller))
    vague = {request.about for request in requests if isinstance(request, Unclear)}
    return vague | {kind_of(request) for request in requests if isinstance(request, Proposal)}


async def _is_on_record(ctx: Ctx, kind: WriteKind, text: str) -> bool:
    done = [operation.payload for operation in ctx.operations if operation.status == "done"]
    if kind == "refund":
        return await _refund_is_on_record(
            ctx, text, [Refund(**payload) for payload in done if "amount_cents" in payload]
        )
    if kind == "address":
        return any(fold(payload["line1"]) in fold(text) for payload in done if "line1" in payload)
    return any(payload["key"].split("_")[0] in fold(text) for payload in done if "key" in payload)


async def _refund_is_on_record(ctx: Ctx, text: str, paid: list[Refund]) -> bool:
    """Whether every order that the text is about has had a refund, and every amount in it was really paid."""
    finder = OrderFinder(await ctx.deps.shop.orders(ctx.caller))
    said = finder.scan(tidy(text))
    about = said.order_ids or finder.scan(tidy(ctx.message)).order_ids or [refund.order_id for refund in paid]
    orders = [finder.orders[name] for name in about if name in finder.orders]
    if not orders or len(orders) < len(about):
        return False
    here = {refund.order_id for refund in paid}
    # An earlier partial refund does not justify "I've refunded it", unless the text gives that refund's amount.
    if not all(order.refunded_cents and (order.id in here or said.amounts or not order.left_cents) for order in orders):
        return False
    true = {(order.refunded_cents, order.currency) for order in orders}
    true |= {(each.amount_cents, order.currency) for each in paid for order in orders if each.order_id == order.id}
    return all(any(amount.cents(currency) == cents for cents, currency in true) for amount in said.amounts)
