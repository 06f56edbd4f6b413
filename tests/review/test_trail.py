import json

import pytest

from phasegate.errors import InvalidInput
from tests.support.flows import ANA, OPS, Bank, advance, journal, library, payouts


async def test_a_run_is_drawn_with_its_visits_its_times_and_where_it_stands(quick_engine):
    engine = await quick_engine(flow := payouts(), deps=Bank())
    run = await engine.start(flow, "hello", caller=ANA)
    advance(engine, hours=3)
    await engine.send(run.id, "300", caller=ANA)
    await engine.send(run.id, "yes", caller=ANA)
    events = await journal(engine, run)

    trail = json.loads(flow.draw("json", run=events))["run"]
    assert trail["status"] == "needs_approval"
    assert [stay["phase"] for stay in trail["path"]] == ["read", "ask", "read", "check", "confirm", "approve"]
    boxes = {line.split()[0]: line for line in flow.draw("dot", run=events).splitlines() if "<table" in line}
    assert "2 visits" in boxes["p_read"]
    assert "1 visit, 3.0 h" in boxes["p_ask"]
    assert "now here: needs_approval" in boxes["p_approve"]
    assert "visit" not in boxes["p_pay"]

    await engine.back(run.id, "ask", caller=OPS)
    assert 'p_approve -->|"back"| p_ask' in flow.draw(run=await journal(engine, run))
    assert "which this version lacks" in library().draw(run=events)
    with pytest.raises(InvalidInput, match="whole journal"):
        flow.draw(run=events[1:])
