"""Workers and large tables, on a private Postgres: `python -m benchmarks.operations`. Exits 1 if a target is missed."""

import asyncio
import multiprocessing
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from multiprocessing.process import BaseProcess
from multiprocessing.synchronize import Event
from typing import Literal

import psycopg
from pydantic import BaseModel

from benchmarks.server import postgres, server_cpu_seconds
from phasegate import Caller, Context, Engine, Run, Status, Workflow
from phasegate.worker import Worker
from tests.support.postgres import Postgres

SIZES = (10_000, 1_000_000)
LEASE_SECONDS = 5
USER, OPERATOR = Caller("user"), Caller.operator("operator")


class Errand(BaseModel):
    seconds: float = 0
    began_at: float | None = None


flow = Workflow("errands", Context[Errand, None])


@flow.code
async def work(ctx: Context[Errand, None]) -> Literal["done"]:
    ctx.state.began_at = time.time()
    await asyncio.sleep(ctx.state.seconds)
    return "done"


flow.end("done", Status.COMPLETED, reply="Done.")


def be_a_worker(url: str, ready: Event) -> None:
    async def serve() -> None:
        async with Worker(Engine(url, [flow], lease_seconds=LEASE_SECONDS)):
            ready.set()
            await asyncio.Future()

    asyncio.run(serve())


@asynccontextmanager
async def workers(count: int, url: str) -> AsyncIterator[list[BaseProcess]]:
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["phasegate.engine.graph", "phasegate.hosts.worker", "phasegate.hosts.job_queue"])
    events = [context.Event() for _ in range(count)]
    processes: list[BaseProcess] = [context.Process(target=be_a_worker, args=(url, ready)) for ready in events]
    try:
        for process, ready in zip(processes, events, strict=True):
            process.start()
            await asyncio.to_thread(ready.wait, 60)
        yield processes
    finally:
        for process in filter(BaseProcess.is_alive, processes):
            process.kill()
            process.join()


def empty_engine(server: Postgres) -> tuple[str, Engine]:
    url = server.url(server.create_database())
    return url, Engine(url, [flow], migrate=True)


async def post(engine: Engine, seconds: float = 0) -> Run:
    return await engine.start(flow, state=Errand(seconds=seconds), caller=USER, background=True)


async def all_done(engine: Engine) -> None:
    while await engine.list(caller=OPERATOR, status=Status.RUNNING, limit=1):  # noqa: ASYNC110
        await asyncio.sleep(0.05)


async def latency_ms(server: Postgres) -> list[float]:
    """From just before a background start to the first line of its phase, in another process."""
    url, engine = empty_engine(server)
    async with engine, workers(1, url):
        waits = []
        for _ in range(60):
            sent_at, run = time.time(), await post(engine)
            await all_done(engine)
            waits.append(1_000 * ((await engine.get(run.id, caller=USER)).state["began_at"] - sent_at))
        return waits


async def takeover_seconds(server: Postgres) -> float:
    """From the kill of one of three workers to the end of its runs, each of which repeats a step of 2 s."""
    url, engine = empty_engine(server)
    async with engine, workers(3, url) as processes:
        await asyncio.gather(*(post(engine, seconds=2) for _ in range(24)))
        held: list[Run] = []
        while not held:
            held = [
                run for run in await engine.list(caller=OPERATOR) if f"{run.holder}".endswith(f":{processes[0].pid}")
            ]
        processes[0].kill()
        killed_at = time.monotonic()
        await all_done(engine)
        return time.monotonic() - killed_at


async def backlog(server: Postgres, count: int, step_seconds: float) -> tuple[float, float]:
    """Runs a second, and Postgres's CPU milliseconds for each, as workers clear a backlog committed all at once."""
    url, engine = empty_engine(server)
    total = 100 * count if step_seconds else 1_000
    async with engine, workers(count, url):
        async with engine._db.transaction() as connection:
            for _ in range(total):
                await post(engine.within(connection), step_seconds)
            used = server_cpu_seconds(url)
        began_at = time.monotonic()
        await all_done(engine)
        return total / (time.monotonic() - began_at), 1_000 * (server_cpu_seconds(url) - used) / total


