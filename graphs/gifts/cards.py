"""Builds the product cards. Everything on a card comes from a store, except that a model may write the description."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal

from phasegate.graphs.gifts.catalog.currencies import places
from phasegate.graphs.gifts.catalog.stemming import terms
from phasegate.graphs.gifts.catalog.text import key, plain
from phasegate.graphs.gifts.profile_updates import unread_messages
from phasegate.graphs.gifts.state import MAX_DESCRIPTION, Candidate, Card, Ctx

_MARKDOWN = re.compile(r"[*`]|^#+ ")
# Links and prices must come from the store, so a model's description that has one is discarded.
_LINK_OR_PRICE = re.compile(
    r"://|www\.|\]\(|\w\.(?:com|net|org|example)\b|[$€£¥] ?\d"
    r"|\d ?(?:[$€£円]|(?:usd|eur|gbp|dollars?|d[oó]lar(?:es)?|euros?|reais)\b)",
    re.I,
)


def cards_for(chosen: Sequence[Candidate]) -> list[Card]:
    cards: dict[str, Card] = {}
    for candidate in chosen:
        product, title = candidate.product, plain(candidate.product.title, 300)
        card_id = product.id
        while card_id in cards:  # Two stores may use the same id.
            card_id = f"{candidate.store}:{card_id}"
        cards[card_id] = Card(
            id=card_id,
            title=title,
            short_description=_about(product.description, title) or plain(title, MAX_DESCRIPTION) or "-",
            price=padded_price(product.price, product.currency),
            currency=product.currency,
            image_url=product.image_url,
            purchase_url=product.purchase_url,
        )
    return [*cards.values()]


def _about(description: str, title: str) -> str:
    """Join a list of selling points into prose, skipping the boilerplate that marketplaces put before them."""
    points, named = description.split(" | "), set(terms(title))
    if len(points) == 1:
        return description
    shared = [min(len(named.intersection(terms(point))), 2) for point in points]  # One shared word may be chance.
    first = shared.index(max(shared))
    return " ".join(f"{point}." if point[-1:].isalnum() else point for point in points[first:])


def described(cards: Sequence[Card], descriptions: Mapping[str, str]) -> list[Card]:
    """Give the cards the model's descriptions. A card keeps the store's description if the model's is unusable."""

    def describe(card: Card) -> Card:
        text = plain(_MARKDOWN.sub("", descriptions.get(card.id, "")[:2_000]), MAX_DESCRIPTION, any_tag=True)
        says_something = any(map(str.isalpha, text)) and key(text) != key(card.title)  # Small models copy the title.
        return card.described(text) if says_something and not _LINK_OR_PRICE.search(text) else card

    return [describe(card) for card in cards]


def padded_price(price: Decimal, currency: str) -> Decimal:
    """Pad a price to its currency's decimal places, so that 29.9 becomes 29.90. It is never rounded."""
    usual = Decimal(f"{price:.{places(currency)}f}")
    return usual if usual == price else price


def output(ctx: Ctx) -> dict[str, object]:
    """Build the run's output. It has no cards while a message is unread, since they would answer an older request."""
    cards = [] if unread_messages(ctx) else ctx.state.search.cards
    return {"gifts": [card.model_dump(mode="json", by_alias=True) for card in cards]}
