"""One tenant's trouble is not another's: `python -m benchmarks.load`. Exits 1 if a target is missed."""

import argparse
import asyncio
import logging
import random
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from multiprocessing.synchronize import Event
from statistics import median
from typing import Literal

import psycopg
from pydantic import BaseModel
from sqlalchemy import event

from benchmarks.server import postgres, stored_bytes
from phasegate import Caller, Context, Engine, Receipt, Run, Status, Workflow
from phasegate.engine.queue import queue_name
from phasegate.worker import Worker
from tests.support.forks import forks, process
from tests.support.postgres import Postgres

BACKLOG, WAITERS, FOLLOWERS, TURNS = 10_000, 100, 1_000, 100
BUSY, QUIET = Caller("ana", tenant="busy"), Caller("bo", tenant="quiet")

Report = Callable[[str, bool], None]


class Job(BaseModel):
    seconds: float = 0
    began_at: float | None = None
    pages: list[str] = []


errands, presses, notebooks = (Workflow(name, Context[Job, None]) for name in ("errands", "presses", "notebooks"))


@errands.code
async def work(ctx: Context[Job, None]) -> Literal["done"]:
    ctx.state.began_at = time.time()
    await asyncio.sleep(ctx.state.seconds)
    return "done"


@presses.effect(of="seconds", guards=[], key=lambda _: "the press", then="done", declined="done")
async def press(ctx: Context[Job, None], seconds: float, operation_id: str) -> Receipt:
    if ctx.run_id == "jammed":
        raise ConnectionError
    return Receipt(operation_id)


errands.end("done", Status.COMPLETED)
presses.end("done", Status.COMPLETED)
notebooks.wait("listen", then="note")


@notebooks.code
async def note(ctx: Context[Job, None]) -> Literal["listen", "done"]:
    if ctx.message != "nothing":
        ctx.state.pages.insert(random.randrange(len(ctx.state.pages)), ctx.message)
    return "listen"


notebooks.end("done", Status.COMPLETED)


def engine_on(url: str) -> Engine:
    return Engine(url, [errands, presses, notebooks], migrate=True)


async def be_a_worker(url: str, ready: Event) -> None:
    async with Worker(engine_on(url)):
        ready.set()
        await asyncio.Future()


@asynccontextmanager
async def with_a_worker(server: Postgres) -> AsyncIterator[tuple[str, Engine]]:
    url, ready = server.url(server.create_database()), forks.Event()
    async with engine_on(url) as engine:
        with process(be_a_worker, url, ready):
            await asyncio.to_thread(ready.wait, 60)
            yield url, engine


async def finished(engine: Engine, run: Run, caller: Caller) -> Run:
    while (run := await engine.get(run.id, caller=caller)).status is not Status.COMPLETED:  # noqa: ASYNC110
        await asyncio.sleep(0.05)
    return run


async def quiet_waits_ms(engine: Engine, seconds: float) -> list[float]:
    """From just before each background start to the first line of its phase, one run after another."""
    waits, end = [], time.monotonic() + seconds
    while time.monotonic() < end:
        await asyncio.sleep(random.uniform(0, 0.2))  # so as not to fall into step with the worker
        sent_at, run = time.time(), await engine.start(errands, caller=QUIET, background=True)
        waits.append(1_000 * ((await finished(engine, run, QUIET)).state["began_at"] - sent_at))
    return waits


def copy_run(url: str, run: Run, count: int) -> None:
    """Make many due runs from one, each with its job, in one commit."""
    thread = f"{run.tenant}/{run.id}"
    with psycopg.connect(url) as connection:
        for table in ("phasegate_runs", "phasegate_journal"):
            columns = [each.name for each in connection.execute(f"SELECT * FROM {table} LIMIT 0").description]
            new = {"thread": "thread || n", "id": "id || n", "due_at": "clock_timestamp()"}
            copies = ", ".join(new.get(name, name) for name in columns)
            connection.execute(
                f"INSERT INTO {table} SELECT {copies} FROM {table}, generate_series(1, %s) n WHERE thread = %s",
                [count, thread],
            )
        connection.execute(
            "SELECT phasegate_enqueue(%s, %s, %s || n) FROM generate_series(1, %s) n",
            [queue_name(run.workflow, run.version), run.tenant, run.id, count],
        )


async def backlog(server: Postgres, report: Report) -> None:
    for step_seconds in (0.2, 0):
        url, ready = server.url(server.create_database()), forks.Event()
        async with engine_on(url) as engine:
            first = await engine.start(errands, state=Job(seconds=step_seconds), caller=BUSY, background=True)
            with psycopg.connect(url) as connection:  # it is only a pattern, so no worker may take it
                connection.execute("UPDATE phasegate_runs SET due_at = NULL")
            with process(be_a_worker, url, ready):
                await asyncio.to_thread(ready.wait, 60)
                alone = median(await quiet_waits_ms(engine, 5))
                await asyncio.to_thread(copy_run, url, first, BACKLOG)
                beside = await quiet_waits_ms(engine, 12)
            with psycopg.connect(url) as connection:
                query = "SELECT count(*) FROM phasegate_runs WHERE tenant = 'busy' AND due_at IS NOT NULL"
                [left] = connection.execute(query).fetchone()
            done = await engine.list(caller=BUSY, status=Status.COMPLETED, limit=500)
        step = 1_000 * median(run.updated_at.timestamp() - run.state["began_at"] for run in done)
        allowed = 2 * alone + step
        report(
            f"a quiet tenant beside {BACKLOG:,} runs whose step waits {step_seconds} s ({left:,} were left): "
            f"{alone:.0f} ms alone, {median(beside):.0f} ms beside them "
            f"(slowest of {len(beside)}: {max(beside):.0f} ms). "
            f"One of them took {step:.0f} ms, so that is {median(beside) / allowed:.2f}x the {allowed:.0f} ms allowed",
            median(beside) <= allowed and left > 0,
        )


