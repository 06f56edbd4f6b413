"""Finds interests to offer a customer who has named none, or none that the stores can serve."""

from collections import Counter
from collections.abc import Sequence

from phasegate.graphs.gifts.reading import topics
from phasegate.graphs.gifts.reading.lexicon import translated
from phasegate.graphs.gifts.reading.terms import distinct, not_ruled_out, without
from phasegate.graphs.gifts.relevance import RelevanceScorer, Text
from phasegate.graphs.gifts.requirements import Requirements
from phasegate.graphs.gifts.state import FEWEST_CARDS, Candidate, Ctx

MOST_SUGGESTIONS = 8
_LONGEST = 40
_FOR_ADULTS = ("cooking", "books", "music", "gardening", "travel", "sport", "coffee", "board games", "chocolate", "tea")
_FOR_THE_YOUNG = ("art", "science", "music", "video games", "sport", "books", "puzzles", "board games", "animals")
_ALSO = ("jewellery", "beauty", "gadgets", "decor", "toys", "crafts", "clothing", "hiking")


async def suggestions(ctx: Ctx, first: Sequence[str] = ()) -> list[str]:
    """List interests for which the stores have gifts that meet the request, after those in `first`."""
    profile, requirements, scorer = ctx.state.profile, Requirements.of(ctx), RelevanceScorer(ctx.state)
    tried = {topic for interest in profile.interests for topic in topics(interest)}
    popular = _FOR_THE_YOUNG if scorer.is_for_a_minor else _FOR_ADULTS
    wanted = not_ruled_out((topic for topic in (*popular, *_ALSO) if not topics(topic) & tried), profile.avoid)
    stores = [name for name in ctx.deps.names if name not in ctx.state.search.failed]
    queries = [" ".join(wanted[start::3]) for start in range(3)]
    answers = await ctx.deps.search(stores, [*filter(None, queries)], budget=requirements.most, limit=100)
    found = {(store, product.id): product for store, products in answers.items() for product in products or ()}
    suitable = [
        product
        for (store, _), product in found.items()
        if not scorer.is_barred(product)
        and {*requirements.obstacles(Candidate(store=store, product=product, fit={}))} <= {"currency"}
    ]
    labels = [Text(product.title, *product.categories) for product in suitable]
    counts = {topic: sum(label.mentions(topic) for label in labels) for topic in wanted}
    stocked = [topic for topic in wanted if counts[topic] >= FEWEST_CARDS]
    # A shop that has little of our topics is described by its own categories.
    shelves = Counter(name for product in suitable for name in product.categories[:1] if len(name) <= _LONGEST)
    own = [name for name, count in shelves.most_common() if count >= FEWEST_CARDS and not topics(name) & tried]
    # With no interest yet, any choice is a way on: the search that follows will say what else stands in the way.
    offered = [translated(each, profile.language) for each in stocked or (() if own or profile.interests else wanted)]
    names = without(distinct([*first, *offered, *(own if len(stocked) < 4 else ())]), profile.interests)
    return [name[:1].upper() + name[1:] for name in not_ruled_out(names, profile.avoid)[:MOST_SUGGESTIONS]]
