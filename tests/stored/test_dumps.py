"""Every release must continue the runs that each earlier one stored. Never edit a dump to make these pass."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
from alembic import command
from sqlalchemy import MetaData, NullPool, create_engine

from phasegate import Caller, Status
from phasegate.checkpoints import schema
from phasegate.checkpoints.database import Database
from phasegate.errors import Conflict
from phasegate.migrations import REVISIONS
from tests.stored.flow import CLERK, MANAGER, OPERATOR, World, flow
from tests.support.flows import advance, journal

DUMPS = sorted(Path(__file__).parent.glob("*.json"))


def load(url, dump):
    """Make the tables as they were at the dump's revision, and fill them."""
    config, stored = schema._config(Database(url)), MetaData()
    with create_engine(url.replace("postgresql:", "postgresql+psycopg:"), poolclass=NullPool).begin() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, dump["revision"])
        stored.reflect(connection)
        for name, rows in dump["tables"].items():
            for row in rows:
                times = {key: datetime.fromisoformat(at) for key, at in row.items() if at and key.endswith("at")}
                connection.execute(stored.tables[name].insert(), row | times)


@pytest.fixture(params=DUMPS, ids=lambda path: path.stem)
async def restored(request, db_url, open_engine):
    """An engine on a dump, with its clock set back to when that was made; its world; and what it told the host."""
    dump, world, told = json.loads(request.param.read_text()), World(), []
    load(db_url, dump)
    engine = await open_engine(flow, deps=world, notify=told.append)
    advance(engine, seconds=(datetime.fromisoformat(dump["made_at"]) - datetime.now(UTC)).total_seconds())
    return engine, world, told


def test_there_is_a_dump_of_the_present_tables():
    assert any(path.name.startswith(f"tables-{REVISIONS[-1]}-") for path in DUMPS), "Run tests/stored/make.py."


async def test_a_stored_run_in_every_status_is_read_and_continued(restored):
    engine, world, _ = restored
    runs = {run.id: run for run in await engine.list(caller=OPERATOR, caller_id=CLERK.id)}
    assert {run_id: run.status for run_id, run in runs.items()} == {status.value: status for status in Status}
    assert await engine.stranded(caller=OPERATOR) == []
    assert (await journal(engine, runs["needs_input"], "message"))[0].data["text"] == "héllo \x00 \ud800"
    assert await engine.send("completed", "yes", caller=CLERK, request_id="m0") == runs["completed"]

    await engine.resume("running", caller=OPERATOR)
    await engine.back("needs_input", "check", caller=CLERK)
    await engine.decide(runs["needs_approval"].approval.id, approve=True, caller=MANAGER)
    await engine.signal("waiting", "papers", "scan.pdf", caller=CLERK)
    await engine.resume("limit_reached", caller=OPERATOR)
    await engine.resume("error", caller=OPERATOR)
    await engine.resolve("outcome_unknown", reference="paid-16", caller=OPERATOR)
    for amount, run_id in enumerate(["completed", "refused", "blocked", "handed_off"], 21):
        await engine.send(run_id, str(amount), caller=CLERK)
    for run in reversed(await engine.list(caller=OPERATOR, status="needs_input")):
        await engine.send(run.id, "yes", caller=CLERK)
    [approval] = await engine.approvals(caller=MANAGER)
    await engine.decide(approval.id, approve=True, caller=MANAGER)

    for run_id, caller in (("cancelled", CLERK), ("erased", Caller("leaver", tenant="acme"))):
        with pytest.raises(Conflict, match=run_id):
            await engine.send(run_id, "20", caller=caller)
    assert [run.id for run in await engine.list(caller=OPERATOR) if run.status != "completed"] == ["cancelled"]
    assert sorted(world.paid) == [11, 14, 15, 19, 21, 22, 23, 24, 300, 600]


async def test_stored_timers_fire_and_stored_notices_are_delivered(restored):
    engine, _, told = restored
    advance(engine, days=15)
    assert {run.id: run.status for run in await engine.tick()} == {
        "running": "completed",
        "error": "needs_input",
        "waiting": "handed_off",
        "needs_approval": "handed_off",
    }
    assert {"needs_approval", "handed_off", "outcome_unknown"} <= {run.id for run in told if run.status == run.id}
