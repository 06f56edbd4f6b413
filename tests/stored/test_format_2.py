"""Runs that were stored in format 2 must open and go on. Never edit the databases to make this pass."""

import json
from datetime import UTC, datetime

from tests.stored.format_2 import FOLDER, PAGES, options
from tests.stored.test_releases import load
from tests.support.flows import advance
from tests.support.travel import Desk, ana, cy, ops


async def test_every_run_goes_on_from_where_it_was_and_no_write_is_repeated(db_url, open_engine):
    stem, desk = FOLDER / ("sqlite" if db_url.startswith("sqlite") else "postgres"), Desk()
    known = json.loads(stem.with_suffix(".json").read_text())
    load(db_url, stem.with_suffix(".sql").read_text(encoding="utf-8"))
    desk.made, desk.receipts = [*known["made"]], known["receipts"]
    flows, schedules = options()
    engine = await open_engine(*flows, deps=desk, schedules=schedules)
    advance(engine, seconds=(datetime.fromisoformat(known["made_at"]) - datetime.now(UTC)).total_seconds() + 60)
    assert await engine.stranded(caller=ops) == []
    assert [each.used for each in await engine.caps(caller=ops)] == [30]

    await engine.signal("covered", "visa", caller=ana)
    await engine.decide((await engine.get("voted", caller=ops)).approval.id, approve=True, caller=cy)
    assert (await engine.get("held", caller=ana)).pause == (await engine.pauses(caller=ops))[0].id
    await engine.unpause("capped", caller=ops)
    assert (await engine.back("large", "note", caller=ops)).state["pages"] == [*PAGES[:50], "A note", *PAGES[50:]]
    await engine.tick()

    left = {run.id: run.status for run in await engine.list(caller=ops) if run.status != "completed"}
    assert left == {"undoing": "cancelled", "large": "needs_input"}
    assert (sorted(desk.made[len(known["made"]) :]), desk.doubled) == (["charge 100", "held", "hotel 100", "x"], [])
    assert [run.id for run in await engine.list(where={"cents": 100}, caller=ops)] == ["covered"]
    advance(engine, days=366)
    assert [run.output for run in await engine.tick()] == ["rent"]
