import asyncio
import os
import signal
from datetime import timedelta

import pytest

from phasegate import Engine
from phasegate.checkpoints.commit import Writer
from phasegate.checkpoints.database import Disconnected
from phasegate.errors import Busy
from tests.support.flows import ANA, OPS, Bank, Hold, advance, echo, journal, payouts
from tests.support.forks import exit_code, process
from tests.support.relay import STEPS, drive, relay


@pytest.mark.parametrize("step", STEPS)
async def test_a_killed_process_is_resumed_by_another_and_no_finished_step_is_repeated(
    db_url, open_engine, tmp_path, step
):
    log = tmp_path / "log"
    with process(drive, db_url, log, step) as child:
        assert await exit_code(child) == -signal.SIGKILL
    engine = await open_engine(relay(log))
    with pytest.raises(Busy):
        await engine.resume("r", caller=OPS)
    advance(engine, hours=1)
    run = await engine.resume("r", caller=OPS)
    if run.status == "needs_input":
        run = await engine.send("r", "on", caller=ANA)
    assert (run.status, run.state["found"]) == ("completed", ["first", "fetch", "think", "last"])
    place = STEPS.index(step)
    assert log.read_text().split() == STEPS[: place + 1] + STEPS[place - (step == "think") :]  # its tool is in its step


async def test_a_process_frozen_past_its_lease_writes_nothing_when_it_wakes(db_url, open_engine, tmp_path):
    engine = await open_engine(relay(tmp_path / "ours"))
    with process(drive, db_url, theirs := tmp_path / "theirs", "think", signal.SIGSTOP) as child:
        while not (theirs.exists() and "think" in theirs.read_text()):  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        advance(engine, hours=1)
        await engine.resume("r", caller=OPS)
        run = await engine.send("r", "on", caller=ANA)
        before = await journal(engine, run)
        os.kill(child.pid, signal.SIGCONT)
        assert await exit_code(child) == 0
    assert (await engine.get("r", caller=ANA), await journal(engine, run)) == (run, before)
    assert theirs.read_text().split() == ["first", "fetch", "think"]


async def test_a_run_that_kills_its_worker_stops_after_three_claims(db_url, open_engine, tmp_path):
    for hour in range(3):
        with process(drive, db_url, tmp_path / "log", "first", signal.SIGKILL, hour) as child:
            assert await exit_code(child) == -signal.SIGKILL
    engine = await open_engine(relay(tmp_path / "log"))
    advance(engine, hours=3)
    [run] = await engine.tick()
    assert (run.status, run.due_at, "died in 'first'" in run.error) == ("error", None, True)
    assert (await engine.resume("r", caller=OPS)).status == "needs_input"


async def test_of_two_resumes_at_once_one_owns_the_run_and_the_other_is_told_that_it_is_busy(open_engine):
    hold = Hold()
    engines = [await open_engine(echo(hold)) for _ in range(2)]
    await engines[0].start("echo", "one", caller=ANA, id="r", background=True)
    tasks = [asyncio.create_task(engine.resume("r", caller=OPS)) for engine in engines]
    [refused], [owner] = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    hold.let_go.set()
    assert (type(refused.exception()), (await owner).state["found"]) == (Busy, ["one"])


async def test_heartbeats_keep_the_lease_through_a_step_longer_than_it(open_engine):
    engine, rival = await open_engine(echo(hold := Hold()), lease_seconds=1.5), await open_engine(echo())
    task = await hold.start(engine)
    first_end = (await rival.get("r", caller=OPS)).due_at
    while ((await rival.get("r", caller=OPS)).due_at - first_end).total_seconds() < 1.6:
        assert await rival.tick() == []
        await asyncio.sleep(0.05)
    hold.let_go.set()
    assert (await task).state["found"] == ["one"]


async def test_a_hundred_runs_in_one_process_are_all_in_their_steps_at_once_on_two_connections(open_engine):
    everyone = asyncio.Barrier(100)
    engine = await open_engine(echo(lambda ctx: everyone.wait()), pool_size=2)
    runs = await asyncio.gather(*(engine.start("echo", "bye", caller=ANA) for _ in range(100)))
    assert {run.status for run in runs} == {"completed"}


async def test_one_runs_locked_row_holds_up_no_other_run(engine_on, postgres_url):
    engine = await engine_on(postgres_url, echo())
    run = await engine.start("echo", "one", caller=ANA)
    async with engine._db.transaction() as connection:
        await engine._driver.leases.lock(connection, run.id)
        blocked = asyncio.create_task(engine.send(run.id, "two", caller=ANA))
        assert ((await engine.start("echo", "bye", caller=ANA)).status, blocked.done()) == ("completed", False)
    assert (await blocked).reply == "Noted 2."


async def test_a_commit_whose_acknowledgement_is_lost_is_read_back_and_not_repeated(open_engine, monkeypatch):
    commit = Writer.commit
    engine = await open_engine(payouts(), deps=(bank := Bank(total=10**6)))
    for lose in range(6):
        bank.books.clear()
        run = await engine.start("payouts", "50", caller=ANA)
        commits = []

        async def lossy(self, row, change, lose=lose, commits=commits):
            commits.append(told := await commit(self, row, change))
            if len(commits) == lose + 1:
                raise Disconnected("The connection was cut.")
            return told

        with monkeypatch.context() as patch:
            patch.setattr(Writer, "commit", lossy)
            run = await engine.send(run.id, "yes", caller=ANA)
        assert (run.status, len(bank.paid), len(commits) > lose) == ("completed", lose + 1, True)


async def test_a_slow_commit_does_not_lengthen_the_window_for_resending(open_engine, monkeypatch):
    bank, commit = Bank(idempotent=False, visible=False, faults=["lost"]), Writer.commit
    engine = await open_engine(payouts(idempotent_for=timedelta(milliseconds=1)), deps=bank)
    run = await engine.start("payouts", "5", caller=ANA)

    async def slow_until_the_mark(self, row, change):
        await asyncio.sleep(0 if change.only_if_quiet or bank.calls else 0.2)
        return await commit(self, row, change)

    monkeypatch.setattr(Writer, "commit", slow_until_the_mark)
    run = await engine.send(run.id, "yes", caller=ANA)
    assert (run.status, bank.amounts) == ("outcome_unknown", [5])


async def test_an_interrupt_releases_the_lease_at_once(db_url, open_engine):
    async def host():
        async with Engine(db_url, [echo(hold)]) as engine:
            await engine.start("echo", "one", caller=ANA, id="r")

    other, hold = await open_engine(echo()), Hold()
    task = asyncio.create_task(host())
    await hold.entered.wait()
    task.cancel()
    await asyncio.wait([task])
    assert (await other.resume("r", caller=OPS)).state["found"] == ["one"]
