"""What `assist` does without a model. It proposes clear requests, and otherwise asks, with choices."""

import re
from collections.abc import Sequence

from phasegate import Call
from phasegate.graphs.refunds import other_chats, questions, replies, tools
from phasegate.graphs.refunds.model_replies import speak, tell
from phasegate.graphs.refunds.policy import AddressChange, Refund
from phasegate.graphs.refunds.reading.answers import read_details, read_new_amount
from phasegate.graphs.refunds.reading.languages import read_foreign_refunds
from phasegate.graphs.refunds.reading.mentions import OrderFinder
from phasegate.graphs.refunds.reading.requests import (
    NoRefund,
    PolicyQuestion,
    Request,
    Unclear,
    WantsPerson,
    read_requests,
)
from phasegate.graphs.refunds.reading.text import fold
from phasegate.graphs.refunds.reading.withdrawals import stance
from phasegate.graphs.refunds.records import Order
from phasegate.graphs.refunds.state import Ctx, Proposal, kind_of

HELP = (
    "I can refund an order, change an address or a preference, look up the policy, or pass you to a person. "
    "What would you like?"
)
MENU = ["Refund an order", "Change my address", "Change a preference", "Talk to a person"]
NOTHING_TO_DO = f"All right, I will do nothing more. {replies.ANYTHING_ELSE}"

_PROPOSERS = {"refund": tools.issue_refund, "address": tools.update_address, "preference": tools.set_preference}
_NEGATIVE = re.compile(r"\b(no|not|nope|nah|never|non|nao|pas|wrong)\b|n't\b|いいえ|ない|ません")


async def by_rules(ctx: Ctx) -> list[Call] | str:
    state, orders = ctx.state, await ctx.deps.shop.orders(ctx.caller)
    requests, said = _requests(ctx, orders)
    if state.by_rules:  # The gate refused the calls that the rules have just made.
        requests = [Unclear(kind_of(each)) if isinstance(each, Proposal) else Unclear() for each in requests]
    is_news = not state.following_up and stance(ctx.message, [order.id for order in orders]) == "unchanged"
    acts = any(not isinstance(each, Unclear | NoRefund) for each in requests)
    # If there are calls, the phase's function hears for the other chats, once it has their results.
    if not state.following_up and (is_news or not acts) and (elsewhere := await other_chats.hear(ctx, by_model=False)):
        return tell(ctx, elsewhere)
    named = questions.named_in(said, orders)
    # "Any news?" may have been queued while the write ran. Its sender sees only this reply, so repeat the result.
    if is_news and not named and any(past.proposal and past.result != "set_aside" for past in state.outcomes):
        return speak(ctx, await replies.summary_and_question(ctx))
    if acts:
        return _calls(ctx, requests, orders)
    if vague := dict.fromkeys(each.about for each in requests if isinstance(each, Unclear) and each.about):
        return tell(ctx, [await questions.about(ctx, kind, said) for kind in vague])
    if any(isinstance(request, NoRefund) for request in requests):
        return speak(ctx, NOTHING_TO_DO)
    offers = [f"Refund order {order.id}"[:200] for order in named[:3] if questions.is_refundable(order, ctx.now)]
    return speak(ctx, " ".join([*map(replies.standing, named[:3]), HELP]), [*offers, *MENU[bool(offers) :]])


def _requests(ctx: Ctx, orders: Sequence[Order]) -> tuple[list[Request], str]:
    """The requests in the latest message, and the customer's words that they were read from."""
    state, message = ctx.state, ctx.message
    if state.following_up:
        return [lead.proposal or Unclear(lead.kind) for lead in state.leads], ""
    # An item's name may hold words that would read as an amount or a request.
    message = next((order.id for order in orders if questions.label(order) == message), message)
    requests = read_foreign_refunds(message, orders) or read_requests(message, orders)
    if not all(isinstance(request, Unclear) for request in requests):
        return requests, message
    unanswered: list[Request] = [
        past.proposal for past in state.outcomes if past.proposal and past.result == "set_aside" and not past.told
    ]
    if unanswered and isinstance(asked := unanswered[0], Refund):
        amended = read_new_amount(asked, message, orders)
        if amended != asked:
            return [amended, *unanswered[1:]], asked.order_id
    if _NEGATIVE.search(fold(message)):
        return requests, message
    if unanswered:  # The message was not a yes, a no or a new request, so ask the same question again.
        return unanswered, message
    kind, request = questions.open_question(ctx)
    if kind is None or requests != [Unclear()]:
        return requests, message
    said = message if questions.named_in(message, orders) else request
    return read_details(kind, request, message, orders), said


def _calls(ctx: Ctx, requests: Sequence[Request], orders: Sequence[Order]) -> list[Call]:
    ctx.state.by_rules, own, calls = True, {None, *(order.id for order in orders)}, []
    for request in requests:
        if isinstance(request, Refund | AddressChange) and request.order_id not in own:
            # The gate would refuse this call, and the policy has a better answer for the customer.
            ctx.state.queue.append(request)
            calls.append(Call(tools.list_orders))
        elif isinstance(request, Proposal):
            arguments = {name: value for name, value in request.model_dump().items() if value != ""}
            calls.append(Call(_PROPOSERS[kind_of(request)], **arguments))
        elif isinstance(request, PolicyQuestion):
            calls.append(Call(tools.SEARCH_POLICY, query=_in_general(request.query, orders)))
        elif isinstance(request, WantsPerson):
            calls.append(Call(tools.hand_off, reason=""))
    return calls


def _in_general(question: str, orders: Sequence[Order]) -> str:
    """Leave out the customer's own orders and items, since the policy names none."""
    return OrderFinder(orders).scan(question).rest.replace("#", "")
