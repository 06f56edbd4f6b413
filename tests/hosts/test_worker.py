import asyncio
import logging
import os
from collections import Counter

import pytest

from phasegate import Engine
from phasegate.checkpoints import queue_tables
from phasegate.errors import InvalidInput
from phasegate.hosts import worker as worker_module
from phasegate.hosts.worker import Worker
from tests.support.flows import ANA, BOSS, OPS, Bank, advance, payouts
from tests.support.postgres import Postgres
from tests.support.workers import Desk, parcels, reaches, sql, until, worker_processes

forks = pytest.mark.skipif(os.name != "posix", reason="It forks.")


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


@pytest.fixture
def jobs_only(monkeypatch):
    """With no sweep, only the queue can bring a run to a worker."""

    async def nothing(_):
        pass

    monkeypatch.setattr(Worker, "_sweep", nothing)


async def post(engine, count, prefix="p"):
    return [(await engine.start("parcels", caller=ANA, id=f"{prefix}{n}", background=True)).id for n in range(count)]


def jobs(url, table="procrastinate_jobs"):
    return [status for (status,) in sql(url, f"SELECT status::text FROM {table}")]


@pytest.mark.parametrize("schema", [None, "Flows"])
async def test_a_job_brings_a_run_to_a_worker_and_is_then_deleted(engine_on, postgres_url, desk, jobs_only, schema):
    engine = await engine_on(postgres_url, parcels(), deps=desk, schema=schema)
    table = f'"{schema or "public"}".procrastinate_jobs'
    early = await post(engine, 2)
    assert jobs(postgres_url, table) == ["todo", "todo"]
    async with Worker(engine) as worker:
        assert worker._without_queue is None
        await reaches(engine, "completed", *early, *await post(engine, 2, "late"))
        await until(lambda: not jobs(postgres_url, table))


async def test_a_worker_listens_for_jobs(engine_on, postgres_url, desk):
    listening = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%1.parcels%'"
    async with Worker(await engine_on(postgres_url, parcels(), deps=desk)):
        assert await until(lambda: sql(postgres_url, listening))


async def test_on_sqlite_a_worker_polls_and_says_so(sqlite_url, desk, caplog):
    caplog.set_level(logging.INFO, "phasegate")
    engine = Engine(sqlite_url, [parcels()], deps=desk)
    async with Worker(engine):
        await reaches(engine, "completed", *await post(engine, 3))
    assert "SQLite has no queue. This worker polls with tick()." in caplog.text


async def test_without_procrastinate_a_worker_polls_and_says_so(engine_on, postgres_url, desk, monkeypatch):
    monkeypatch.setattr(queue_tables, "folder", lambda: None)
    engine = await engine_on(postgres_url, parcels(), deps=desk)
    async with Worker(engine) as worker:
        await reaches(engine, "completed", *await post(engine, 3))
    assert "pip install 'phasegate[worker] @ " in worker._without_queue


@pytest.mark.parametrize(
    "mischief",
    [
        "DELETE FROM procrastinate_jobs",
        "INSERT INTO procrastinate_jobs (queue_name, task_name, args) "
        "SELECT queue_name, task_name, args FROM procrastinate_jobs",
    ],
    ids=["dropped", "doubled"],
)
@forks
async def test_every_job_dropped_or_doubled_changes_no_result(engine_on, postgres_url, desk, mischief):
    engine = await engine_on(postgres_url, parcels())
    ids = await post(engine, 12)
    sql(postgres_url, mischief)
    with worker_processes(2, postgres_url, desk):
        await reaches(engine, "completed", *ids)
        await until(lambda: not jobs(postgres_url))
    assert sorted(desk.read("pack")) == sorted(desk.read("ship")) == sorted(ids)


async def test_workers_do_not_race_each_other_through_a_backlog(engine_on, postgres_url, desk, monkeypatch):
    engines, tries = [await engine_on(postgres_url, parcels(), deps=desk) for _ in range(3)], []
    take = Worker._take
    monkeypatch.setattr(Worker, "_take", lambda *given: tries.append(given) or take(*given))
    ids = await post(engines[0], 40)
    async with Worker(engines[0], concurrency=2), Worker(engines[1], concurrency=2), Worker(engines[2], concurrency=2):
        await until(lambda: len(desk.read("ship")) == len(ids))
    assert len(tries) < 2 * len(ids)


async def test_a_job_that_a_dead_worker_held_is_retried(engine_on, postgres_url, desk, jobs_only):
    engine = await engine_on(postgres_url, parcels(), deps=desk)
    ids = await post(engine, 1)
    [(dead,)] = sql(postgres_url, "INSERT INTO procrastinate_workers VALUES (DEFAULT, '2020-01-01') RETURNING id")
    sql(postgres_url, f"UPDATE procrastinate_jobs SET status = 'doing', worker_id = {dead}")
    async with Worker(engine):
        await reaches(engine, "completed", *ids)
        await until(lambda: not jobs(postgres_url))


@forks
async def test_the_runs_of_a_killed_worker_are_finished_by_the_others(engine_on, postgres_url, desk):
    engine = await engine_on(postgres_url, parcels())
    desk.hold("pack")
    with worker_processes(3, postgres_url, desk, concurrency=2, lease_seconds=3) as (victim, *_):
        ids = await post(engine, 9)
        await until(lambda: len(desk.read("pack")) >= 6)
        held = {run.id for run in await engine.list(caller=OPS) if (run.holder or "").endswith(f":{victim.pid}")}
        victim.kill()
        victim.join()
        desk.release("pack")
        await reaches(engine, "completed", *ids)
    assert len(held) == 2
    assert {run_id for run_id, times in Counter(desk.read("pack")).items() if times > 1} == held
    assert sorted(desk.read("ship")) == ids


