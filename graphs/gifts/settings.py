"""The `gifts:` section of the settings."""

from decimal import Decimal
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, field_validator

from phasegate.graphs.gifts.catalog import StoreSettings
from phasegate.graphs.gifts.catalog.currencies import CODES
from phasegate.graphs.limits import Count, LimitSettings, Seconds

MAX_STORES = 50

Rate = Annotated[Decimal, Field(ge=Decimal("1e-9"), le=10**9)]


class GiftLimits(LimitSettings):
    steps: Count = 12
    seconds: Seconds = 15


class GiftSettings(BaseModel):
    """The gift finder's stores, exchange rates and limits."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    limits: GiftLimits = GiftLimits()
    stores: tuple[StoreSettings, ...] = Field(default=(), max_length=MAX_STORES, description="With none, the sample.")
    rates: dict[str, Rate] = Field(default_factory=dict, description="`EUR/USD: 1.08` says that 1 EUR is 1.08 USD.")

    @field_validator("stores")
    @classmethod
    def _distinct_names(cls, stores: tuple[StoreSettings, ...]) -> tuple[StoreSettings, ...]:
        names = [store.name.casefold() for store in stores]
        for store in stores:
            if names.count(store.name.casefold()) > 1:
                raise ValueError(f"two stores are named {store.name!r}. Give each its own `name`")
        return stores

    @field_validator("rates")
    @classmethod
    def _currency_pairs(cls, rates: dict[str, Decimal]) -> dict[str, Decimal]:
        for pair in rates:
            one, _, other = pair.upper().partition("/")
            if one == other or one not in CODES or other not in CODES:
                raise ValueError(f"{pair!r} is not a pair of currencies. Write `EUR/USD: 1.08` if 1 EUR is 1.08 USD")
        return {pair.upper(): rate for pair, rate in rates.items()}
