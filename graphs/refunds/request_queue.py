"""Queues the requests in a message, which can hold several, so that none is lost or handled twice.

A "proposal" is a write that the model or the rules have suggested. A "lead" is a write that the message seems to ask
for, but that nothing has proposed yet. A lead only gives the model another turn, and its answer stands.
"""

import re
from collections.abc import Sequence
from typing import Literal

from phasegate import Results
from phasegate.graphs.refunds import claim_check, order_check, other_chats, questions, replies, tools
from phasegate.graphs.refunds.policy import Refund
from phasegate.graphs.refunds.reading.claims import topics
from phasegate.graphs.refunds.reading.mentions import OrderFinder
from phasegate.graphs.refunds.reading.requests import Unclear, read_requests
from phasegate.graphs.refunds.reading.text import WriteKind, fold, tidy
from phasegate.graphs.refunds.records import Order
from phasegate.graphs.refunds.state import Ctx, Lead, Outcome, Proposal, Result, State, kind_of, subject_of

Ending = Literal["handed_off", "ask", "blocked", "refused", "done"]

MOST_CLAUSES = 50

_CLAUSE = re.compile(r"[.!?;]\s|\n|\bbut\b")
_PROPOSERS: dict[str, WriteKind] = {
    tools.issue_refund.name: "refund",
    tools.update_address.name: "address",
    tools.set_preference.name: "preference",
}
# The run ends according to the first of these results that any request had, so `completed` never hides a failure.
_ENDINGS: dict[Result, Ending] = {
    "handed_off": "handed_off",
    "incomplete": "ask",
    "blocked": "blocked",
    "refused": "refused",
    "done": "done",
}


async def take(ctx: Ctx, results: Results) -> bool:
    """Record the results of one step of `assist`. Return False if it only read data or made invalid calls."""
    state = ctx.state
    values = await _checked(ctx, results)
    proposals = list(dict.fromkeys(value for value in values if isinstance(value, Proposal)))
    asked = [value for value in values if isinstance(value, Outcome)]
    corrected = {*map(kind_of, proposals), *(each.about for each in asked)}
    state.outcomes = [outcome for outcome in state.outcomes if outcome.about is None or outcome.about not in corrected]
    state.outcomes += [await questions.about(ctx, kind) for name, kind in _PROPOSERS.items() if results.failed(name)]
    by_rules, state.by_rules = state.by_rules, False
    answers, closings = asked + (_answers(results) if by_rules else []), await _closings(ctx, results)
    is_finished = bool(results.of(tools.nothing_else))
    if not (proposals or answers or closings or is_finished or by_rules):
        return False
    if state.following_up:
        proposals = [proposal for proposal in proposals if not _is_repeat(state, proposal)]
    else:
        state.leads = _leads(ctx.message, await ctx.deps.shop.orders(ctx.caller))
        state.outcomes = _still_current(state.outcomes, proposals)
        answers += await other_chats.hear(ctx, by_model=not by_rules, is_busy=bool(proposals or answers))
    state.queue += proposals
    state.outcomes += answers + closings
    await _follow_leads(ctx, proposals, closed=bool(closings) or is_finished)
    state.following_up = False
    return True


def advance(state: State) -> Literal["check", "check_change", "assist"] | Ending:
    """Choose the next phase: check the next proposal, or return to `assist` for any leads, or else finish."""
    if state.queue:
        state.judge_agreed = False
        if isinstance(proposal := state.queue.pop(0), Refund):
            state.refund = proposal
            return "check"
        state.change = proposal
        return "check_change"
    if state.leads:
        state.following_up = True
        return "assist"
    results = {outcome.result for outcome in state.outcomes}
    return next((ending for result, ending in _ENDINGS.items() if result in results), "ask")


async def withdraw(ctx: Ctx) -> None:
    ctx.state.must_confirm = True
    ctx.state.settle("withdrawn", replies.withdrawn(await replies.in_words(ctx)))


async def set_aside(ctx: Ctx) -> None:
    """Drop every waiting proposal, because the customer's new message is about something else."""
    state = ctx.state
    state.must_confirm = True
    for proposal in [state.proposal, *state.queue]:
        sentence = replies.set_aside(await replies.in_words(ctx, proposal))
        state.outcomes.append(Outcome(result="set_aside", sentence=sentence, proposal=proposal))
    state.refund, state.change, state.queue, state.leads = None, None, [], []


async def queue_other_requests(ctx: Ctx) -> None:
    """Queue any other clear requests in a message that arrived while a refund was waiting."""
    state = ctx.state
    for request in read_requests(ctx.message, await ctx.deps.shop.orders(ctx.caller)):
        if isinstance(request, Proposal) and subject_of(request) not in map(subject_of, [state.proposal, *state.queue]):
            state.queue.append(request)
            ctx.say(f"I will come to {await replies.in_words(ctx, request)} after this.")


