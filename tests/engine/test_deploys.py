import asyncio
from datetime import timedelta
from typing import Literal

import pytest
from pydantic import BaseModel
from sqlalchemy import event

from phasegate import Context, Engine, Status, Workflow
from phasegate.engine import sweep
from phasegate.errors import Incompatible
from phasegate.hosts.worker import Worker
from tests.support.flows import ANA, BOSS, OPS, Bank, advance, journal, payouts
from tests.support.workers import Desk, parcels, reaches, sql, until


class Form(BaseModel):
    name: str = ""


class Wider(Form):
    town: str = "Leeds"


class Stricter(Form):
    age: int


def survey(*, version=1, asks="ask", state=Form, upgrade=None):
    flow = Workflow("survey", Context[state, None], version=version)
    flow.wait(asks, reply="Your name?", then="note", timeout=timedelta(days=1), expired="done")

    @flow.code
    def note(ctx) -> Literal["done"]:
        ctx.state.name = ctx.message
        return "done"

    flow.end("done", Status.COMPLETED, reply=f"Thanks from version {version}.")
    if upgrade:
        flow.upgrade(from_version=version - 1)(upgrade)
    return flow


def renamed(phase, state):
    return {"ask": "greet"}.get(phase, phase), state


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"asks": "greet"}, "phase 'ask', which no longer exists"),
        ({"asks": "greet", "version": 2}, r"@flow.upgrade\(from_version=1\)"),
        ({"state": Stricter}, "age"),
        ({"version": 2, "upgrade": lambda phase, state: state["oops"]}, "upgrade of run r from version 1 failed"),
    ],
)
async def test_a_change_that_strands_a_run_is_refused_by_name(open_engine, db_url, change, named):
    await (await open_engine(survey())).start("survey", caller=ANA, id="r")
    before = sql(db_url, "SELECT * FROM phasegate_runs")
    new = await open_engine(survey(**change))
    with pytest.raises(Incompatible, match=named) as refusal:
        await new.send("r", "Ana", caller=ANA)
    advance(new, days=2)
    assert await new.tick() == []
    assert [(run.id, run.reason) for run in await new.stranded(caller=OPS)] == [("r", str(refusal.value))]
    assert sql(db_url, "SELECT * FROM phasegate_runs") == before


async def test_a_change_that_the_run_still_fits_just_works(open_engine):
    await (await open_engine(survey())).start("survey", caller=ANA, id="r")
    new = await open_engine(survey(version=2, state=Wider))
    assert await new.stranded(caller=OPS) == []
    run = await new.send("r", "Ana", caller=ANA)
    assert (run.version, run.state) == (2, {"name": "Ana", "town": "Leeds"})


async def test_a_declared_upgrade_carries_a_run_and_its_timer_across_a_rename(open_engine):
    old = await open_engine(survey())
    for run_id in ("answers", "silent"):
        await old.start("survey", caller=ANA, id=run_id)
    new = await open_engine(survey(version=2, asks="greet", upgrade=renamed))
    run = await new.send("answers", "Ana", caller=ANA)
    assert (run.status, run.state) == ("completed", {"name": "Ana"})
    [upgraded] = await journal(new, run, "upgraded")
    assert upgraded.data == {"from_version": 1, "to_version": 2, "phase": "greet"}
    advance(new, days=2)
    assert [(run.id, run.status) for run in await new.tick()] == [("silent", "completed")]


async def test_an_upgrade_takes_a_run_through_its_guards_again(open_engine):
    bank = Bank()
    old = await open_engine(payouts(), deps=bank)
    await old.start("payouts", "300", caller=ANA, id="r")
    approval = (await old.send("r", "yes", caller=ANA)).approval
    careless, careful = payouts(version=2), payouts(version=2)
    careless.upgrade(from_version=1)(lambda phase, state: ("pay", state))
    careful.upgrade(from_version=1)(lambda phase, state: ("check", state))
    with pytest.raises(Incompatible, match="Correct the workflow's upgrade"):
        await (await open_engine(careless, deps=bank)).decide(approval.id, approve=True, caller=BOSS)
    run = await (await open_engine(careful, deps=bank)).resume("r", caller=OPS)
    assert (run.reply, bank.paid) == ("Pay 300?", [])


async def test_the_stranded_are_the_unfinished_runs_that_are_newer_unknown_or_unreadable(quick_engine, sqlite_url):
    both = await quick_engine(survey(version=2), payouts(), deps=Bank())
    for run_id in ("newer", "finished", "unreadable"):
        await both.start("survey", caller=ANA, id=run_id)
    await both.cancel("finished", caller=ANA)
    await both.start("payouts", "50", caller=ANA, id="unknown")
    sql(sqlite_url, "UPDATE phasegate_runs SET snapshot = '{', version = 1 WHERE id = 'unreadable'")
    old = await quick_engine(survey())
    assert [run.id for run in await old.stranded(caller=OPS)] == ["unknown", "unreadable", "newer"]
    assert [run.id for run in await old.stranded(caller=OPS, workflow="survey")] == ["unreadable", "newer"]


async def test_old_and_new_workers_each_take_only_what_they_can_run(open_engine):
    old, new = await open_engine(survey()), await open_engine(survey(version=2, asks="greet"))
    for engine, prefix in ((old, "old"), (new, "new")):
        for n in range(4):
            await engine.start("survey", caller=ANA, id=f"{prefix}{n}")
            await engine.send(f"{prefix}{n}", "Ana", caller=ANA, background=True)
    async with Worker(old), Worker(new):
        runs = await reaches(old, "completed", *(f"{prefix}{n}" for prefix in ("old", "new") for n in range(4)))
    assert [run.reply for run in runs] == ["Thanks from version 1."] * 4 + ["Thanks from version 2."] * 4


async def test_runs_left_for_other_code_flood_neither_the_log_nor_the_database(open_engine, monkeypatch, caplog):
    monkeypatch.setattr(sweep, "PAGE", 4)
    old, new = await open_engine(survey()), await open_engine(survey(version=2, asks="greet"))
    for _ in range(20):
        await old.start("survey", caller=ANA, background=True)
    await new.start("survey", caller=ANA, id="fits", background=True)
    assert [run.id for run in await new.tick(limit=1)] == ["fits"]

    statements = []
    event.listen(new._db._engine.sync_engine, "before_cursor_execute", lambda *given: statements.append(given[2]))
    for _ in range(5):
        assert await new.tick() == []
    assert len(statements) == 10  # one for due runs, and one for runs that have nothing left to wait for
    new._runtime.sweep.start_over()
    await new.tick()
    [warning] = caplog.messages
    assert "left for other code: 20" in warning
    assert len(await old.tick()) == 20


async def test_closing_an_engine_lets_a_step_finish_and_leaves_the_run_to_the_next(engine_on, db_url, tmp_path):
    desk = Desk(tmp_path)
    desk.hold("pack")
    async with Engine(db_url, [parcels()], deps=desk, migrate=True) as old:
        started = asyncio.create_task(old.start("parcels", caller=ANA, id="r"))
        await until(lambda: desk.read("pack"))
        asyncio.get_running_loop().call_soon(desk.release, "pack")
    run = await started
    assert (run.status, run.phase, run.holder) == ("running", "ship", None)
    [run] = await (await engine_on(db_url, parcels(), deps=desk)).tick()
    assert (run.status, desk.read("pack"), desk.read("ship")) == ("completed", ["r"], ["r"])
