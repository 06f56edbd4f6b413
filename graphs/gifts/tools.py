"""The gift finder's four tools, one for each phase. They only read and propose, and flow.py changes the state."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, WithJsonSchema

from phasegate import tool
from phasegate.graphs.gifts.profile import MAX_TERM_LENGTH, MAX_TERMS
from phasegate.graphs.gifts.ranking import candidates_to_keep, choose
from phasegate.graphs.gifts.reading import search_words
from phasegate.graphs.gifts.relevance import RelevanceScorer
from phasegate.graphs.gifts.requirements import Requirements
from phasegate.graphs.gifts.state import MOST_SEARCHES, Candidate, Ctx, Search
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


@tool
def save_profile(
    interests: Words | None = None,
    budget_max: Number = None,
    budget_min: Number = None,
    currency: Text = None,
    age: Number = None,
    gender: Text = None,
    relationship: Text = None,
    occasion: Text = None,
    event_date: Text = None,
    country: Text = None,
    avoid: Words | None = None,
) -> dict[str, object]:
    """Save what the customer said."""
    # The budget is left out on purpose: models invent and misread amounts, so only the rules read it.
    proposal = {
        "interests": interests,
        "age": age,
        "gender": gender,
        "relationship": relationship,
        "occasion": occasion,
        "event_date": event_date,
        "country": country,
        "avoid": avoid,
    }
    return {name: value for name, value in proposal.items() if value is not None}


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
    answers = await ctx.deps.search(
        names,
        [*dict.fromkeys(filter(str.strip, queries))],
        budget=requirements.most,
        limit=_DEPTHS[min(search.count, MOST_SEARCHES - 1)],
    )
    return await asyncio.to_thread(_score, answers, RelevanceScorer(ctx.state.profile), requirements)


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


def _score(answers: Mapping[str, list[Product] | None], scorer: RelevanceScorer, requirements: Requirements) -> Found:
    products = {(store, product.id): product for store, found in answers.items() for product in found or ()}
    matches = [each for (store, _), product in products.items() if (each := scorer.candidate(store, product))]
    failed = [store for store, found in answers.items() if found is None]
    return Found(matches=len(matches), failed=failed, candidates=candidates_to_keep(matches, requirements))
