"""Grades the gift finder's cards and profile for `phasegate eval`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal, InvalidOperation
from typing import Any

from phasegate.graphs.gifts.store import Product
from phasegate.graphs.gifts.stores import Stores


async def listing(stores: Stores, card: Mapping[str, Any]) -> Product | None:
    """Find the store's own entry for a card. It must have the card's id, price and link."""
    answers = await stores.search(stores.names, [card["title"]], budget={}, limit=300)
    offered = (Decimal(card["price"]), card["currency"], card["purchaseUrl"])
    products = (product for found in answers.values() for product in found or ())
    return next(
        (p for p in products if card["id"].endswith(p.id) and (p.price, p.currency, p.purchase_url) == offered), None
    )


def gift_failures(
    offered: Sequence[tuple[str, Product | None]],
    mentions: Callable[[str, str], bool],
    *,
    at_least: int,
    at_most: int,
    min_price: Decimal | None,
    max_price: Decimal | None,
    about: Sequence[str],
    never: Sequence[str],
) -> Iterator[str]:
    """Describe each way in which the gifts miss a case's `expect.gifts`, whose keys are the keyword arguments.

    Args:
        offered: Each card's title, with the store's entry for it if there is one.
        mentions: Tells whether a text contains a word.
    """
    if not min(at_least, at_most) <= len(offered) <= at_most:
        yield f"There are {len(offered)} gifts, not {min(at_least, at_most)} to {at_most}."
    for title, product in offered:
        if product is None:
            yield f"No store lists {title!r} with the card's price and link."
            continue
        text = " ".join([product.title, product.description, *product.categories])
        if not (min_price or 0) <= product.price <= (max_price or product.price):
            yield f"{title!r} costs {product.price}, which is outside the budget."
        if about and not any(mentions(text, word) for word in about):
            yield f"{title!r} is not about {' or '.join(about)}."
        yield from (f"{title!r} has {word!r} in its listing." for word in never if mentions(text, word))


def profile_failures(expected: Mapping[str, object], profile: Mapping[str, object]) -> Iterator[str]:
    for name, value in expected.items():
        if _comparable(found := profile.get(name)) != _comparable(value):
            yield f"The profile's {name} is {found!r}, not {value!r}."


def _comparable(value: object) -> object:
    """Make 50 equal to "50.00", and ignore the case of text."""
    try:
        return number if (number := Decimal(str(value))).is_finite() else None
    except InvalidOperation:
        return value.casefold() if isinstance(value, str) else value
