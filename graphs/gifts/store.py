"""The interface between the gift finder and a shop."""

from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from typing import Annotated, Protocol

from pydantic import BaseModel, ConfigDict, Field

WebLink = Annotated[str, Field(pattern=r"(?i)^https?://\S+$", max_length=2_000)]


class Product(BaseModel):
    """Something for sale, with all that a card shows."""

    model_config = ConfigDict(frozen=True)

    id: str = Field(min_length=1, max_length=200)
    title: str = Field(min_length=1, max_length=300)
    description: str = Field(default="", max_length=1_000)
    price: Decimal = Field(gt=0)
    currency: str = Field(pattern=r"^[A-Z]{3}$")
    image_url: WebLink
    purchase_url: WebLink
    categories: tuple[str, ...] = Field(default=(), max_length=40, description="Category names and tags.")
    ships_to: tuple[str, ...] = Field(default=(), description="ISO 3166 alpha-2 codes; empty if not stated.")
    delivery_days: int | None = Field(default=None, ge=0)


class Store(Protocol):
    """A shop that can be searched. Implement this to add your own."""

    @property
    def name(self) -> str:
        """The name that identifies it among the stores."""

    @property
    def currencies(self) -> Collection[str]:
        """The currencies that its prices are in."""

    async def search(self, query: str, *, budget: Mapping[str, Decimal], limit: int) -> Sequence[Product]:
        """Return the products that match any of the keywords, best first.

        Put matches within the budget before dearer ones. The budget is only a hint, since the workflow filters the
        results again.

        Args:
            query: Keywords, separated by spaces.
            budget: The most that the customer will pay, in each currency.
            limit: The most products to return.
        """
