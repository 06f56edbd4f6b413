"""Builds every reply to the customer from the sentences in replies.yaml. No reply is written by a model."""

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cache
from importlib.resources import files

import yaml

from phasegate import ToolError
from phasegate.graphs.gifts.cards import padded_price
from phasegate.graphs.gifts.notes import note_missing_rate, note_stores
from phasegate.graphs.gifts.profile_updates import missing, needs_other_currency, update_profile
from phasegate.graphs.gifts.ranking import near_misses, unmatched_interests
from phasegate.graphs.gifts.reading import Question
from phasegate.graphs.gifts.requirements import Requirements, budget_currency
from phasegate.graphs.gifts.state import FEWEST_CARDS, Ctx


def question_instead_of_model_text(ctx: Ctx, text: str) -> str:
    """Replace a model's own reply with our question, since no check could prove that it invents no product."""
    update_profile(ctx)
    if not missing(ctx):
        raise ToolError("Nothing is missing. Call save_profile.")
    return question(ctx)


def question(ctx: Ctx) -> str:
    wanted, state, currencies = missing(ctx), ctx.state, ctx.deps.currencies
    sentences = [_say(ctx, "ask_interests")] if "interests" in wanted else []
    if state.doubt:
        sentences.append(_say(ctx, state.doubt))
    elif needs_other_currency(ctx):
        sentences.append(_say(ctx, "ask_currency", currencies=_listed(ctx, currencies, "or")))
        for code in currencies:
            note_missing_rate(ctx, code)
        return _reply(ctx, sentences, wanted, currencies[0] if len(currencies) == 1 else None)
    elif "budget" in wanted:
        sentences.append(_say(ctx, "ask_budget"))
    return _reply(ctx, sentences, wanted)


def done(ctx: Ctx) -> str:
    state = ctx.state
    kind = "done_cheaper" if state.cheaper_than else "done"
    found = _say(ctx, kind, count=len(state.search.cards), budget=_budget(ctx))
    return _reply(ctx, [found, *_gaps(ctx), _say(ctx, "go_on")])


def too_few(ctx: Ctx) -> str:
    count = len(ctx.state.search.cards)
    found = _say(ctx, ("found_none", "found_one", "found_two")[count], budget=_budget(ctx))
    return _reply(ctx, [found, *_gaps(ctx), *_advice(ctx, FEWEST_CARDS - count)], ["interests", "budget"])


def stores_down(ctx: Ctx) -> str:
    note_stores(ctx)
    return _reply(ctx, [_say(ctx, "stores_down", stores=_listed(ctx, ctx.state.search.failed))])


def _gaps(ctx: Ctx) -> Iterator[str]:
    search = ctx.state.search
    if unmatched := unmatched_interests(search, ctx.state.profile.interests):
        yield _say(ctx, "unmatched", interests=_listed(ctx, unmatched))
    if search.failed:
        yield _say(ctx, "partial", stores=_listed(ctx, search.failed))


def _advice(ctx: Ctx, short: int) -> list[str]:
    """Say which requirements the products that were found missed, or what budget would be enough."""
    profile, currency = ctx.state.profile, budget_currency(ctx) or ""
    misses = near_misses(ctx.state.search.candidates, Requirements.of(ctx))
    if len(dearer := misses.get(("budget",), [])) >= short:
        product = dearer[short - 1].product
        if enough := ctx.deps.convert(product.price, product.currency, currency):
            return [_say(ctx, "enough_at", budget=_money(Decimal(math.ceil(enough)), currency))]
    facts = {"country": profile.country, "date": profile.event_date, "avoid": _listed(ctx, profile.avoid)}
    obstacles = [group[0] for group in misses if len(group) == 1] or [*min(misses, key=len, default=())]
    return [*(_say(ctx, f"missed_{obstacle}", **facts) for obstacle in obstacles[:2]), _say(ctx, "ask_more")]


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
    return f"{amount} {currency}"


def _listed(ctx: Ctx, names: Sequence[str], joint: str = "and") -> str:
    *first, last = names or [""]
    return _say(ctx, joint, first=", ".join(first), last=last) if first else last


def _say(ctx: Ctx, sentence: str, **facts: object) -> str:
    return sentences()[sentence][ctx.state.profile.language].format(**facts)


@cache
def sentences() -> dict[str, dict[str, str]]:
    text = files("phasegate.graphs.gifts").joinpath("replies.yaml").read_text(encoding="utf-8")
    loaded: dict[str, dict[str, str]] = yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    return loaded
