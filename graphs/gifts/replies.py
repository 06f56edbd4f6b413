"""Builds every reply to the customer from the sentences in replies.yaml. No reply is written by a model."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from importlib.resources import files
from typing import Literal

import yaml

from phasegate import ToolError
from phasegate.graphs.gifts.cards import padded_price
from phasegate.graphs.gifts.catalog.text import plain
from phasegate.graphs.gifts.notes import note_missing_rate, note_stores
from phasegate.graphs.gifts.profile import LANGUAGES
from phasegate.graphs.gifts.profile_updates import missing, needs_other_currency, update_profile
from phasegate.graphs.gifts.ranking import near_misses, unmatched_interests
from phasegate.graphs.gifts.reading import Question, Reading
from phasegate.graphs.gifts.reading.amounts import is_ambiguous, settle_currency
from phasegate.graphs.gifts.reading.budget import is_usable
from phasegate.graphs.gifts.relevance import RelevanceScorer, is_for_adults
from phasegate.graphs.gifts.requirements import Requirements, budget_currency, in_store_currencies
from phasegate.graphs.gifts.state import FEWEST_CARDS, Card, Ctx
from phasegate.graphs.gifts.stores import uses_sample_rate
from phasegate.graphs.gifts.suggestions import suggestions

_MOST_AMOUNTS = 6
_MOST_COUNTRIES = 20
_LONGEST_CHOICE = 200


@dataclass(frozen=True)
class Reply:
    text: str
    choices: Sequence[str] = ()
    is_question: bool = True


def _send(ctx: Ctx, reply: Reply) -> str:
    """Say a reply with its choices. The result is the empty text, for a phase that wants words of its own."""
    ctx.say(reply.text, choices=reply.choices)
    return ""


async def respond(ctx: Ctx, reading: Reading | None) -> Literal["search", "done"] | None:
    """Decide where a message leads. None means that the customer has been asked something."""
    if (reply := await _without_searching(ctx, reading)) is None:
        return "search"
    if reply.is_question or len(ctx.state.search.cards) < FEWEST_CARDS:
        _send(ctx, reply)
        return None
    ctx.state.answer = reply.text
    return "done"


async def instead_of_model_text(ctx: Ctx, text: str) -> str:
    """Replace a model's own reply with ours, since no check could prove that it invents no product."""
    before = ctx.state.model_copy(deep=True)
    if reply := await _without_searching(ctx, update_profile(ctx)):
        return _send(ctx, reply)
    for name, value in before:  # The model is asked again, so the message must still be there for it to read.
        setattr(ctx.state, name, value)
    raise ToolError("Nothing is missing. Call save_profile.")


async def _without_searching(ctx: Ctx, reading: Reading | None) -> Reply | None:
    """Ask for what is missing, or respond to a message that left the cards as they are. None means a search is due."""
    if missing(ctx):
        return await _question(ctx, reading)
    if reading is None or not ctx.state.search.count or not ctx.state.recent_cards:
        return None
    cards = ctx.state.search.cards or ctx.state.recent_cards
    note_stores(ctx)
    meant = ([ctx.state.recent_cards[place] for place in reading.cards] or cards) if "about" in reading.requests else []
    if len(meant) == 1:
        return Reply(_reply(ctx, [*_about(ctx, meant[0])]), is_question=False)
    if meant:
        titles = [plain(card.title, _LONGEST_CHOICE) for card in meant]
        return Reply(_reply(ctx, [_say(ctx, "ask_which")]), [*filter(None, titles)])
    if "thanks" in reading.requests:
        return Reply(_reply(ctx, [_say(ctx, "welcome")]), is_question=False)
    choices = [_say(ctx, f"choose_{each}") for each in ("others", "cheaper", "another_person")]
    return Reply(_reply(ctx, [_say(ctx, "ask_next"), _say(ctx, "go_on")]), choices)


async def _question(ctx: Ctx, reading: Reading | None) -> Reply:
    wanted, state, currencies = missing(ctx), ctx.state, ctx.deps.currencies
    sentences, choices, currency = [], _amounts(ctx, reading) if state.doubt and reading else [], None
    if "interests" in wanted:
        offered = [] if choices else await suggestions(ctx, reading.hints if reading else ())
        choices = choices or offered
        is_stuck = offered and reading and ("no_idea" in reading.requests or "interests" in state.asked)
        sentences.append(
            _say(ctx, "offer_interests" if is_stuck else "ask_interests", interests=_listed(ctx, choices, "or"))
        )
    if state.doubt:
        sentences.append(_say(ctx, state.doubt))
    elif needs_other_currency(ctx):
        sentences.append(_say(ctx, "ask_currency", currencies=_listed(ctx, currencies, "or")))
        currency = currencies[0] if len(currencies) == 1 else None
        for code in currencies:
            note_missing_rate(ctx, code)
    elif "budget" in wanted:
        sentences.append(_say(ctx, "ask_budget"))
    return Reply(_reply(ctx, sentences, wanted, currency), choices)


def _amounts(ctx: Ctx, reading: Reading) -> list[str]:
    """List the budgets that the customer may have meant, and the one that stands."""
    profile, found = ctx.state.profile, []
    for amount in reading.budget.maybe:
        if is_ambiguous(amount.currency):
            codes = (amount.currency or "").replace("?", "").split()
        else:
            codes = [settle_currency(amount.currency, reading.folded, profile.currency, profile.language) or ""]
        found += [_money(amount.value, code) for code in codes if is_usable(amount.value)]
    standing = [_money(profile.budget_max, profile.currency or "")] if profile.budget_max else []
    return [*found[:_MOST_AMOUNTS], *standing]


