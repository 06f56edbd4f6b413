"""One run's or one tenant's trouble is not another's."""

import asyncio
import random
from typing import Literal

import pytest
from pydantic import BaseModel
from sqlalchemy import event, func, select
from sqlalchemy.ext.asyncio import create_async_engine

from phasegate import Caller, Context, Receipt, Status, Workflow
from phasegate.checkpoints import streams, tables, waking
from phasegate.checkpoints.pieces import Pieces
from phasegate.engine import following
from phasegate.worker import Worker
from tests.support.workers import until

ana, ops = Caller("ana"), Caller.operator("ops")


class Notebook(BaseModel):
    pages: list[str] = []


def notebook():
    flow = Workflow("notebook", Context[Notebook, None], output=lambda ctx: ctx.state.pages)
    flow.wait("listen", then="note")

    @flow.code
    def note(ctx) -> Literal["listen", "done"]:
        if ctx.message != "nothing":
            ctx.state.pages.insert(len(ctx.state.pages) // 2, ctx.message)
        return "done" if ctx.message == "last" else "listen"

    flow.end("done", Status.COMPLETED)
    return flow


def printing(log):
    flow = Workflow("printing", Context[Notebook, None])

    @flow.code
    async def work(ctx) -> Literal["done"]:
        log.append(ctx.caller.tenant)
        await asyncio.sleep(0.02)
        log.append(None)
        return "done"

    flow.end("done", Status.COMPLETED)
    return flow


def statements_of(engine):
    seen = []
    event.listen(engine._db._engine.sync_engine, "before_cursor_execute", lambda *given: seen.append(given[2]))
    return seen


async def test_a_large_state_is_stored_as_its_changes_and_back_still_works(open_engine):
    engine, chance = await open_engine(flow := notebook()), random.Random(1)
    pages = [chance.randbytes(100).hex() for _ in range(1_000)]

    async def stored():
        columns = (tables.pieces.c.data, tables.checkpoints.c.data, tables.runs.c.snapshot)
        return sum([(await engine._db.read(select(func.sum(func.length(c)).label("n"))))[0]["n"] or 0 for c in columns])

    run = await engine.start(flow, state={"pages": pages}, caller=ana)
    sizes = [await stored()]
    for text in ("nothing", "one", "last"):
        run = await engine.send(run.id, text, caller=ana)
        sizes.append(await stored())
    assert (sizes[1] - sizes[0] < 2_000, sizes[3] - sizes[1] < 30_000, len(run.output)) == (True, True, 1_002)
    read = await engine.graph(flow).aget_state({"configurable": {"thread_id": run.id}})
    assert read.values["state"] == run.state == (await engine.get(run.id, caller=ana)).state
    run = await engine.back(run.id, "listen", caller=ops)
    assert run.state["pages"] == [*pages[:500], "one", *pages[500:]]
    await engine.erase("ana", caller=ops)
    assert await stored() < 1_000


def test_pieces_always_add_up_to_the_text_and_stay_few():
    chance, text, pieces = random.Random(2), "", Pieces()
    for _ in range(400):
        at = chance.randrange(len(text) + 1)
        text = text[:at] + chance.choice(["x" * 900, chance.randbytes(150).hex()]) + text[at + chance.randrange(50) :]
        pieces = pieces.changed_to(text)
        assert "".join(pieces.parts) == text
    assert len(pieces.parts) < len(text) / 1_000


@pytest.mark.parametrize("per_tenant", [None, 1])
async def test_a_quiet_tenant_does_not_wait_for_anothers_backlog(open_engine, per_tenant):
    engine = await open_engine(flow := printing(log := []))
    for tenant in ["busy"] * 40 + ["quiet"] * 2:
        await engine.start(flow, caller=Caller("a", tenant=tenant), background=True)
    async with Worker(engine, concurrency=3, per_tenant=per_tenant):
        await until(lambda: log.count("quiet") == 2)
    assert log.count("busy") < (5 if per_tenant else 9)


async def test_nor_for_a_backlog_of_runs_so_quick_that_they_never_fill_the_slots(postgres_url, engine_on):
    engine = await engine_on(postgres_url, flow := printing(log := []))
    for tenant in ["busy"] * 60 + ["quiet"]:
        await engine.start(flow, caller=Caller("a", tenant=tenant), background=True)
    async with Worker(engine, concurrency=100):
        await until(lambda: "quiet" in log)
    assert log.count("busy") < 30


async def test_each_run_that_was_woken_for_a_key_wakes_the_next(quick_engine, monkeypatch):
    monkeypatch.setattr(waking, "FOR_ONE_KEY", 1)
    flow = Workflow("binding", Context[Notebook, None])

    @flow.effect(of="pages", guards=[], key=lambda pages: "press", then="done", declined="done")
    async def bind(ctx, pages, operation_id):
        if ctx.run_id == "jammed":
            raise ConnectionError
        return Receipt(operation_id)

    flow.end("done", Status.COMPLETED)
    engine = await quick_engine(flow)
    for run_id in ("jammed", "first", "second"):
        await engine.start(flow, id=run_id, caller=ana)
    await engine.resolve("jammed", reference="by hand", caller=ops)
    assert (await engine.resume("first", caller=ana)).status == "completed"
    assert (await engine.get("second", caller=ana)).due_at <= await engine._db.clock()


async def test_a_tick_does_not_queue_behind_an_input_to_a_locked_run(engine_on, postgres_url):
    engine = await engine_on(postgres_url, flow := notebook())
    run = await engine.start(flow, caller=ana, background=True)
    host = create_async_engine(postgres_url.replace("postgresql:", "postgresql+psycopg:"))
    async with host.begin() as transaction:
        await engine.within(transaction).send(run.id, "0", caller=ana)
        statements = statements_of(engine)
        waiting = asyncio.create_task(engine.send(run.id, "1", caller=ana))
        await until(lambda: statements.count("ROLLBACK") > 1)
        assert await asyncio.wait_for(engine.tick(), 5) == []
    await asyncio.gather(waiting, host.dispose())


async def test_a_follower_of_the_next_turn_is_not_ended_by_news_of_the_last(quick_engine, monkeypatch):
    engine, progress = await quick_engine(flow := notebook()), streams.progress
    run, has_read, go_on, heard = await engine.start(flow, caller=ana, background=True), [], asyncio.Event(), []

    async def slowly(db, threads):
        found = await progress(db, threads)
        if found[0]["status"] != "running":
            has_read.append(True)
            await go_on.wait()
        return found

    async def follow(into):
        async for each in engine.events(run.id, caller=ana, follow=True):
            into.append(each.data.get("status"))

    monkeypatch.setattr(streams, "progress", slowly)
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(follow(earlier := []))
        await until(lambda: earlier)
        await engine.tick()
        await until(lambda: has_read)
        await engine.send(run.id, "last", caller=ana, background=True)
        tasks.create_task(follow(heard))
        await until(lambda: heard)
        go_on.set()
        await until(lambda: "needs_input" in heard)
        await engine.tick()
    assert heard[-1] == "completed"


async def test_a_full_tick_takes_each_tenant_in_turn(quick_engine):
    engine = await quick_engine(flow := printing([]))
    for tenant in ["busy"] * 6 + ["quiet"]:
        await engine.start(flow, caller=Caller("a", tenant=tenant), background=True)
    assert sorted(run.tenant for run in await engine.tick(limit=3)) == ["busy", "busy", "quiet"]


async def test_inputs_that_wait_on_a_locked_run_hold_no_connection_and_keep_their_order(engine_on, postgres_url):
    engine = await engine_on(postgres_url, flow := notebook(), pool_size=2)
    locked, other = [await engine.start(flow, caller=ana) for _ in range(2)]
    host = create_async_engine(postgres_url.replace("postgresql:", "postgresql+psycopg:"))
    async with host.begin() as transaction:
        await engine.within(transaction).send(locked.id, "0", caller=ana)
        waiting = [asyncio.create_task(engine.send(locked.id, text, caller=ana)) for text in "12345"]
        assert (await engine.send(other.id, "last", caller=ana)).status == "completed"
        assert not any(task.done() for task in waiting)
    await asyncio.gather(*waiting, host.dispose())
    heard = [each.data["text"] async for each in engine.events(locked.id, caller=ana) if each.kind == "message"]
    assert heard == [*"012345"]


async def test_a_heartbeat_does_not_queue_for_a_connection(engine_on, postgres_url):
    db = (await engine_on(postgres_url, notebook(), pool_size=2))._db
    async with db.connect():
        queued = asyncio.create_task(db.clock())
        assert await db.write(select(1), is_urgent=True)
        assert not queued.done()
    await queued


async def test_followers_share_their_queries_and_hear_of_another_processs_commit(engine_on, postgres_url, monkeypatch):
    monkeypatch.setattr(following, "BACKUP_SECONDS", 3_600)
    here, there = [await engine_on(postgres_url, printing([])) for _ in range(2)]
    run, heard = await here.start("printing", caller=ana, background=True), []

    async def follow():
        async for each in here.events(run.id, caller=ana, follow=True):
            heard.append(each.kind)

    followers = asyncio.gather(*(follow() for _ in range(50)))
    await until(lambda: len(heard) == 50 and here._driver.followers._listener.is_listening)
    await asyncio.sleep(0.4)
    statements = statements_of(here)
    await there.tick()
    await followers
    assert (heard.count("stopped"), len(statements) < 10) == (50, True)
