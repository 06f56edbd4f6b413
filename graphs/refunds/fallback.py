"""What `assist` does without a model. It proposes clear requests, and otherwise asks a question or hands off."""

import re
from itertools import pairwise

from phasegate import Call
from phasegate.graphs.refunds import claim_check, replies, tools
from phasegate.graphs.refunds.policy import Refund
from phasegate.graphs.refunds.reading import (
    NoRefund,
    PolicyQuestion,
    Request,
    Unclear,
    WantsPerson,
    read_details,
    read_foreign_refunds,
    read_new_amount,
    read_requests,
    stance,
)
from phasegate.graphs.refunds.reading.text import fold
from phasegate.graphs.refunds.state import Ctx, Proposal, kind_of

HELP = (
    "I can refund an order, change an address or a preference, look up the policy, or pass you to a person. "
    'What would you like? For a refund, write "refund" and the order number.'
)
NOTHING_TO_DO = f"All right, I will do nothing more. {replies.ANYTHING_ELSE}"

_PROPOSERS = {"refund": tools.issue_refund, "address": tools.update_address, "preference": tools.set_preference}
_NEGATIVE = re.compile(r"\b(no|not|nope|nah|never|non|nao|pas|wrong)\b|n't\b|いいえ|ない|ません")


async def by_rules(ctx: Ctx) -> list[Call] | str:
    requests = await _requests(ctx)
    if calls := [call for request in requests if (call := _call(request))]:
        ctx.state.by_rules = True
        return calls
    if vague := [request.about for request in requests if isinstance(request, Unclear) and request.about]:
        return claim_check.speak(ctx, "\n\n".join(replies.MISSING[kind] for kind in dict.fromkeys(vague)))
    if any(isinstance(request, NoRefund) for request in requests):
        return claim_check.speak(ctx, NOTHING_TO_DO)
    # "Any news?" may have been queued while the write ran. Its sender sees only this reply, so repeat the result.
    if any(past.proposal for past in ctx.state.outcomes) and stance(ctx.message) == "unchanged":
        return claim_check.speak(ctx, await replies.summary_and_question(ctx))
    return claim_check.speak(ctx, HELP)


async def _requests(ctx: Ctx) -> list[Request]:
    state = ctx.state
    if state.following_up:
        return [lead.proposal or Unclear(lead.kind) for lead in state.leads]
    orders = await ctx.deps.shop.orders(ctx.caller)
    requests = read_foreign_refunds(ctx.message, orders) or read_requests(ctx.message, orders)
    if not all(isinstance(request, Unclear) for request in requests):
        return requests
    unanswered: list[Request] = [
        past.proposal for past in state.outcomes if past.proposal and past.result == "set_aside" and not past.told
    ]
    if unanswered and isinstance(asked := unanswered[0], Refund):
        amended = read_new_amount(asked, ctx.message, orders)
        if amended != asked:
            return [amended, *unanswered[1:]]
    if _NEGATIVE.search(fold(ctx.message)):
        return requests
    if unanswered:  # The message was not a yes, a no or a new request, so ask the same question again.
        return unanswered
    request, reply = _last_exchange(ctx)
    for kind, question in replies.MISSING.items():
        if question in reply and requests == [Unclear()]:  # "Which order is it?" "A-101"
            return read_details(kind, request, ctx.message, orders)
    return requests


def _last_exchange(ctx: Ctx) -> tuple[str, str]:
    """Return the message that the last reply answered, and that reply."""
    exchanges = [
        (first.text, second.text) for first, second in pairwise(ctx.conversation) if second.role == "assistant"
    ]
    return exchanges[-1] if exchanges else ("", "")


def _call(request: Request) -> Call | None:
    if isinstance(request, Proposal):
        return Call(_PROPOSERS[kind_of(request)], **request.model_dump())
    if isinstance(request, PolicyQuestion):
        return Call(tools.SEARCH_POLICY, query=request.query)
    return Call(tools.hand_off, reason="") if isinstance(request, WantsPerson) else None
