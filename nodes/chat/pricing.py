"""What a model's tokens cost: by the host's own price, or else by the genai-prices table."""

import time
from collections.abc import Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Protocol

from phasegate.core.limits import Price
from phasegate.nodes.chat.names import split

_RESELLERS = {"aws.bedrock": "aws", "openrouter": "openrouter", "groq": "groq"}
"""Providers with names and prices of their own for other people's models, and what the table calls them."""


class Tariff(Protocol):
    def __call__(self, read: int, written: int, cached: int = 0, cache_writes: tuple[int, int] = (0, 0)) -> Decimal:
        """US dollars for input and output tokens. The rest are parts of the input, as `Answer` describes them."""


def given_price(name: str, prices: Mapping[str, Price]) -> Price | None:
    """The host may list a price under the model's bare name, or with its provider in front."""
    return prices.get(name) or next((price for key, price in prices.items() if split(key)[1] == name), None)


def find_tariff(name: str, given: Price | None, provider: str | None = None) -> Tariff | None:
    if given is None:
        resold = _from_table(name, _RESELLERS[provider]) if provider in _RESELLERS else None
        return resold or _from_table(name) or _from_table(name.rpartition("/")[2])  # routers write "openai/gpt-..."
    per_input, per_output = (Decimal(str(price)) / 1_000_000 for price in (given.input, given.output))
    return lambda read, written, cached=0, cache_writes=(0, 0): read * per_input + written * per_output


@lru_cache(maxsize=256)
def _from_table(name: str, seller: str | None = None) -> Tariff | None:
    from genai_prices import Usage, calc_price

    try:
        found = calc_price(Usage(input_tokens=1), name, provider_id=seller)
    except LookupError:
        return None

    def price(read: int = 0, **more: int) -> Decimal:
        return found.model.calc_price(Usage(input_tokens=read, **more), found.provider).total_price

    # The table is slow to ask, and its rates change only with the hour and with thousands of input tokens.
    @lru_cache(maxsize=64)
    def rates(size: int, _quarter_hour: int) -> tuple[Decimal, ...]:
        fee, plain, stored = price(), price(size), price(size, cache_write_tokens=size)
        extras = (
            price(size, cache_read_tokens=size) - plain,
            stored - plain,
            price(size, cache_write_tokens=size, cache_write_1h_tokens=size) - stored,
        )
        return fee, (plain - fee) / size, price(size, output_tokens=1) - plain, *(extra / size for extra in extras)

    def tariff(read: int, written: int, cached: int = 0, cache_writes: tuple[int, int] = (0, 0)) -> Decimal:
        fee, *each = rates(max(-(-read // 1_000), 1) * 1_000, int(time.time() // 900))
        counts = (read, written, *(min(part, read) for part in (cached, *cache_writes)))
        return fee + sum(count * rate for count, rate in zip(counts, each, strict=True))

    return tariff
