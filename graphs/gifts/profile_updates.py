"""Updates the profile from the customer's messages, and works out what is still missing from it."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from itertools import takewhile

from phasegate.graphs.gifts.reading import Question, merge_proposal, read_message
from phasegate.graphs.gifts.requirements import budget_currency, in_store_currencies
from phasegate.graphs.gifts.state import Ctx, Search

_MOST_MESSAGES = 10  # A model's proposal is checked against this many of the latest messages.


def unread_messages(ctx: Ctx) -> list[str]:
    latest_first = takewhile(lambda message: message.role == "user", reversed(ctx.conversation))
    return [message.text for message in latest_first][::-1][ctx.state.read :]


def update_profile(ctx: Ctx, proposals: Iterable[Mapping[str, object]] = ()) -> None:
    """Apply the rules to each unread message. Then add whatever a model proposed that the customer's words support."""
    state, today = ctx.state, ctx.now.date()
    for text in unread_messages(ctx):
        _read(ctx, text)
    said = [message.text for message in ctx.conversation if message.role == "user"][-_MOST_MESSAGES:]
    for proposal in proposals:
        state.profile = merge_proposal(proposal, state.profile, said, today=today)


def missing(ctx: Ctx) -> list[Question]:
    state = ctx.state
    has_budget = state.profile.budget_max and not state.doubt and not needs_other_currency(ctx)
    known: dict[Question, object] = {"interests": state.profile.interests, "budget": has_budget}
    return [question for question, answer in known.items() if not answer]


def needs_other_currency(ctx: Ctx) -> bool:
    """Whether the budget is in a currency that cannot be converted to that of any store."""
    budget = ctx.state.profile.budget_max
    return bool(budget and ctx.deps.currencies and not in_store_currencies(ctx, budget))


def _read(ctx: Ctx, text: str) -> None:
    state, before = ctx.state, ctx.state.profile
    reading = read_message(text, before, today=ctx.now.date(), asked=state.asked, asked_currency=state.asked_currency)
    after = reading.profile
    if reading.cheaper:
        state.cheaper_than = _dearest_shown(ctx) or state.cheaper_than
    elif reading.names_budget or after.currency != before.currency:
        state.cheaper_than = None
    state.profile, state.doubt, state.search = after, reading.doubt, Search()
    state.read += 1


def _dearest_shown(ctx: Ctx) -> Decimal | None:
    currency = budget_currency(ctx) or ""
    prices = (ctx.deps.convert(card.price, card.currency, currency) for card in ctx.state.search.cards)
    return max(filter(None, prices), default=None)
