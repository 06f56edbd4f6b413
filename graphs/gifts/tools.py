"""The gift finder's four tools, one for each phase. They only read and propose, and flow.py changes the state."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, WithJsonSchema

from phasegate import OneOf, tool
from phasegate.graphs.gifts.profile import MAX_TERM_LENGTH, MAX_TERMS
from phasegate.graphs.gifts.ranking import candidates_to_keep, choose
from phasegate.graphs.gifts.reading import search_words
from phasegate.graphs.gifts.relevance import FAIR_FIT, GOOD_FIT, RelevanceScorer
from phasegate.graphs.gifts.requirements import Requirements
from phasegate.graphs.gifts.state import FEWEST_CARDS, MOST_SEARCHES, Candidate, Ctx, Search
from phasegate.graphs.gifts.store import Product
from phasegate.graphs.gifts.stores import STORE_SECONDS

MAX_QUERY = 200
_MOST_INTERESTS = 6
_DEPTHS = (40, 120, 300)  # How many products to ask each store for in the first, second and third search.


def _as_words(given: object) -> list[str]:
    items = given.split(",") if isinstance(given, str) else given if isinstance(given, list) else []
    return [item[:MAX_TERM_LENGTH] for item in items[:MAX_TERMS] if isinstance(item, str)]


def _usable_descriptions(given: object) -> object:
    if not isinstance(given, list):
        return given
    cards = (card for card in given if isinstance(card, dict) and isinstance(card.get("short_description"), str))
    return [{**card, "id": str(card.get("id"))} for card in cards]


# These types accept malformed values, which are dropped later. Rejecting the call would cost another model call.
Words = Annotated[list[str], BeforeValidator(_as_words)]
Text = Annotated[Any, WithJsonSchema({"type": "string"})]
Number = Annotated[Any, WithJsonSchema({"type": "number"})]


class Found(BaseModel):
    """The result of a search. The candidates are kept out of the journal, and are not shown to the model."""

    matches: int
    failed: list[str]
    candidates: list[Candidate] = Field(exclude=True)


class Shortlist(BaseModel):
    ids: list[str]
    chosen: list[Candidate] = Field(exclude=True)


class Description(BaseModel):
    id: str
    short_description: str


def requests(ctx: Ctx) -> dict[str, str]:
    """What a message may ask for. There is nothing to choose from until the profile has something in it."""
    profile, has_cards = ctx.state.profile, bool(ctx.state.recent_cards)
    possible = {
        "details": (profile.interests, "gives or changes details"),
        "others": (has_cards, "wants to see other gifts"),
        "cheaper": (has_cards, "wants cheaper gifts, and names no amount"),
        "about": (has_cards, "asks about or likes a gift that was shown"),
        "not_that": (has_cards, "turns down one gift that was shown"),
        "again": (ctx.state.seen, "wants the first gifts again"),
        "another_person": (profile.interests, "now wants a gift for someone else"),
        "no_date": (profile.event_date, "takes back the date"),
        "no_country": (profile.country, "takes back the country"),
        "no_minimum": (profile.budget_min, "takes back the minimum price"),
    }
    return {name: label for name, (applies, label) in possible.items() if applies}


def gift_ids(ctx: Ctx) -> list[str]:
    return [card.id for card in ctx.state.recent_cards]


# The amounts are not `Quoted`, because released callers give them as numbers. verification.py checks each argument.
@tool
def save_profile(
    interests: Annotated[Words | None, "The recipient's hobbies: what they like or often do."] = None,
    budget_max: Number = None,
    budget_min: Number = None,
    currency: Annotated[Text, "ISO code."] = None,
    age: Annotated[Number, "For a child or teenager, a guess will do."] = None,
    gender: Text = None,
    relationship: Text = None,
    occasion: Text = None,
    event_date: Annotated[Text, "YYYY-MM-DD."] = None,
    country: Annotated[Text, "To deliver to."] = None,
    avoid: Annotated[Words | None, "What the customer ruled out."] = None,
    language: Annotated[Text, "ISO 639-1 code of the customer's message."] = None,
    request: Annotated[str | None, OneOf(requests)] = None,
    gift_id: Annotated[str | None, OneOf(gift_ids), "The shown gift that the message is about."] = None,
) -> dict[str, Any]:
    """The customer wants a gift, or says or asks anything about one. Save what they said."""
    return {name: value for name, value in locals().items() if value is not None}


@tool(timeout=STORE_SECONDS + 3, retries=0)
async def search_gifts(ctx: Ctx, query: str, store: str | None = None) -> Found:
    """Search all stores, or one."""
    search, requirements = ctx.state.search, Requirements.of(ctx)
    # Skip stores that already failed, since a slow one would use up its timeout again.
    names = [name for name in ctx.deps.names if name not in search.failed]
    if store in names and search.count == 0:
        names = [store]
    # Each interest is also searched for by itself, so that neither a poor query nor a popular interest hides one.
    queries = [query[:MAX_QUERY], *map(query_for, requirements.interests[:_MOST_INTERESTS])]
    queries += query[:MAX_QUERY].split(",")[: max(_MOST_INTERESTS + 1 - len(queries), 0)]
    answers = await ctx.deps.search(
        names,
        [*dict.fromkeys(filter(str.strip, queries))],
        budget=requirements.most,
        limit=_DEPTHS[min(search.count, MOST_SEARCHES - 1)],
    )
    return await asyncio.to_thread(_score, answers, query[:MAX_QUERY], RelevanceScorer(ctx.state), requirements)


@tool
def filter_and_score_gifts(ctx: Ctx, prefer: Words | None = None, avoid: Words | None = None) -> Shortlist:
    """Pick the best of what was found."""
    chosen = choose(ctx.state.search.candidates, Requirements.of(ctx), prefer or (), avoid or ())
    return Shortlist(ids=[candidate.product.id for candidate in chosen], chosen=chosen)


@tool
def format_gift_cards(cards: Annotated[list[Description], BeforeValidator(_usable_descriptions)]) -> dict[str, str]:
    """Describe each gift."""
    # If the model describes one id twice, the first description wins.
    return {card.id: card.short_description for card in reversed(cards)}


def gathered(ctx: Ctx, answers: Sequence[Found]) -> Search:
    """Return the search so far, with the results of one more step added."""
    so_far = ctx.state.search
    found = [candidate for answer in answers for candidate in answer.candidates]
    return Search(
        count=so_far.count + 1,
        failed=sorted({*so_far.failed, *(store for answer in answers for store in answer.failed)}),
        candidates=candidates_to_keep([*so_far.candidates, *found], Requirements.of(ctx)),
        cards=so_far.cards,
    )


def query_for(interest: str) -> str:
    return " ".join(search_words(interest))[:MAX_QUERY]


def _score(
    answers: Mapping[str, list[Product] | None], query: str, scorer: RelevanceScorer, requirements: Requirements
) -> Found:
    products = {(store, product.id): product for store, found in answers.items() for product in found or ()}

    def scored() -> list[Candidate]:
        return [each for (store, _), product in products.items() if (each := scorer.candidate(store, product))]

    matches = scored()
    counts = {name: sum(each.fit.get(name, 0) >= FAIR_FIT for each in matches) for name in requirements.interests}
    is_the_models = query not in map(query_for, requirements.interests)
    if is_the_models and (lacking := [name for name, count in counts.items() if count < FEWEST_CARDS]):
        scorer.count_query(query, lacking)
        matches = scored()
    if requirements.seen:  # A weak match can make up a first set of cards, but is not worth a second.
        matches = [each for each in matches if max(each.fit.values()) >= GOOD_FIT]
    failed = [store for store, found in answers.items() if found is None]
    return Found(matches=len(matches), failed=failed, candidates=candidates_to_keep(matches, requirements))
