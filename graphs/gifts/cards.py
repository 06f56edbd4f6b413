"""Cards. All on them comes from a store, except a description that a model may write."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal

from phasegate.graphs.gifts.catalog.currencies import places
from phasegate.graphs.gifts.catalog.stemming import terms
from phasegate.graphs.gifts.catalog.text import key, plain
from phasegate.graphs.gifts.listening import unread
from phasegate.graphs.gifts.state import MAX_DESCRIPTION, Candidate, Card, Ctx

_MARKDOWN = re.compile(r"[*`]|^#+ ")
# Only the store may say where to buy and for how much.
_LINK_OR_PRICE = re.compile(
    r"://|www\.|\]\(|\w\.(?:com|net|org|example)\b|[$€£¥] ?\d|\d ?(?:[$€£円]|(?:usd|eur|gbp|dollars?|euros?|reais)\b)",
    re.I,
)


def cards_for(chosen: Sequence[Candidate]) -> list[Card]:
    cards: dict[str, Card] = {}
    for candidate in chosen:
        product, title = candidate.product, plain(candidate.product.title, 300)
        card_id = product.id
        while card_id in cards:  # two stores may number their products alike
            card_id = f"{candidate.store}:{card_id}"
        cards[card_id] = Card(
            id=card_id,
            title=title,
            short_description=_about(product.description, title) or plain(title, MAX_DESCRIPTION) or "-",
            price=as_priced(product.price, product.currency),
            currency=product.currency,
            image_url=product.image_url,
            purchase_url=product.purchase_url,
        )
    return [*cards.values()]


def _about(description: str, title: str) -> str:
    """A list of selling points, from the first that is about the product: marketplaces put boilerplate before it."""
    points, named = description.split(" | "), set(terms(title))
    if len(points) == 1:
        return description
    shared = [min(len(named.intersection(terms(point))), 2) for point in points]  # one word in common may be chance
    first = shared.index(max(shared))
    return " ".join(f"{point}." if point[-1:].isalnum() else point for point in points[first:])


def described(cards: Sequence[Card], descriptions: Mapping[str, str]) -> list[Card]:
    """The same cards. One with no usable description from the model keeps the store's."""

    def describe(card: Card) -> Card:
        text = plain(_MARKDOWN.sub("", descriptions.get(card.id, "")[:2_000]), MAX_DESCRIPTION, any_tag=True)
        says_something = any(map(str.isalpha, text)) and key(text) != key(card.title)  # small models copy the title
        return card.described(text) if says_something and not _LINK_OR_PRICE.search(text) else card

    return [describe(card) for card in cards]


def as_priced(price: Decimal, currency: str) -> Decimal:
    """29.9 as 29.90. Nothing is rounded away."""
    usual = Decimal(f"{price:.{places(currency)}f}")
    return usual if usual == price else price


def output(ctx: Ctx) -> dict[str, object]:
    """Cards chosen before the latest message are not an answer to it."""
    cards = [] if unread(ctx) else ctx.state.search.cards
    return {"gifts": [card.model_dump(mode="json", by_alias=True) for card in cards]}
