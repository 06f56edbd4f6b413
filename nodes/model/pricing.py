"""What a model's tokens cost: by the host's own price, or else by the genai-prices table."""

from collections.abc import Callable
from decimal import Decimal

from phasegate.core.limits import Price

Tariff = Callable[[int, int, int], Decimal]
"""US dollars for input tokens, output tokens, and the input tokens that were read from a cache."""


def find_tariff(name: str, given: Price | None) -> Tariff | None:
    if given is not None:
        per_input, per_output = (Decimal(str(price)) / 1_000_000 for price in (given.input, given.output))
        return lambda read, written, _: read * per_input + written * per_output
    from genai_prices import Usage, calc_price

    def ask_table(ref: str) -> Tariff | None:
        try:
            found = calc_price(Usage(input_tokens=1), ref)
        except LookupError:
            return None
        return lambda read, written, cached: (
            found.model.calc_price(
                Usage(input_tokens=read, output_tokens=written, cache_read_tokens=min(cached, read)), found.provider
            ).total_price
        )

    return ask_table(name) or ask_table(name.rpartition("/")[2])  # routers write "openai/gpt-..."