async def _checked(ctx: Ctx, results: Results) -> list[object]:
    """What each call returned, with a question in place of a refund whose order is in doubt."""
    is_alone = len(results.of(tools.issue_refund)) == 1 and not ctx.state.following_up
    values = []
    for result in results:
        doubt = None
        if isinstance(result.value, Refund) and (item := result.arguments.get("item")):
            doubt = await order_check.doubt(ctx, item, result.value.order_id, may_reread=is_alone)
        values.append(doubt or result.value)
    return values


def _answers(results: Results) -> list[Outcome]:
    """Answer a policy question by quoting the policy, when there is no model to phrase an answer."""
    best = [found.split("\n\n")[0].split("\n")[-1] for found in results.of(tools.SEARCH_POLICY)]
    best += [replies.NO_POLICY for _ in results.failed(tools.SEARCH_POLICY)]
    return [Outcome(result="answered", sentence=sentence) for sentence in best]


async def _closings(ctx: Ctx, results: Results) -> list[Outcome]:
    closings = []
    for reason in results.of(tools.refuse):
        closings.append(Outcome(result="refused", sentence=await claim_check.with_reason(ctx, replies.REFUSED, reason)))
    for reason in results.of(tools.hand_off)[:1]:
        sentence = await claim_check.with_reason(ctx, replies.HANDED_OFF, reason)
        closings.append(Outcome(result="handed_off", sentence=sentence))
    return closings


def _still_current(outcomes: list[Outcome], proposals: list[Proposal]) -> list[Outcome]:
    """Drop the outcomes that the customer has heard, unless the new message only revives an unanswered proposal."""
    taken_up = [each for each in outcomes if not each.told and each.proposal in proposals]
    return [each for each in outcomes if each not in taken_up and (taken_up or not each.told)]


def _is_repeat(state: State, proposal: Proposal) -> bool:
    """Whether the proposal was already handled, or is another attempt at something that was turned down."""
    return any(
        past.proposal == proposal or (past.result != "done" and subject_of(past.proposal) == subject_of(proposal))
        for past in state.outcomes
        if past.proposal
    )


def _leads(message: str, orders: Sequence[Order]) -> list[Lead]:
    """List the writes that a message seems to ask for, if there are several, since a model may propose only one."""
    requests = read_requests(message, orders)
    leads = [Lead(kind=kind_of(each), proposal=each) for each in requests if isinstance(each, Proposal)]
    leads += [Lead(kind=each.about) for each in requests if isinstance(each, Unclear) and each.about]
    # The rules could not parse everything, so also count the topics and orders that the message names.
    if Unclear() in requests or Unclear("refund") in requests:
        leads += [Lead(kind=kind) for kind in topics(fold(message)) if all(lead.kind != kind for lead in leads)]
        # Orders in different clauses are more often a contrast than a list: "The lamp is fine, but the teapot leaks."
        finder, clauses = OrderFinder(orders), _CLAUSE.split(tidy(message))[:MOST_CLAUSES]
        named = max((set(finder.scan(clause).order_ids) for clause in clauses), key=len)
        leads += [Lead(kind="refund") for _ in range(len(named & {order.id for order in orders}) - len(leads))]
    return leads if len(leads) > 1 else []


async def _follow_leads(ctx: Ctx, proposals: list[Proposal], *, closed: bool) -> None:
    """Remove the leads that have been answered. Each return to `assist` must remove one, so the loop ends."""
    state, before = ctx.state, len(ctx.state.leads)
    for proposal in proposals:
        if alike := [lead for lead in state.leads if lead.kind == kind_of(proposal)]:
            same = (lead for lead in alike if lead.proposal and subject_of(lead.proposal) == subject_of(proposal))
            state.leads.remove(next(same, alike[-1]))
    asked_about = {outcome.about for outcome in state.outcomes}
    state.leads = [] if closed else [lead for lead in state.leads if lead.kind not in asked_about]
    if state.following_up and len(state.leads) == before:  # The model gave nothing new, so the rules stand in.
        state.queue += [lead.proposal for lead in state.leads if lead.proposal and not _is_repeat(state, lead.proposal)]
        handled = {kind_of(each.proposal) for each in state.outcomes if each.proposal}
        for kind in dict.fromkeys(lead.kind for lead in state.leads if not lead.proposal):
            ask_again = Outcome(result="answered", sentence=replies.ASK_AGAIN)
            state.outcomes.append(ask_again if kind in handled else await questions.about(ctx, kind))
        state.leads = []