@forks
async def test_sigterm_finishes_the_step_releases_the_lease_and_exits_0(open_engine, db_url, desk):
    engine = await open_engine(parcels(), deps=desk)
    desk.hold("pack")
    with worker_processes(1, db_url, desk) as [process]:
        await post(engine, 1)
        await until(lambda: desk.read("pack"))
        process.terminate()
        await until(lambda: "Stopping" in "".join(desk.read("log")))
        process.terminate()  # some supervisors send two
        desk.release("pack")
        assert await until(lambda: process.exitcode is not None)
    assert process.exitcode == 0
    assert all(line.startswith("INFO") for line in desk.read("log"))
    run = await engine.get("p0", caller=OPS)
    assert (run.status, run.phase, run.holder, desk.read("ship")) == ("running", "ship", None, [])
    assert [run.status for run in await engine.tick()] == ["completed"]
    assert desk.read("pack") == ["p0"]


@forks
async def test_the_host_is_told_again_if_a_worker_dies_while_telling_it(open_engine, db_url, desk):
    told = []
    engine = await open_engine(parcels(), notify=told.append)
    desk.hold("told")
    with worker_processes(1, db_url, desk):
        await engine.start("parcels", state={"lost": True}, caller=ANA, id="p", background=True)
        await until(lambda: desk.read("told"))
    advance(engine, seconds=31)
    async with Worker(engine):
        await until(lambda: not sql(db_url, "SELECT 1 FROM phasegate_notices"))
    assert [(run.id, run.status) for run in told] == [("p", "handed_off")]


async def test_a_slow_run_holds_up_neither_other_runs_nor_timers(open_engine, desk):
    parcel, payout = parcels(), payouts()
    engine = await open_engine(parcel, payout, deps={parcel: desk, payout: Bank()}, lease_seconds=86_400)
    await engine.start(payout, "300", caller=ANA, id="waits")
    await engine.send("waits", "yes", caller=ANA)
    advance(engine, hours=47)
    desk.hold("slow0")
    async with Worker(engine, concurrency=2):
        await post(engine, 1, "slow")
        await until(lambda: desk.read("pack"))
        await reaches(engine, "completed", *await post(engine, 4))
        advance(engine, hours=2)
        await reaches(engine, "handed_off", "waits")
        assert "slow0" not in desk.read("ship")
        desk.release("slow0")
        await reaches(engine, "completed", "slow0")


async def test_a_worker_takes_no_more_runs_than_its_concurrency(open_engine, desk):
    engine = await open_engine(parcels(), deps=desk)
    desk.hold("pack")
    ids = await post(engine, 8)
    async with Worker(engine, concurrency=3):
        await until(lambda: len(desk.read("pack")) >= 3)
        await asyncio.sleep(worker_module.SWEEP_SECONDS)  # time in which to overstep
        assert len(desk.read("pack")) == sum(run.holder is not None for run in await engine.list(caller=OPS)) == 3
        desk.release("pack")
        await reaches(engine, "completed", *ids)


async def test_a_hosts_engine_carries_on_after_its_worker_stops(quick_engine, desk):
    engine = await quick_engine(parcels(), deps=desk)
    desk.hold("pack")
    async with Worker(engine):
        await post(engine, 1)
        await until(lambda: desk.read("pack"))
    desk.release("pack")
    await reaches(engine, "completed", "p0")
    assert (await engine.start("parcels", caller=ANA)).status == "completed"


async def test_a_worker_rides_out_a_restart_of_postgres(desk, caplog):
    with Postgres() as server:
        engine = Engine(server.url(), [parcels()], deps=desk, migrate=True)
        async with Worker(engine):
            desk.hold("pack")
            before = await post(engine, 2)
            await until(lambda: len(desk.read("pack")) == 2)
            await asyncio.to_thread(server.stop)
            desk.release("pack")
            await until(lambda: "could not take jobs" in caplog.text and "could not look for" in caplog.text)
            await asyncio.to_thread(server.start)
            after = await post(engine, 2, "q")
            await reaches(engine, "completed", *before, *after)
            await until(lambda: "todo" not in jobs(server.url()))
    assert sorted(desk.read("ship")) == before + after
    assert caplog.text.count("could not look for") == 1
    assert "Traceback" not in caplog.text


@pytest.mark.parametrize("schema", [None, "flows"])
async def test_everything_works_behind_pgbouncer(engine_on, pgbouncer_url, postgres_url, jobs_only, schema, caplog):
    bank = Bank(total=10_000)
    engine = await engine_on(pgbouncer_url, payouts(key=None), deps=bank, schema=schema)

    async def pay(run_id):
        await engine.start("payouts", "300", caller=ANA, id=run_id, background=True)
        await reaches(engine, "needs_input", run_id)
        run = await engine.send(run_id, "yes", caller=ANA)
        await engine.decide(run.approval.id, approve=True, caller=BOSS, background=True)
        await reaches(engine, "completed", run_id)

    async with Worker(engine) as worker:
        await asyncio.gather(*(pay(f"r{n}") for n in range(8)))
        left_behind = "SELECT current_setting('search_path'), (SELECT count(*) FROM pg_listening_channels())"
        assert {sql(pgbouncer_url, left_behind)[0] for _ in range(6)} == {('"$user", public', 0)}
    assert (worker._without_queue, bank.amounts, caplog.text) == (None, [300] * 8, "")


@pytest.mark.parametrize("concurrency", [0, 1_001])
def test_concurrency_has_bounds(sqlite_url, concurrency):
    with pytest.raises(InvalidInput, match="from 1 to 1,000"):
        Worker(Engine(sqlite_url, [parcels()]), concurrency=concurrency)