def _about(ctx: Ctx, card: Card) -> Iterator[str]:
    """Tell all that the store says of a gift. Its page has whatever else the customer may have asked."""
    yield _say(ctx, "gift_price", title=card.title, price=_money(card.price, card.currency))
    products = (each.product for each in ctx.state.search.candidates)
    if product := next(
        (each for each in products if (each.purchase_url, each.price) == (card.purchase_url, card.price)), None
    ):
        if product.description:
            yield product.description + "." * product.description[-1].isalnum()
        if product.delivery_days is not None:
            yield _say(ctx, "gift_days", days=product.delivery_days)
        if 0 < len(product.ships_to) <= _MOST_COUNTRIES:
            yield _say(ctx, "gift_countries", countries=_listed(ctx, product.ships_to))
    else:
        yield card.short_description
    yield _say(ctx, "gift_page", url=card.purchase_url)


def done(ctx: Ctx) -> str:
    state = ctx.state
    if answer := state.answer:
        state.answer = None
        return answer
    kind = "done_cheaper" if state.cheaper_than else "done_others" if len(state.seen) >= FEWEST_CARDS else "done"
    found = _say(ctx, kind, count=len(state.search.cards), budget=_budget(ctx))
    return _reply(ctx, [found, *_gaps(ctx), _say(ctx, "go_on")])


async def too_few(ctx: Ctx) -> str:
    state, count = ctx.state, len(ctx.state.search.cards)
    found = _say(ctx, ("found_none", "found_one", "found_two")[count], budget=_budget(ctx))
    found = _say(ctx, "found_no_more", budget=_budget(ctx)) if state.seen else found
    advice, choices = _advice(ctx, FEWEST_CARDS - count)
    choices = [*[_say(ctx, "choose_again")] * bool(state.seen), *(choices or await suggestions(ctx))]
    return _send(ctx, Reply(_reply(ctx, [found, *_gaps(ctx), *advice], ["interests", "budget"]), choices))


def stores_down(ctx: Ctx) -> str:
    note_stores(ctx)
    return _reply(ctx, [_say(ctx, "stores_down", stores=_listed(ctx, ctx.state.search.failed))])


def _gaps(ctx: Ctx) -> Iterator[str]:
    search, profile, currency = ctx.state.search, ctx.state.profile, budget_currency(ctx) or ""
    for code, amount in in_store_currencies(ctx, profile.budget_max).items():
        if uses_sample_rate(ctx.deps, currency, code):
            yield _say(ctx, "sample_rate", budget=_money(profile.budget_max, currency), amount=f"{amount:.2f} {code}")
    is_telling = not ctx.state.seen and (search.cards or not search.candidates)  # Otherwise the advice says why.
    if is_telling and (unmatched := unmatched_interests(search, profile.interests)):
        yield _say(ctx, "unmatched", interests=_listed(ctx, unmatched))
    if RelevanceScorer(ctx.state).is_for_a_minor and any(map(is_for_adults, profile.interests)):
        yield _say(ctx, "not_for_minors")
    if search.failed:
        yield _say(ctx, "partial", stores=_listed(ctx, search.failed))


def _advice(ctx: Ctx, short: int) -> tuple[list[str], list[str]]:
    """Say which requirements the products that were found missed, or what budget would be enough, as a choice too."""
    profile, currency = ctx.state.profile, budget_currency(ctx) or ""
    misses = near_misses(ctx.state.search.candidates, Requirements.of(ctx))
    if len(dearer := misses.get(("budget",), [])) >= short:
        product = dearer[short - 1].product
        if enough := ctx.deps.convert(product.price, product.currency, currency):
            budget = _money(Decimal(math.ceil(enough)), currency)
            return [_say(ctx, "enough_at", budget=budget)], [budget]
    facts = {"country": profile.country, "date": profile.event_date, "avoid": _listed(ctx, profile.avoid)}
    obstacles = [group[0] for group in misses if len(group) == 1] or [*min(misses, key=len, default=())]
    told = [obstacle for obstacle in obstacles if obstacle != "seen"][:2]
    choices = [_say(ctx, "choose_no_date")] * ("date" in told)
    return [*(_say(ctx, f"missed_{obstacle}", **facts) for obstacle in told), _say(ctx, "ask_more")], choices


def _reply(ctx: Ctx, sentences: Sequence[str], asks: Sequence[Question] = (), currency: str | None = None) -> str:
    """Join the sentences, and remember what they ask for so that a bare "40" in the next message makes sense."""
    state = ctx.state
    state.asked, state.asked_currency, state.read = [*asks], currency, 0
    return ("" if state.profile.language == "ja" else " ").join(sentences)


def _budget(ctx: Ctx) -> str:
    profile, currency = ctx.state.profile, budget_currency(ctx) or ""
    if ctx.state.cheaper_than:
        return _say(ctx, "under", amount=_money(padded_price(round(ctx.state.cheaper_than, 2), currency), currency))
    if profile.budget_min:
        return _say(ctx, "between", least=profile.budget_min, amount=_money(profile.budget_max, currency))
    return _say(ctx, "up_to", amount=_money(profile.budget_max, currency))


def _money(amount: Decimal | None, currency: str) -> str:
    return f"{amount} {currency}".strip()


def _listed(ctx: Ctx, names: Sequence[str], joint: str = "and") -> str:
    *first, last = names or [""]
    return _say(ctx, joint, first=", ".join(first), last=last) if first else last


def _say(ctx: Ctx, sentence: str, **facts: object) -> str:
    language = ctx.state.profile.language
    return sentences()[sentence][language if language in LANGUAGES else "en"].format(**facts)


@cache
def sentences() -> dict[str, dict[str, str]]:
    text = files("phasegate.graphs.gifts").joinpath("replies.yaml").read_text(encoding="utf-8")
    loaded: dict[str, dict[str, str]] = yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    return loaded
