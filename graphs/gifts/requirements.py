"""Turns the profile into the requirements that a product must meet."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, Self

from phasegate.graphs.gifts.catalog.text import key, plain
from phasegate.graphs.gifts.state import Candidate, Ctx

Obstacle = Literal["currency", "budget", "minimum", "country", "date", "avoid", "seen"]

_CENT = Decimal("0.01")
_OPTION = (
    r"(?:size )?(?:x{0,3}[sl]|m|small|medium|(?:x-|extra )?large"
    r"|black|white|gr[ae]y|red|blue|navy|green|yellow|orange|pink|purple|brown|beige|silver|gold)"
)
_VARIANT = re.compile(rf"(?:(?: [-–/] |, ?| ?\(|[-/]){_OPTION}\)?){{1,3}}$", re.I)


def identity(title: str) -> str:
    """Reduce a title to what is the same across stores, sizes and colours."""
    return key(_VARIANT.sub("", title)) or title


def budget_currency(ctx: Ctx) -> str | None:
    """Return the currency that the customer stated, or else the stores' currency if they all use the same one."""
    currencies = ctx.deps.currencies
    return ctx.state.profile.currency or (currencies[0] if len(currencies) == 1 else None)


def in_store_currencies(ctx: Ctx, amount: Decimal | None) -> dict[str, Decimal]:
    """Convert an amount from the budget's currency to each of the stores' currencies for which there is a rate."""
    if amount is None or (source := budget_currency(ctx)) is None:
        return {}
    converted = {code: ctx.deps.convert(amount, source, code) for code in ctx.deps.currencies}
    return {code: value for code, value in converted.items() if value is not None}


@dataclass(frozen=True)
class Requirements:
    """What a product must satisfy. It is built from the state alone, so a model's arguments cannot loosen it.

    `most` and `least` map each currency to a price limit.
    """

    interests: tuple[str, ...]
    most: dict[str, Decimal]
    least: dict[str, Decimal]
    country: str | None = None
    days: int | None = None
    thrifty: bool = False
    seen: frozenset[str] = frozenset()

    @classmethod
    def of(cls, ctx: Ctx) -> Self:
        profile, cheaper_than = ctx.state.profile, ctx.state.cheaper_than
        days = (profile.event_date - ctx.now.date()).days if profile.event_date else -1
        return cls(
            interests=profile.interests,
            most=in_store_currencies(ctx, cheaper_than - _CENT if cheaper_than else profile.budget_max),
            least=in_store_currencies(ctx, None if cheaper_than else profile.budget_min),
            country=profile.country,
            days=days if days >= 0 else None,
            thrifty=cheaper_than is not None,
            seen=frozenset(identity(card.title) for card in ctx.state.seen),
        )

    def obstacles(self, candidate: Candidate) -> list[Obstacle]:
        """List the requirements that a product misses. One passes if the store does not say, as for delivery."""
        product = candidate.product
        found: dict[Obstacle, object] = {
            "currency": product.currency not in self.most,
            "budget": product.price > self.most.get(product.currency, product.price),
            "minimum": product.price < self.least.get(product.currency, 0),
            "country": self.country and product.ships_to and self.country not in product.ships_to,
            "date": self.days is not None and (product.delivery_days or 0) > self.days,
            "avoid": candidate.unwanted,
            "seen": self.seen and identity(plain(product.title, 300)) in self.seen,
        }
        return [obstacle for obstacle, stands in found.items() if stands]

    def share(self, candidate: Candidate) -> Decimal:
        """Return the price as a fraction of the budget, which can be compared across currencies."""
        most = self.most.get(candidate.product.currency)
        return candidate.product.price / most if most else Decimal("Infinity")
