"""`assist` with no model: propose what is plainly asked, and otherwise ask or hand off."""

import re

from phasegate import Call
from phasegate.graphs.refunds import replies, screening, tools
from phasegate.graphs.refunds.reading import (
    NoRefund,
    PolicyQuestion,
    Request,
    Unclear,
    WantsPerson,
    WriteKind,
    read_requests,
)
from phasegate.graphs.refunds.reading.text import fold
from phasegate.graphs.refunds.state import Ctx, Proposal, kind_of

HELP = (
    "I can refund an order, change an address or a preference, look up the policy, or pass you to a person. "
    'What would you like? For a refund, write "refund" and the order number.'
)
NOTHING_TO_DO = f"All right, I will do nothing more. {replies.ANYTHING_ELSE}"

_PROPOSERS = {"refund": tools.issue_refund, "address": tools.update_address, "preference": tools.set_preference}
_LEAD_INS: dict[WriteKind, str] = {"refund": "refund", "address": "change my address to", "preference": "set"}
_NEGATIVE = re.compile(r"\b(no|not|nope|nah|never|non|nao|pas|wrong)\b|n't\b|いいえ|ない|ません")


async def by_rules(ctx: Ctx) -> list[Call] | str:
    requests = await _requests(ctx)
    if calls := [call for request in requests if (call := _call(request))]:
        ctx.state.by_rules = True
        return calls
    if vague := [request.about for request in requests if isinstance(request, Unclear) and request.about]:
        return screening.speak(ctx, "\n\n".join(replies.MISSING[kind] for kind in dict.fromkeys(vague)))
    return screening.speak(ctx, NOTHING_TO_DO if any(isinstance(each, NoRefund) for each in requests) else HELP)


async def _requests(ctx: Ctx) -> list[Request]:
    state = ctx.state
    if state.following_up:
        return [lead.proposal or Unclear(lead.kind) for lead in state.leads]
    orders = await ctx.deps.shop.orders(ctx.caller)
    requests = read_requests(ctx.message, orders)
    if not all(isinstance(request, Unclear) for request in requests) or _NEGATIVE.search(fold(ctx.message)):
        return requests
    # Neither a yes, a no nor a new request, so the question is put again.
    if unanswered := [past.proposal for past in state.outcomes if past.result == "set_aside" and not past.told]:
        return [proposal for proposal in unanswered if proposal]
    last_reply = next((message.text for message in reversed(ctx.conversation) if message.role == "assistant"), "")
    for kind, lead_in in _LEAD_INS.items():
        if replies.MISSING[kind] in last_reply and requests == [Unclear()]:  # "Which order is it?" "A-101"
            return read_requests(f"{lead_in} {ctx.message}", orders)
    return requests


def _call(request: Request) -> Call | None:
    if isinstance(request, Proposal):
        return Call(_PROPOSERS[kind_of(request)], **request.model_dump())
    if isinstance(request, PolicyQuestion):
        return Call(tools.SEARCH_POLICY, query=request.query)
    return Call(tools.hand_off, reason="") if isinstance(request, WantsPerson) else None
