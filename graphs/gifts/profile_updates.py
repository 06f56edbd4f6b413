"""Updates the state from the customer's messages, and works out what is still missing from the profile."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import takewhile
from typing import Any

from phasegate.graphs.gifts.catalog.stemming import terms
from phasegate.graphs.gifts.profile import Profile
from phasegate.graphs.gifts.reading import Question, Reading, read_message
from phasegate.graphs.gifts.reading.amounts import settle_currency
from phasegate.graphs.gifts.reading.budget import Budget
from phasegate.graphs.gifts.reading.tastes import Tastes, starts_over
from phasegate.graphs.gifts.reading.terms import distinct, not_ruled_out, without
from phasegate.graphs.gifts.reading.text import clean
from phasegate.graphs.gifts.requirements import budget_currency, in_store_currencies
from phasegate.graphs.gifts.state import MOST_SEEN, Card, Ctx, Search, State
from phasegate.graphs.gifts.verification import Evidence, verified

_MOST_MESSAGES = 10  # A model's proposal is checked against this many of the latest messages.
_WAIVED = {"no_date": "event_date", "no_country": "country", "no_minimum": "budget_min"}


def unread_messages(ctx: Ctx) -> list[str]:
    latest_first = takewhile(lambda message: message.role == "user", reversed(ctx.conversation))
    return [message.text for message in latest_first][::-1][ctx.state.read :]


def update_profile(ctx: Ctx, proposals: Iterable[Mapping[str, Any]] = ()) -> Reading | None:
    """Read the unread messages, and return what the last one said. The model's reading comes before the rules'.

    If the messages change nothing that a search depends on, the last search stays in the state.
    """
    state, today, unread = ctx.state, ctx.now.date(), unread_messages(ctx)
    proposed = {name: value for proposal in proposals for name, value in proposal.items()}
    reading = None
    for left, text in zip(reversed(range(len(unread))), unread, strict=True):
        reading = read_message(text, state.profile, today=today, asked=state.asked, shown=state.recent_cards)
        if proposed and not left:
            reading = verified(proposed, reading, _evidence(ctx, len(unread)))
        _apply(ctx, reading)
        state.read += 1
    return reading


def missing(ctx: Ctx) -> list[Question]:
    state = ctx.state
    has_budget = state.profile.budget_max and not state.doubt and not needs_other_currency(ctx)
    known: dict[Question, object] = {"interests": state.profile.interests, "budget": has_budget}
    return [question for question, answer in known.items() if not answer]


def needs_other_currency(ctx: Ctx) -> bool:
    """Whether the budget is in a currency that cannot be converted to that of any store."""
    budget = ctx.state.profile.budget_max
    return bool(budget and ctx.deps.currencies and not in_store_currencies(ctx, budget))


def _evidence(ctx: Ctx, unread: int) -> Evidence:
    state = ctx.state
    most = min(_MOST_MESSAGES, (state.messages_on_recipient or _MOST_MESSAGES) + 1)
    said = [*map(clean, [message.text for message in ctx.conversation if message.role == "user"][-most:])]
    return Evidence(state.profile, said[-unread:], said[:-unread], state.recent_cards, ctx.now.date())


def _apply(ctx: Ctx, reading: Reading) -> None:
    state, shown, recent = ctx.state, ctx.state.search.cards, ctx.state.recent_cards
    state.profile = state.profile.updated(language=reading.language or "en")
    if "another_person" in reading.requests and state.profile.interests:
        _start_afresh(state, reading)
    elif state.messages_on_recipient:
        state.messages_on_recipient += 1
    if _is_only_about_a_card(reading, state):
        return
    before, profile = _search_terms(state), state.profile
    waived = {name: None for request, name in _WAIVED.items() if request in reading.requests}
    state.profile = profile.updated(**waived | reading.facts | _tastes(reading, profile) | _budget(reading, state))
    fits_ceiling = reading.budget.low and state.profile.budget_max  # "$50", then "at least $20"
    state.doubt = None if fits_ceiling else reading.budget.doubt
    state.young_age = reading.young_age or state.young_age
    meant = [recent[place] for place in reading.cards]
    if reading.budget.high or state.profile.currency != profile.currency:
        state.cheaper_than, state.seen = None, []
    elif "cheaper" in reading.requests and state.search.cards:
        state.cheaper_than, state.seen = _dearest(ctx, meant if len(meant) == 1 else shown), []
    if "again" in reading.requests or {*state.profile.interests} - {*profile.interests}:
        state.seen = []
    if "cheaper" not in reading.requests and "again" not in reading.requests and state.search.cards:
        passed_over = shown if "others" in reading.requests else meant if "not_that" in reading.requests else []
        state.seen = [*(card for card in passed_over if card in shown), *state.seen][:MOST_SEEN]
    if before != _search_terms(state) or reading.budget.high or state.doubt or state.search.failed or not shown:
        state.search = Search()


def _search_terms(state: State) -> object:
    profile = state.profile.model_copy(update={"interests": sorted(state.profile.interests)})
    return profile, state.cheaper_than, state.young_age, [*state.seen]


def _start_afresh(state: State, reading: Reading) -> None:
    old = state.profile
    if "same_budget" in reading.requests and not reading.budget.high:
        reading.budget = Budget(old.budget_max, old.budget_min, old.currency)
    reading.requests -= {"others", "about", "not_that"}
    state.profile, state.search = Profile(language=old.language, currency=old.currency), Search()
    state.cheaper_than = state.young_age = None
    state.seen, state.messages_on_recipient = [], 1


def _is_only_about_a_card(reading: Reading, state: State) -> bool:
    """Liking the flask is no interest in flasks, and asking whether it comes by Friday sets no date."""
    if not reading.cards or not reading.requests & {"about", "not_that"}:
        return False
    cards = [state.recent_cards[place] for place in reading.cards]
    named = {term for card in cards for term in terms(card.title)}
    liked = [each for each in without(reading.tastes.liked, state.profile.interests) if named.isdisjoint(terms(each))]
    reading.tastes = Tastes(liked=liked, avoided=[] if "not_that" in reading.requests else reading.tastes.avoided)
    asks_more = reading.requests - {"about", "thanks", "no_idea"}
    return not (asks_more or liked or reading.tastes.avoided or reading.budget != Budget())


def _tastes(reading: Reading, profile: Profile) -> dict[str, object]:
    """Merge likes and dislikes, with the newest winning. New interests go first, and a like cancels an old dislike."""
    tastes = reading.tastes
    avoided = distinct(tastes.avoided)
    liked = without(distinct(tastes.liked), avoided)
    avoid = distinct([*avoided, *without(profile.avoid, [*liked, *reading.allowed])])
    mentioned = [word for word in distinct(tastes.mentioned) if not any(word in phrase for phrase in liked)]
    earlier = () if starts_over(reading.folded, [*liked, *mentioned]) else profile.interests
    others = [*not_ruled_out(mentioned, avoid), *not_ruled_out(earlier, avoided)]
    return {"interests": distinct([*liked, *others]), "avoid": avoid}


def _budget(reading: Reading, state: State) -> dict[str, object]:
    budget, profile = reading.budget, state.profile
    if not budget.high and not budget.low:
        return {}
    usual = state.asked_currency or profile.currency
    currency = settle_currency(budget.currency, reading.folded, usual, profile.language)
    if not budget.high and (budget.low or 0) <= (profile.budget_max or 0) and currency == profile.currency:
        budget = replace(budget, high=profile.budget_max)
    return {"budget_max": budget.high, "budget_min": budget.low, "currency": currency}


def _dearest(ctx: Ctx, cards: Sequence[Card]) -> Decimal | None:
    currency = budget_currency(ctx) or ""
    return max(filter(None, (ctx.deps.convert(card.price, card.currency, currency) for card in cards)), default=None)
