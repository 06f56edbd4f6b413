"""Keep databases with runs in the middle of all that format 2 added: `python -m tests.stored.format_2`.

The runs belong to the workflows below, so a change to those must be one that stored runs fit.
"""

import asyncio
import json
import tempfile
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from phasegate import Cap, Engine, Schedule
from tests.engine.test_load import notebook
from tests.nodes.writes.test_children import claims
from tests.stored.make_release import dump_postgres, dump_sqlite
from tests.support.postgres import Postgres
from tests.support.travel import Desk, ana, ben, cy, lines, ops, payables, payouts, travel

FOLDER = Path(__file__).with_name("format-2")
PAGES = [f"Page {number}. " * 40 for number in range(100)]


def options():
    """The Engine's workflows and schedules."""
    capped = payouts("capped", caps=[Cap("daily", 50, amount=lambda cents: cents)], capped="capped")
    flows = [
        travel(between=lambda ctx: "visa"),
        payables(approval={"approvals": 2}),
        claims(payouts()),
        capped,
        notebook(),
    ]
    return flows, [Schedule("yearly", capped, cron="0 0 1 1 *", caller=ana, state={"cents": 1, "payee": "rent"})]


async def make_runs(engine, desk):
    for run_id, cents in (("covered", 100), ("undoing", 200)):
        await engine.start("travel", state={"trip": {"cents": cents}}, caller=ana, id=run_id)
        await engine.send(run_id, "yes", caller=ana)
    desk.pends = {"undo flight 200", "b", "child"}
    await engine.cancel("undoing", caller=ana)
    for run_id, payees, voters in (("voted", "x", [ben]), ("batch", "abc", [ben, cy])):
        run = await engine.start("payables", state=lines(*payees), caller=ana, id=run_id)
        for voter in voters:
            await engine.decide(run.approval.id, approve=True, caller=voter)
    await engine.start("claims", state={"payees": ["child", "twin"]}, caller=ana, id="parent")
    await engine.start("capped", state={"payee": "first"}, caller=ana, id="counted")
    await engine.pause("capped", caller=ops, reason="Audit")
    await engine.start("capped", state={"cents": 15, "payee": "held"}, caller=ana, id="held")
    await engine.start("notebook", state={"pages": PAGES}, caller=ana, id="large")
    await engine.send("large", "A note", caller=ana)


async def make(url, dump, stem):
    flows, schedules = options()
    async with Engine(url, flows, deps=(desk := Desk()), schedules=schedules, migrate=True) as engine:
        await make_runs(engine, desk)
    stem.with_suffix(".sql").write_text(dump(), encoding="utf-8")
    known = {"made_at": datetime.now(UTC).isoformat(), "made": desk.made, "receipts": desk.receipts}
    stem.with_suffix(".json").write_text(json.dumps(known, indent=1) + "\n")


if __name__ == "__main__":
    FOLDER.mkdir()  # what a release has stored is never made again
    with tempfile.TemporaryDirectory() as scratch, Postgres() as server:
        file = Path(scratch, "runs.db")
        asyncio.run(make(f"sqlite:///{file}", partial(dump_sqlite, file), FOLDER / "sqlite"))
        asyncio.run(make(server.url(), partial(dump_postgres, server), FOLDER / "postgres"))