async def key_waiters(server: Postgres, report: Report) -> None:
    async with with_a_worker(server) as (_, engine):
        await engine.start(presses, id="jammed", caller=BUSY)
        alone = median(await quiet_waits_ms(engine, 5))
        waiters = [await engine.start(presses, caller=BUSY, background=True) for _ in range(WAITERS)]
        beside = await quiet_waits_ms(engine, 13)  # each waiter looks at the key again within 10 s
        began = time.monotonic()
        await engine.resolve("jammed", reference="by hand", caller=Caller.operator("ops", tenant=BUSY.tenant))
        for run in waiters:
            await finished(engine, run, BUSY)
        report(
            f"a quiet tenant beside {WAITERS} runs that wait for a key: {alone:.0f} ms alone, {median(beside):.0f} ms "
            f"beside them ({median(beside) / alone:.2f}x; slowest of {len(beside)}: {max(beside):.0f} ms). "
            f"They all finished {time.monotonic() - began:.1f} s after it was freed",
            median(beside) <= 2 * alone,
        )


async def turn_ms(engine: Engine) -> float:
    times = []
    for _ in range(30):
        await asyncio.sleep(0.05)
        began = time.perf_counter()
        await engine.start(errands, caller=QUIET)
        times.append(1_000 * (time.perf_counter() - began))
    return median(times)


async def followers_on(name: str, url: str, report: Report) -> None:
    async with engine_on(url) as engine, engine_on(url) as other:
        runs = [await engine.start(errands, caller=BUSY, background=True) for _ in range(FOLLOWERS)]
        alone, statements, joined = await turn_ms(engine), [], asyncio.Semaphore(0)
        event.listen(engine._db._engine.sync_engine, "before_cursor_execute", lambda *_: statements.append(1))

        async def follow(run: Run) -> None:
            async for each in engine.events(run.id, caller=BUSY, follow=True):
                if each.seq == 1:
                    joined.release()

        following = [asyncio.create_task(follow(run)) for run in runs]
        for _ in runs:
            await joined.acquire()
        await asyncio.sleep(4)  # until they count as idle
        before, cpu, began = len(statements), time.process_time(), time.monotonic()
        await asyncio.sleep(10)
        seconds = time.monotonic() - began
        rate, share = (len(statements) - before) / seconds, (time.process_time() - cpu) / seconds
        beside, delays = await turn_ms(engine), []
        for run, follower in zip(runs[:9], following, strict=False):
            await asyncio.sleep(random.uniform(0, 0.5))
            await other.resume(run.id, caller=BUSY)
            stopped_at = time.monotonic()
            await follower
            delays.append(1_000 * (time.monotonic() - stopped_at))
        for follower in following:
            follower.cancel()
        await asyncio.wait(following)
    report(
        f"{FOLLOWERS:,} idle followers on {name}: {rate:.1f} queries/s, {share:.1%} of a core. Another caller's turn: "
        f"{alone:.1f} ms alone, {beside:.1f} ms beside them ({beside / alone:.2f}x). "
        f"News from another Engine took {median(delays):.0f} ms",
        rate < 10 and share < 0.05 and beside < 2 * alone,
    )


async def followers(server: Postgres, report: Report) -> None:
    await followers_on("Postgres", server.url(server.create_database()), report)
    with tempfile.TemporaryDirectory() as folder:
        await followers_on("SQLite", f"sqlite:///{folder}/runs.db", report)


async def bytes_a_turn(server: Postgres, pages: int, text: str) -> float:
    """Pages are random, so that Postgres cannot compress them."""
    url, chance = server.url(server.create_database()), random.Random(1)
    async with engine_on(url) as engine:
        state = Job(pages=[chance.randbytes(100).hex() for _ in range(pages)])
        run = await engine.start(notebooks, state=state, caller=QUIET)
        before = stored_bytes(url)
        for _ in range(TURNS):
            await engine.send(run.id, text, caller=QUIET)
        return (stored_bytes(url) - before) / TURNS


async def storage(server: Postgres, report: Report) -> None:
    small = await bytes_a_turn(server, 1, "nothing")
    for how, text, most in (("does not change", "nothing", 2 * small), ("gains a few words", "A new page.", 20_000)):
        large = await bytes_a_turn(server, 1_000, text)
        report(
            f"a state of 200 KB that {how}: {large:,.0f} bytes a turn, "
            f"which is {large / small:.1f}x the {small:,.0f} of a state of 200 bytes that does not change",
            large <= most,
        )


async def main() -> int:
    parts, met = {part.__name__: part for part in (backlog, key_waiters, followers, storage)}, []
    parser = argparse.ArgumentParser(prog="python -m benchmarks.load", description=__doc__)
    parser.add_argument("--only", action="append", choices=parts, help="measure only this; can be repeated")
    chosen = parser.parse_args().only or parts

    def report(line: str, ok: bool) -> None:
        met.append(ok)
        print(line + ("" if ok else "  MISSED"), flush=True)

    logging.disable()
    with postgres() as server:
        for name in chosen:
            await parts[name](server, report)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
