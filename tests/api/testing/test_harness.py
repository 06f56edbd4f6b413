import tempfile
from pathlib import Path

import psycopg
import pytest

from phasegate import Status, testing
from phasegate.errors import InvalidInput
from phasegate.testing import Harness
from tests.support.flows import ANA, OPS, Bank, payouts

FLOW = payouts()


async def confirmed(engine, amount):
    run = await engine.start(FLOW, str(amount), caller=ANA)
    return await engine.send(run.id, "yes", caller=ANA)


async def test_each_harness_starts_empty_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    for _ in range(2):
        async with Harness(FLOW, deps=Bank()) as engine:
            await confirmed(engine, 50)
            assert len(await engine.list(caller=OPS)) == 1
            assert any(tmp_path.iterdir())
        assert not any(tmp_path.iterdir())
    with pytest.raises(InvalidInput, match="Make a new one"):
        await engine.__aenter__()


async def test_on_postgres_it_leaves_no_table(postgres_url):
    async with Harness(FLOW, deps=Bank(), postgres=postgres_url) as engine:
        assert (await confirmed(engine, 50)).status is Status.COMPLETED
    with psycopg.connect(postgres_url) as connection:
        assert connection.execute("select * from pg_tables where schemaname !~ '^(pg_|inform)'").fetchall() == []


async def test_moving_the_clock_expires_an_approval():
    async with Harness(FLOW, deps=Bank()) as engine:
        await confirmed(engine, 300)
        assert await engine.advance(days=1, hours=23) == []
        assert [run.status for run in await engine.advance(hours=2)] == [Status.HANDED_OFF]


@pytest.mark.parametrize("side", ["before", "after"])
async def test_a_crash_commits_nothing_more_and_keeps_the_lease_until_it_lapses(side):
    bank, seen = Bank(), []
    async with Harness(FLOW, deps=bank) as engine:
        restart = engine._restart

        async def look_first():
            seen.extend([*await engine.list(caller=OPS), bank.amounts, bank.booked])
            return await restart()

        engine._restart = look_first
        engine.crash(**{side: "pay"})
        run = await confirmed(engine, 50)
        [resumed] = await engine.journal(run, "resumed")
    dead, paid, booked = seen
    assert (dead.status, dead.operations[0].status, booked) == (Status.RUNNING, "unknown", 0)
    assert paid == ([50] if side == "after" else [])
    assert dead.holder is not None
    assert resumed.at >= dead.due_at
    assert (run.status, bank.amounts, bank.booked) == (Status.COMPLETED, [50], 50)


async def test_a_crash_that_never_happens_fails_the_test():
    engine = Harness(FLOW, deps=Bank())
    with pytest.raises(InvalidInput, match="The effects: pay"):
        engine.crash(after="pya")
    engine.crash(after="pay")
    with pytest.raises(AssertionError, match="no run got there"):
        async with engine:
            await confirmed(engine, 300)


def test_the_kit_needs_no_pytest():
    sources = [file.read_text() for file in Path(testing.__file__).parent.glob("*.py")]
    assert sources
    assert not any("pytest" in source for source in sources)
