import asyncio
from datetime import timedelta
from pathlib import Path

import pytest

from phasegate import BlockingEngine, Caller, Engine
from phasegate.checkpoints import retention, tables
from phasegate.errors import Conflict, InvalidInput, NotAllowed, NotFound
from tests.support.flows import ANA, BOSS, OPS, Bank, advance, journal, payouts
from tests.support.workers import Desk, parcels, sql

QUARTER = timedelta(days=90)
BOB = Caller("bob")
AMOUNT = "7654321"
WORDS = "my neighbour Quentin"


async def ask(engine, run_id, amount="50", caller=ANA):
    await engine.start("payouts", amount, caller=caller, id=run_id)
    return await engine.send(run_id, "yes", caller=caller, request_id=f"{WORDS} {caller.id}")


async def ids(engine):
    return sorted(run.id for run in await engine.list(caller=OPS))


def everything(url):
    """Each table of the database that has rows, ours or not, as text."""
    names = "SELECT name FROM sqlite_master WHERE type = 'table'"
    if url.startswith("postgresql"):
        names = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
    return {name: str(rows) for (name,) in sql(url, names) if (rows := sql(url, f"SELECT * FROM {name}"))}


def deaf(_):
    raise ConnectionError


async def test_prune_removes_old_finished_runs_from_every_table_in_batches(open_engine, db_url, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 2)
    engine = await open_engine(payouts(), deps=Bank())
    approval = (await ask(engine, "old-approved", "300")).approval
    await engine.decide(approval.id, approve=True, caller=BOSS)
    for n in range(4):
        await engine.start("payouts", "5000", caller=ANA, id=f"old-{n}")
    await engine.start("payouts", "hello", caller=ANA, id="unfinished")
    await engine.start("payouts", "5000", caller=ANA, id="reopened")
    advance(engine, days=365)
    await engine.send("reopened", "6000", caller=ANA)

    before = everything(db_url)
    assert (await engine.prune(older_than=QUARTER, caller=OPS, dry_run=True)).runs == 5
    assert everything(db_url) == before
    assert (await engine.prune(older_than=QUARTER, caller=OPS)).runs == 5
    assert await ids(engine) == ["reopened", "unfinished"]
    assert "old-" not in str(everything(db_url))


async def test_prune_keeps_a_run_with_an_unsettled_write_an_undelivered_notice_or_a_lease(open_engine, db_url):
    bank = Bank(visible=False)
    engine = await open_engine(payouts(idempotent_for=None, lookup=None), deps=bank, notify=deaf)
    await ask(engine, "untold", "300")
    await ask(engine, "held")
    await ask(engine, "keyed")
    bank.faults = ["lost"]
    assert (await ask(engine, "unknown")).status == "outcome_unknown"
    advance(engine, days=3)
    assert [run.status for run in await engine.tick()] == ["handed_off"]
    sql(db_url, "UPDATE phasegate_runs SET holder = 'elsewhere' WHERE id = 'held'")
    sql(db_url, "UPDATE phasegate_operations SET held_key = 'k' WHERE thread = 'keyed'")
    advance(engine, days=365)
    pruned = await engine.prune(older_than=QUARTER, caller=OPS)
    assert (pruned.runs, pruned.kept) == (0, 3)
    assert await ids(engine) == ["held", "keyed", "unknown", "untold"]


async def test_a_run_that_reopens_just_as_it_is_picked_for_pruning_stays_whole(open_engine, monkeypatch):
    engine = await open_engine(payouts(), deps=Bank())
    await ask(engine, "r")
    advance(engine, days=365)
    batches = retention._batches

    async def overtaken(*arguments):
        async for batch in batches(*arguments):
            await engine.send("r", "60", caller=ANA, background=True)
            yield batch

    monkeypatch.setattr(retention, "_batches", overtaken)
    assert (await engine.prune(older_than=QUARTER, caller=OPS)).runs == 0
    [run] = await engine.tick()
    assert (run.reply, (await journal(engine, run))[0].kind) == ("Pay 60?", "started")


async def test_prune_passes_over_a_run_whose_reopening_has_yet_to_commit(engine_on, postgres_url):
    engine = await engine_on(postgres_url, payouts(), deps=Bank())
    await ask(engine, "r")
    advance(engine, days=365)
    async with engine._db.transaction() as connection:
        await engine.within(connection).send("r", "60", caller=ANA)
        assert (await engine.prune(older_than=QUARTER, caller=OPS)).runs == 0
    assert [run.reply for run in await engine.tick()] == ["Pay 60?"]


async def test_both_are_for_operators_and_stay_in_the_tenant(open_engine):
    engine = await open_engine(payouts(), deps=Bank())
    for tenant in (None, "a", "b"):
        await ask(engine, f"in-{tenant}", caller=Caller("ana", tenant=tenant))
    with pytest.raises(NotAllowed, match="Only an operator"):
        await engine.prune(older_than=QUARTER, caller=ANA)
    with pytest.raises(NotAllowed, match="Only an operator"):
        await engine.erase("ana", caller=ANA)
    for age in (-QUARTER, timedelta.max, 90):
        with pytest.raises(InvalidInput, match="from zero to 100 years"):
            await engine.prune(older_than=age, caller=OPS)
    assert (await engine.erase("ana", caller=OPS)).runs == ["in-None"]
    assert (await engine.erase("ana", caller=Caller.operator("ops", tenant="a"))).runs == ["in-a"]
    await engine.prune(older_than=timedelta(0), caller=Caller.operator("ops", tenant="b"))
    assert await ids(engine) == ["in-None", "in-a"]