def fill(url: str, size: int) -> None:
    """Copy the one finished run, over a year and 50,000 callers. No measured call reads a finished run's journal."""
    with psycopg.connect(url, autocommit=True) as connection:
        columns = [column.name for column in connection.execute("SELECT * FROM phasegate_runs").description or ()]
        past = f"created_at - interval '1 year' * (1 - n::float / {size})"
        new = {"thread": "md5(n::text)", "id": "md5(n::text)", "caller_id": "'c' || mod(n, 50000)"}
        new |= {"created_at": past, "updated_at": past}
        copies = ", ".join(new.get(name, name) for name in columns)
        connection.execute(
            f"INSERT INTO phasegate_runs SELECT {copies} FROM phasegate_runs, generate_series(1, {size}) n"
        )
        connection.execute("VACUUM ANALYZE phasegate_runs")
        connection.execute("CHECKPOINT")


async def costs_ms(server: Postgres) -> dict[str, list[float]]:
    """The median cost of each call at each size. The sizes take turns, so that noise falls on both."""
    (small_url, small), (large_url, large) = empty_engine(server), empty_engine(server)
    times: dict[str, dict[Engine, list[float]]] = defaultdict(lambda: defaultdict(list))

    async def measure(name: str, engine: Engine, call: Callable[..., Awaitable[object]], **arguments: object) -> None:
        began_at = time.perf_counter()
        await call(**arguments)
        times[name][engine].append(1_000 * (time.perf_counter() - began_at))

    async with small, large:
        for url, engine, size in zip((small_url, large_url), (small, large), SIZES, strict=True):
            await engine.start(flow, caller=USER)
            await asyncio.to_thread(fill, url, size)
        for engine in (small, large) * 40:
            await measure("tick, nothing due", engine, engine.tick)
            await post(engine)
            await measure("tick, one run due", engine, engine.tick)
            await measure("claim and finish", engine, engine.resume, run_id=(await post(engine)).id, caller=USER)
            await measure("list", engine, engine.list, caller=OPERATOR)
            await measure("list by status", engine, engine.list, caller=OPERATOR, status=Status.ERROR)
            await measure("list by caller", engine, engine.list, caller=USER, limit=1)
    return {name: [statistics.median(each) for each in by_size.values()] for name, by_size in times.items()}


async def main() -> int:
    met = []

    def report(line: str, ok: bool = True) -> None:
        met.append(ok)
        print(line + ("" if ok else "  MISSED"), flush=True)

    with postgres() as server:
        waits = await latency_ms(server)
        median, slow = statistics.median(waits), statistics.quantiles(waits, n=20)[-1]
        report(f"background input to worker: median {median:.0f} ms, 95th percentile {slow:.0f} ms", median < 100)
        seconds = await takeover_seconds(server)
        report(
            f"a killed worker's runs: finished in {seconds:.1f} s, lease {LEASE_SECONDS} s", seconds < LEASE_SECONDS + 5
        )
        for step_seconds in (0.5, 0):
            cleared = {count: await backlog(server, count, step_seconds) for count in (1, 2, 4)}
            for count, (rate, cpu_ms) in cleared.items():
                speed = f"{rate:.0f} runs/s ({rate / cleared[1][0]:.1f}x), {cpu_ms:.1f} ms of Postgres's CPU a run"
                report(f"workers: {count}, with a step that waits {step_seconds} s: {speed}")
        for name, (small, large) in (await costs_ms(server)).items():
            at_each = f"{small:.2f} ms at {SIZES[0]:,}, {large:.2f} ms at {SIZES[1]:,}"
            report(f"{name}: {at_each} ({large / small:.2f}x)", large < 2 * small)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
