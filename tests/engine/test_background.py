import pytest
from sqlalchemy import NullPool, text
from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine

from phasegate import Caller
from phasegate.checkpoints.connecting import read_url
from phasegate.errors import NotFound
from tests.support.flows import ANA, BOSS, OPS, Bank, advance, echo, payouts
from tests.support.workers import Desk, parcels, sql


async def statuses(engine):
    return [run.status for run in await engine.tick()]


async def ask(engine, amount):
    await engine.start("payouts", amount, caller=ANA, id="r")
    return await engine.send("r", "yes", caller=ANA)


async def test_every_input_can_be_left_to_a_tick(open_engine):
    bank = Bank(faults=["lost"], visible=False)
    engine = await open_engine(payouts(idempotent_for=None), deps=bank)

    async def later(method, *arguments, **options):
        calls = bank.calls
        assert (await method(*arguments, background=True, **options)).status == "running"
        assert bank.calls == calls
        [run] = await engine.tick()
        return run

    assert (await later(engine.start, "payouts", "300", caller=ANA, id="r")).reply == "Pay 300?"
    assert (await later(engine.back, "r", "check", caller=OPS)).reply == "Pay 300?"
    approval = (await later(engine.send, "r", "yes", caller=ANA)).approval
    assert (await later(engine.decide, approval.id, approve=True, caller=BOSS)).status == "outcome_unknown"
    assert (await later(engine.resume, "r", caller=OPS)).status == "outcome_unknown"
    assert (await later(engine.resolve, "r", reference="ref", caller=OPS)).status == "completed"
    await engine.send("r", "20", caller=ANA)
    assert (await later(engine.cancel, "r", caller=ANA)).status == "cancelled"
    assert (await engine.tick(), bank.amounts) == ([], [300])


@pytest.mark.parametrize("commits", [True, False])
async def test_the_hosts_row_and_the_run_commit_or_roll_back_together(open_engine, db_url, commits):
    engine = await open_engine(payouts(), deps=Bank())
    sql(db_url, "CREATE TABLE tickets (id text)")
    async with AsyncSession(create_async_engine(read_url(db_url), poolclass=NullPool)) as session:
        await session.execute(text("INSERT INTO tickets VALUES ('r')"))
        await engine.within(session).start("payouts", "50", caller=ANA, id="r")
        await engine.within(session).send("r", "any news?", caller=ANA)
        with pytest.raises(NotFound):
            await engine.get("r", caller=ANA)
        await (session.commit() if commits else session.rollback())
    assert len(sql(db_url, "SELECT * FROM tickets")) == len(await engine.tick()) == commits
    if db_url.startswith("postgresql"):
        assert bool(sql(db_url, "SELECT * FROM procrastinate_jobs")) == commits


async def test_joining_a_transaction_leaves_the_hosts_search_path_alone(engine_on, postgres_url):
    engine = await engine_on(postgres_url, payouts(), deps=Bank(), schema="flows")
    async with create_async_engine(read_url(postgres_url), poolclass=NullPool).begin() as connection:
        await engine.within(connection).start("payouts", "50", caller=Caller("ana", tenant="t"), id="it's 100%")
        assert await connection.scalar(text("SHOW search_path")) == '"$user", public'
    assert sql(postgres_url, "SELECT args FROM flows.procrastinate_jobs") == [({"tenant": "t", "run_id": "it's 100%"},)]


async def test_jobs_do_not_pile_up_for_a_host_with_no_worker(engine_on, postgres_url):
    engine = await engine_on(postgres_url, payouts(), deps=Bank())
    await engine.start("payouts", "50", caller=ANA, background=True)
    sql(postgres_url, "UPDATE procrastinate_jobs SET scheduled_at = now() - interval '2 hours'")
    await engine.start("payouts", "50", caller=ANA, id="recent", background=True)
    assert await statuses(engine) == ["needs_input"] * 2
    assert sql(postgres_url, "SELECT args->>'run_id' FROM procrastinate_jobs") == [("recent",)]


async def test_a_tick_takes_the_longest_overdue_up_to_its_limit(open_engine):
    engine = await open_engine(payouts(), deps=Bank())
    for name in "cab":
        await engine.start("payouts", "50", caller=ANA, id=name, background=True)
    assert {run.id for run in await engine.tick(limit=2)} == {"c", "a"}
    assert [run.id for run in await engine.tick(limit=2)] == ["b"]


async def test_an_error_is_retried_at_growing_intervals_and_then_left_to_an_operator(quick_engine, tmp_path):
    engine = await quick_engine(parcels(), deps=Desk(tmp_path / "missing"))
    run, waits = await engine.start("parcels", caller=ANA), []
    while run.due_at is not None:
        assert (run.status, await engine.tick()) == ("error", [])
        waits.append((run.due_at - run.updated_at).total_seconds())
        advance(engine, seconds=waits[-1] + 1)
        [run] = await engine.tick()
    assert [wait / 2**number for number, wait in enumerate(waits)] == [pytest.approx(4.2, abs=1)] * 8
    (tmp_path / "missing").mkdir()
    assert (await engine.resume(run.id, caller=OPS)).status == "completed"


async def test_an_unknown_outcome_is_looked_up_and_the_host_is_told_once(open_engine):
    bank, told = Bank(faults=["lost"], visible=False), []
    engine = await open_engine(payouts(idempotent_for=None), deps=bank, notify=told.append)
    await ask(engine, "50")
    advance(engine, minutes=1)
    assert await statuses(engine) == ["outcome_unknown"]
    bank.visible = True
    advance(engine, minutes=1)
    assert (await statuses(engine), bank.amounts) == (["completed"], [50])
    assert [run.status for run in told] == ["outcome_unknown"]


async def test_the_hook_runs_after_the_commit_and_again_until_it_succeeds(open_engine):
    seen = []

    async def notify(run):
        seen.append((run.status, (await engine.get(run.id, caller=OPS)).status))
        if len(seen) == 1:
            raise ConnectionError

    engine = await open_engine(payouts(), deps=Bank(), notify=notify)
    assert (await ask(engine, "300")).status == "needs_approval"
    for wait in ({"seconds": 1}, {"minutes": 1}, {"minutes": 1}, {"days": 2}):
        advance(engine, **wait)
        await engine.tick()
    assert seen == [("needs_approval",) * 2, ("needs_approval",) * 2, ("handed_off",) * 2]


async def test_a_run_that_fails_again_before_the_host_was_told_still_takes_input(open_engine, monkeypatch):
    async def fail(_):
        raise ConnectionError

    monkeypatch.setattr("phasegate.nodes.step.failures.MAX_ERROR_RETRIES", 0)
    engine = await open_engine(echo(fail), notify=fail)
    run = await engine.start("echo", "one", caller=ANA)
    assert (await engine.send(run.id, "two", caller=ANA)).status == "error"
