import pytest
from genai_prices import Usage, calc_price

from phasegate.nodes.chat.pricing import find_tariff


@pytest.mark.parametrize("name", ["gpt-4o", "gpt-6-luna", "gemini-2.5-pro", "claude-sonnet-4-5"])
def test_the_remembered_rates_give_the_tables_own_prices_on_both_sides_of_a_tier(name):
    tariff = find_tariff(name, None)
    for read, written, cached in [
        (0, 0, 0),
        (7, 3, 0),
        (1_234, 56, 1_024),
        (200_000, 9, 5),
        (200_001, 9, 5),
        (300_000, 1, 0),
    ]:
        usage = Usage(input_tokens=read, output_tokens=written, cache_read_tokens=cached)
        assert tariff(read, written, cached) == calc_price(usage, name).total_price
