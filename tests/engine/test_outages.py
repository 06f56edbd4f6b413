"""A full disk, a read-only database or a failing model ends by itself, without repeating what was paid for."""

import asyncio
from types import SimpleNamespace
from typing import Literal

import pytest
import sqlalchemy

from phasegate import Context, Limits, Status, Workflow
from phasegate.errors import DatabaseError
from phasegate.testing import Harness, ScriptedModel
from tests.support.flows import ANA, Bank, Notes, advance, echo, library, payouts
from tests.support.workers import sql

BULK = "x" * 100_000  # more than the free room in an SQLite file's pages


class PostgresDisk:
    """While it is full, no table takes a new row. With `wholly`, no row can be changed either."""

    def __init__(self, url):
        self.url = url

    def fill(self, *, wholly=False):
        tables = sql(self.url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        refuse = "BEGIN RAISE 'could not extend file: No space left on device' USING ERRCODE = '53100'; END"
        when = "INSERT OR UPDATE" if wholly else "INSERT"
        triggers = [
            f"CREATE TRIGGER no_room BEFORE {when} ON {name} FOR EACH ROW EXECUTE FUNCTION no_room()"
            for (name,) in tables
        ]
        sql(
            self.url,
            ";".join([f"CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $${refuse}$$", *triggers]),
        )

    def free(self):
        sql(self.url, "DROP FUNCTION no_room CASCADE")


class SqliteDisk:
    """While it is full, the file cannot grow. The limit belongs to a connection, so each is told as it is used."""

    def __init__(self):
        self.pages = 2**30

    def limit(self, connection, *_):
        cursor = connection.cursor()
        cursor.execute(f"PRAGMA max_page_count = {self.pages}")
        cursor.close()

    def fill(self):
        self.pages = 1

    def free(self):
        self.pages = 2**30


@pytest.fixture
def disk(db_url):
    if db_url.startswith("postgresql"):
        yield PostgresDisk(db_url)
        return
    sqlalchemy.event.listen(sqlalchemy.Pool, "checkout", limit := (disk := SqliteDisk()).limit)
    yield disk
    sqlalchemy.event.remove(sqlalchemy.Pool, "checkout", limit)


def costly(steps, during=lambda: None):
    """One step, which stands for a paid call to a model. Each taking of it is added to `steps`."""

    async def work(ctx):
        steps.append(ctx.run_id)
        ctx.state.answer = BULK
        during()

    return echo(work)


async def test_a_full_disk_is_reported_as_a_full_disk(open_engine, disk):
    engine = await open_engine(echo())
    disk.fill()
    with pytest.raises(DatabaseError, match=r"disk is full\. Free some space"):
        await engine.start("echo", "bye", caller=ANA, state={"answer": BULK})
    disk.free()
    assert await engine.list(caller=ANA) == []
    assert (await engine.start("echo", "bye", caller=ANA, state={"answer": BULK})).status == "completed"


async def test_a_disk_that_is_full_for_a_moment_repeats_no_step(open_engine, disk):
    def fill_briefly():
        disk.fill()
        asyncio.get_running_loop().call_later(0.15, disk.free)

    steps = []
    engine = await open_engine(costly(steps, fill_briefly))
    run = await engine.start("echo", "bye", caller=ANA)
    assert (run.status, steps) == ("completed", [run.id])


async def test_a_long_full_disk_backs_off_and_the_run_recovers_without_an_operator(open_engine, disk):
    steps = []
    engine = await open_engine(costly(steps), lease_seconds=0.1)
    run = await engine.start("echo", "bye", caller=ANA, background=True)
    disk.fill()
    for tries in range(1, 7):
        assert (await engine.tick(), await engine.tick(), len(steps)) == ([], [], tries)
        advance(engine, seconds=(2 ** (tries - 1) - 1) / 2)
        assert (await engine.tick(), len(steps)) == ([], tries)
        advance(engine, minutes=1)
    disk.free()
    assert [(each.id, each.status) for each in await engine.tick()] == [(run.id, "completed")]


async def test_a_disk_that_fills_during_a_payment_does_not_pay_twice(engine_on, postgres_url):
    async def fill():
        disk.fill(wholly=True)

    disk, bank = PostgresDisk(postgres_url), Bank(idempotent=False, faults=[fill])
    engine = await engine_on(postgres_url, payouts(idempotent_for=None), deps=bank, lease_seconds=0.2)
    run = await engine.start("payouts", "5", caller=ANA)
    with pytest.raises(DatabaseError, match="disk is full"):
        await engine.send(run.id, "yes", caller=ANA)
    disk.free()
    advance(engine, minutes=1)
    assert [each.status for each in await engine.tick()] == ["completed"]
    assert (bank.amounts, bank.booked) == ([5], 5)


async def test_nothing_is_paid_while_the_disk_is_too_full_to_record_it(engine_on, postgres_url):
    def check(ctx, payout):
        if not checked:
            disk.fill(wholly=True)
        checked.append(payout)

    disk, bank, checked = PostgresDisk(postgres_url), Bank(idempotent=False), []
    engine = await engine_on(postgres_url, payouts(check=check), deps=bank)
    run = await engine.start("payouts", "5", caller=ANA)
    with pytest.raises(DatabaseError, match="disk is full"):
        await engine.send(run.id, "yes", caller=ANA)
    assert bank.calls == 0
    disk.free()
    advance(engine, minutes=1)
    assert ([each.status for each in await engine.tick()], bank.amounts) == (["completed"], [5])


async def test_connections_made_in_a_read_only_spell_are_replaced_after_it(engine_on, postgres, postgres_url):
    name, engine = postgres_url.rpartition("/")[2], await engine_on(postgres_url, echo())
    sql(postgres.url(), f"ALTER DATABASE {name} SET default_transaction_read_only = on")
    sql(postgres.url(), f"SELECT pg_terminate_backend(pid, 2000) FROM pg_stat_activity WHERE datname = '{name}'")

    async def start_several():
        return await asyncio.gather(
            *(engine.start("echo", "bye", caller=ANA) for _ in range(5)), return_exceptions=True
        )

    await asyncio.gather(*(engine.list(caller=ANA) for _ in range(5)))
    for refusal in await start_several():
        assert (isinstance(refusal, DatabaseError), "It is read-only" in str(refusal)) == (True, True)
    sql(postgres.url(), f"ALTER DATABASE {name} RESET default_transaction_read_only")
    assert [run.status for run in await start_several()] == ["completed"] * 5


# The budget of retries


class Service:
    """Something that a step needs, and that may be down."""

    def __init__(self):
        self.down = True

    async def __call__(self, ctx):
        if self.down:
            raise ConnectionError("no route")


def wait_of(run):
    return (run.due_at - run.updated_at).total_seconds()


def is_about(run, seconds):
    """Jitter takes up to a quarter off. The commit comes a moment after the wait was worked out."""
    return 0.75 * seconds - 1 <= wait_of(run) <= seconds + 0.1


async def test_an_outage_gets_eight_retries_with_growing_waits_and_then_a_notice():
    told = []
    async with Harness(echo(Service()), notify=told.append) as engine:
        run = await engine.start("echo", "one", caller=ANA)
        for seconds in (5, 10, 20, 40, 80, 160, 320, 640):
            assert (is_about(run, seconds), told) == (True, [])
            (run,) = await engine.advance(seconds=seconds)
    assert (run.status, run.due_at, [each.id for each in told]) == ("error", None, [run.id])


async def test_runs_that_fail_together_do_not_come_back_together():
    async with Harness(echo(Service())) as engine:
        runs = [await engine.start("echo", "one", caller=ANA) for _ in range(12)]
    waits = [wait_of(run) for run in runs]
    assert all(is_about(run, 5) for run in runs)
    assert max(waits) - min(waits) > 0.25


@pytest.mark.parametrize("background", [False, True], ids=["taken at once", "taken by tick"])
async def test_a_customers_messages_do_not_spend_the_retries(background):
    service = Service()
    async with Harness(echo(service)) as engine:
        run = await engine.start("echo", "one", caller=ANA)
        for _ in range(9):
            await engine.send(run.id, "hello?", caller=ANA, background=background)
            await engine.tick()
        service.down = False
        (run,) = await engine.advance(seconds=20)
    assert (run.status, len(run.state["found"])) == ("needs_input", 10)


async def test_a_customers_messages_do_not_put_off_the_lookup_of_an_unknown_write():
    bank = Bank(faults=["lost"], visible=False)
    async with Harness(payouts(idempotent_for=None), deps=bank) as engine:
        run = await engine.start("payouts", "5", caller=ANA)
        for text in ("yes", *["did it work?"] * 6):
            run = await engine.send(run.id, text, caller=ANA)
        assert (run.status, wait_of(run) <= 20) == ("outcome_unknown", True)


class Overloaded(Exception):
    """A provider's answer that asks for a longer wait than a turn has left, so that the turn does not try again."""

    status_code = 503
    response = SimpleNamespace(headers={"retry-after": "3"})


async def test_a_good_step_renews_the_retries_within_one_phase():
    model = ScriptedModel(*[Overloaded()] * 4, "Hello.", Overloaded())
    async with Harness(library(limits=Limits(seconds=2)), model=model, deps=[]) as engine:
        run = await engine.start("library", "one", caller=ANA)
        for _ in range(3):
            (run,) = await engine.advance(minutes=1)
        assert is_about(run, 40)
        assert [each.status for each in await engine.advance(minutes=1)] == ["needs_input"]
        assert is_about(await engine.send(run.id, "two", caller=ANA), 5)


async def hang(request):
    await asyncio.Event().wait()


async def test_a_background_run_whose_model_hangs_is_retried():
    async with Harness(library(limits=Limits(seconds=0.3)), model=ScriptedModel(hang, "Hello."), deps=[]) as engine:
        await engine.start("library", "one", caller=ANA, background=True)
        (run,) = await engine.tick()
        assert (run.status, is_about(run, 5), "did not answer in time" in run.error) == ("error", True, True)
        assert [each.reply for each in await engine.advance(seconds=5)] == ["Hello."]


async def test_a_caller_who_is_waiting_is_told_that_a_hung_model_used_up_the_time():
    async with Harness(library(limits=Limits(seconds=0.2)), model=ScriptedModel(hang), deps=[]) as engine:
        run = await engine.start("library", "one", caller=ANA)
    assert (run.status, run.limit) == ("limit_reached", "seconds")


@pytest.mark.parametrize("limit", ["seconds", "steps"])
async def test_the_host_is_told_of_a_background_run_that_reaches_a_limit(limit):
    flow, told = (
        Workflow("busy", Context[Notes, None], limits=Limits(seconds=0.2 if limit == "seconds" else 60, steps=2)),
        [],
    )

    @flow.code
    async def work(ctx) -> Literal["work", "done"]:
        if limit == "seconds":
            await hang(None)
        return "work"

    flow.end("done", Status.COMPLETED)
    async with Harness(flow, notify=told.append) as engine:
        await engine.start(flow, caller=ANA, background=True)
        await engine.tick()
    assert [(run.status, run.limit) for run in told] == [("limit_reached", limit)]
