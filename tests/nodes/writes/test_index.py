from decimal import Decimal

import pytest

from phasegate import Caller
from phasegate.errors import InvalidInput
from tests.support.travel import ana, booked, ops, payouts, travel


async def test_a_run_is_found_by_its_indexed_values_and_its_references(on_both):
    engine = await on_both(travel())
    run = await booked(engine)
    await engine.start("travel", state={"trip": {"cents": 7}}, caller=ana)
    for where in ({"cents": 500}, {"cents": Decimal("500.0")}, {"reference": "ref-2", "cents": "500"}):
        assert [each.id for each in await engine.list(where=where, caller=ops)] == [run.id]
    assert await engine.list(where={"reference": "ref-2", "cents": 7}, caller=ops) == []
    assert await engine.list(where={"cents": 500}, caller=Caller("bo")) == []


@pytest.mark.parametrize("given", [{str(n): n for n in range(51)}, {"note": "x" * 201}, {"cents": {"a": 1}}])
async def test_an_index_past_its_limits_is_refused_before_anything_is_written(harness, desk, given):
    engine = await harness(payouts(flow={"index": lambda ctx: given}))
    assert ((await engine.start("payouts", caller=ana)).status, desk.made) == ("error", [])
    with pytest.raises(InvalidInput):
        await engine.list(where=given, caller=ops)
