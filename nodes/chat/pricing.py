"""What a model's tokens cost: by the host's own price, or else by the genai-prices table."""

import time
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache

from phasegate.core.limits import Price

Tariff = Callable[[int, int, int], Decimal]
"""US dollars for input tokens, output tokens, and the input tokens that were read from a cache."""


def find_tariff(name: str, given: Price | None) -> Tariff | None:
    if given is None:
        return _from_table(name) or _from_table(name.rpartition("/")[2])  # routers write "openai/gpt-..."
    per_input, per_output = (Decimal(str(price)) / 1_000_000 for price in (given.input, given.output))
    return lambda read, written, _: read * per_input + written * per_output


def _from_table(name: str) -> Tariff | None:
    from genai_prices import Usage, calc_price

    try:
        found = calc_price(Usage(input_tokens=1), name)
    except LookupError:
        return None

    def price(read: int = 0, written: int = 0, cached: int = 0) -> Decimal:
        usage = Usage(input_tokens=read, output_tokens=written, cache_read_tokens=cached)
        return found.model.calc_price(usage, found.provider).total_price

    # The table is slow to ask, and its rates change only with the hour and with thousands of input tokens.
    @lru_cache(maxsize=64)
    def rates(size: int, _quarter_hour: int) -> tuple[Decimal, Decimal, Decimal, Decimal]:
        fee, plain = price(), price(size)
        return fee, (plain - fee) / size, price(size, written=1) - plain, (price(size, cached=size) - plain) / size

    def tariff(read: int, written: int, cached: int) -> Decimal:
        fee, per_input, per_output, per_cached = rates(max(-(-read // 1_000), 1) * 1_000, int(time.time() // 900))
        return fee + read * per_input + written * per_output + min(cached, read) * per_cached

    return tariff