async def test_after_erasure_the_persons_text_is_nowhere_in_the_database(open_engine, db_url):
    engine = await open_engine(payouts(), deps=Bank(total=10**9), notify=deaf)
    await ask(engine, "bobs", "31337", caller=BOB)
    approval = (await ask(engine, "paid", AMOUNT)).approval
    await engine.decide(approval.id, approve=True, caller=BOSS, reason=WORDS)
    await ask(engine, "undecided", AMOUNT)
    await engine.start("payouts", WORDS, caller=ANA, id="chatting")
    await engine.send("chatting", WORDS, caller=ANA, background=True)

    def tables_with(*texts):
        return {name for name, rows in everything(db_url).items() if any(text in rows for text in texts)}

    hers = (WORDS + " ana", WORDS + '"', AMOUNT)
    holding = {tables.runs, tables.journal, tables.inputs, tables.checkpoints, tables.approvals, tables.notices}
    assert (await engine.erase("ana", caller=OPS, dry_run=True)).runs == ["paid", "undecided", "chatting"]
    assert tables_with(*hers) == {table.name for table in holding}
    assert (await engine.erase("ana", caller=OPS)).runs == ["paid", "undecided", "chatting"]
    assert tables_with(*hers) == set()
    assert (await engine.get("bobs", caller=BOB)).approval.payload["amount"] == 31337
    if db_url.startswith("sqlite"):
        file = Path(db_url.removeprefix("sqlite:///"))
        stored = b"".join(path.read_bytes() for path in file.parent.glob(f"{file.name}*"))
        assert [text for text in (*hers, "31337") if text.encode() in stored] == ["31337"]


async def test_an_erased_run_can_be_read_but_neither_continued_nor_paid_again(open_engine):
    bank = Bank()
    engine = await open_engine(payouts(), deps=bank)
    [paid] = (await ask(engine, "paid")).operations
    approval = (await ask(engine, "undecided", "300")).approval
    await engine.erase("ana", caller=OPS, reason="Ticket 12")

    undecided, run = await engine.list(caller=OPS, caller_id="ana")
    assert (undecided.status, run.status, run.reply, run.state) == (
        "cancelled",
        "completed",
        "This run was erased.",
        {},
    )
    assert [(op.id, op.reference, op.payload) for op in run.operations] == [(paid.id, paid.reference, None)]
    assert [(e.kind, e.data) for e in await journal(engine, run)] == [("erased", {"by": "ops", "reason": "Ticket 12"})]
    for move in (engine.send("paid", "50", caller=ANA), engine.back("paid", "read", caller=OPS)):
        with pytest.raises(Conflict, match="was erased"):
            await move
    with pytest.raises(NotFound):
        await engine.decide(approval.id, approve=True, caller=BOSS)
    assert await engine.start("payouts", "50", caller=ANA, id="paid") == run
    advance(engine, days=3)
    assert (await engine.tick(), await engine.approvals(caller=BOSS), bank.amounts) == ([], [], [50])
    assert (await engine.erase("ana", caller=OPS)).runs == []


async def test_a_run_with_an_unsettled_write_is_reported_and_erased_once_it_is_resolved(open_engine):
    engine = await open_engine(payouts(idempotent_for=None), deps=Bank(faults=["lost"], visible=False))
    before = await ask(engine, "r")
    erased = await engine.erase("ana", caller=OPS)
    assert (erased.runs, await engine.get("r", caller=OPS)) == ([], before)
    assert f"{before.operations[0].id} is not settled" in erased.left["r"]
    await engine.resolve("r", reference="ref", caller=OPS)
    assert (await engine.erase("ana", caller=OPS)).runs == ["r"]


async def test_a_busy_run_is_reported_and_a_frozen_holder_can_neither_pay_nor_write_back(open_engine, db_url):
    checking, thaw = asyncio.Event(), asyncio.Event()

    async def frozen(ctx, payout):
        checking.set()
        await thaw.wait()

    bank = Bank()
    engine = await open_engine(payouts(check=frozen), deps=bank, lease_seconds=3_600)
    paying = asyncio.create_task(ask(engine, "r"))
    await checking.wait()
    assert "is working on it" in (await engine.erase("ana", caller=OPS)).left["r"]
    advance(engine, hours=2)
    assert (await engine.erase("ana", caller=OPS)).runs == ["r"]
    thaw.set()
    run = await paying
    assert (run.status, run.state, run.operations[0].status, bank.paid) == ("cancelled", {}, "never_sent", [])
    assert sql(db_url, "SELECT status, held_key FROM phasegate_operations") == [("never_sent", None)]


def test_blocking_code_can_erase_and_prune(sqlite_url, tmp_path):
    with BlockingEngine(lambda: Engine(sqlite_url, [parcels()], deps=Desk(tmp_path))) as engine:
        run = engine.start("parcels", caller=ANA)
        assert engine.erase("ana", caller=OPS).runs == [run.id]
        assert engine.prune(older_than=timedelta(0), caller=OPS).runs == 1
