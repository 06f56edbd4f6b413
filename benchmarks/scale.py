"""One long run, a thousand runs at once, and start-up. Run it with benchmarks/scale."""

import asyncio
import gc
import resource
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import Literal

import psycopg
from pydantic import BaseModel

from benchmarks import stub
from benchmarks.peers.contenders import chat_model, phasegate
from benchmarks.server import postgres, stored_bytes
from phasegate import Caller, Context, Engine, Limits, Results, Status, Workflow, tool

CUSTOMER = Caller("customer")
LAPSED = "SELECT count(*) FROM phasegate_runs WHERE holder IS NOT NULL AND due_at <= now()"
CONNECTIONS = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'phasegate'"


class State(BaseModel):
    pass


@tool
def finish() -> None:
    """End the conversation."""


chat = Workflow("chat", Context[State, None], limits=Limits(tokens=None))


@chat.model(prompt="Listen.", tools=[finish])
def listen(ctx: Context[State, None], results: Results) -> Literal["done"]:
    return "done"


chat.end("done", Status.COMPLETED)


async def one_long_run(url: str, base_url: str) -> None:
    """The two lengths take their last turns alternately, so that the machine's load falls on both alike."""
    async with Engine(url, [chat], model=chat_model(base_url), migrate=True) as engine:

        async def turn(run_id: str) -> float:
            began = time.perf_counter()
            run = await engine.send(run_id, "And then the handle came off as well.", caller=CUSTOMER)
            assert run.status == "needs_input"
            return time.perf_counter() - began

        sizes = {}
        for run_id, turns in (("warm", 100), ("long", 1_000), ("short", 100)):
            before = stored_bytes(url)
            await engine.start(chat, "Hello.", caller=CUSTOMER, id=run_id)
            for _ in range(turns - 1):
                await turn(run_id)
            sizes[run_id] = stored_bytes(url) - before
        short, long = map(median, zip(*[(await turn("short"), await turn("long")) for _ in range(30)], strict=True))
        print(f"Stored: {sizes['short']:,} bytes for 100 turns, {sizes['long']:,} for 1,000.")
        print(f"A turn: {short * 1000:.1f} ms after 100, {long * 1000:.1f} ms after 1,000 ({long / short:.2f} times).")

        async def objects_after(count: int) -> int:
            for _ in range(count):
                await engine.start(chat, "Hello.", caller=CUSTOMER)
            gc.collect()
            return len(gc.get_objects())

        before = await objects_after(100)
        print(f"Python objects after 500 more runs are left waiting: {await objects_after(500) - before:+}.")


async def a_thousand_at_once(url: str, base_url: str) -> None:
    run, began = await phasegate(url, base_url), time.perf_counter()
    await asyncio.gather(*(run(str(number)) for number in range(1_000)))
    seconds, peak = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"1,000 runs at once, of four 1 s model calls: {seconds:.1f} s, {peak:.0f} MB at the peak.")


async def watch_leases(url: str, work: asyncio.Task[None]) -> None:
    """From outside the process's event loop, as a rival would."""

    def look() -> tuple[int, int]:
        lapsed, connections = 0, 0
        with psycopg.connect(url, autocommit=True) as rival:
            while not work.done():
                time.sleep(0.2)
                if rival.execute("SELECT to_regclass('phasegate_runs')").fetchone()[0]:
                    lapsed = max(lapsed, rival.execute(LAPSED).fetchone()[0])
                    connections = max(connections, rival.execute(CONNECTIONS).fetchone()[0])
        return lapsed, connections

    print("Leases seen lapsed: {}. Most connections: {}.".format(*await asyncio.to_thread(look)))
    await work


def start_up() -> None:
    def seconds(*command: str) -> float:
        began = time.perf_counter()
        subprocess.run(command, capture_output=True, check=True)
        return time.perf_counter() - began

    program = str(Path(sys.executable).with_name("phasegate"))
    rounds = [(seconds(program, "--help"), seconds(sys.executable, "-c", "")) for _ in range(11)]
    print("phasegate --help: {:.3f} s; Python alone: {:.3f} s.".format(*map(median, zip(*rounds, strict=True))))


async def main() -> None:
    resource.setrlimit(
        resource.RLIMIT_NOFILE, (min(8_192, most := resource.getrlimit(resource.RLIMIT_NOFILE)[1]), most)
    )
    start_up()
    with postgres() as server, stub.running() as quick, stub.running(delay=1) as slow:
        await one_long_run(server.url(server.create_database()), quick)
        url = server.url(server.create_database())
        await watch_leases(url, asyncio.create_task(a_thousand_at_once(url, slow)))


if __name__ == "__main__":
    asyncio.run(main())
