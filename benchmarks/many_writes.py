"""How many writes scale, on a private Postgres: `python -m benchmarks.many_writes [NAME ...]`. Exits 1 on a miss."""

import asyncio
import gc
import sys
import time
from collections.abc import Awaitable, Callable
from datetime import timedelta
from statistics import median
from typing import Literal, NamedTuple

import psycopg
from pydantic import BaseModel

from benchmarks.server import postgres, server_cpu_seconds, stored_bytes
from phasegate import Caller, Cap, Context, Engine, Limits, Receipt, Run, Status, Workflow
from tests.support.postgres import Postgres

MOST_GROWTH = 12  # for ten times the work
RESERVATIONS = (1_000, 1_000_000)
USER = Caller("user")
AMPLE = Limits(steps=100_000, seconds=3_600)


class Line(BaseModel):
    invoice: str
    cents: int = 100


class State(BaseModel):
    lines: list[Line] = []
    line: Line = Line(invoice="first")
    results: list[str] = []
    left: int = 0
    waits: bool = False


Ctx = Context[State, None]


async def send(ctx: Ctx, line: Line, operation_id: str) -> Receipt:
    return Receipt(operation_id)


async def nothing(ctx: Ctx, line: Line, operation: object) -> None:
    """A lookup that misses, and a record with nothing to book."""


async def invoice_of(line: Line) -> str:
    return line.invoice


def paying(flow: Workflow[State, None], *, then: str = "done", **options: object) -> None:
    """An effect with all that a careful one has: a key, a lookup, a record and a cap."""
    careful = {"key": invoice_of, "lookup": nothing, "record": nothing, "caps": [Cap("daily", 10**9)], "capped": "no"}
    flow.effect(name="pay", guards=[], then=then, declined="no", **careful, **options)(send)
    flow.end("done", Status.COMPLETED)
    flow.end("no", Status.REFUSED)


batch = Workflow("batch", Ctx, limits=AMPLE)
paying(batch, of="lines", each=lambda lines: lines, concurrency=8)

child = Workflow("child", Ctx, output=lambda ctx: ctx.state.line.invoice)


@child.code
async def begin(ctx: Ctx) -> Literal["later", "pay"]:
    return "later" if ctx.state.waits else "pay"


child.wait("later", timeout=timedelta(milliseconds=1), then="pay")
paying(child, of="line")

parent = Workflow("parent", Ctx, limits=AMPLE)
parent.children(
    "all",
    run=child,
    each=lambda ctx: [State(line=line, waits=ctx.state.waits) for line in ctx.state.lines],
    into="results",
    of="lines",
    guards=[],
    then="done",
    failed="no",
)
parent.end("done", Status.COMPLETED)
parent.end("no", Status.REFUSED)

loop = Workflow("loop", Ctx, limits=AMPLE)


@loop.code
async def again(ctx: Ctx) -> Literal["pay", "ask", "done"]:
    ctx.state.left -= 1
    return "done" if ctx.state.left < 0 else "ask" if ctx.state.waits else "pay"


loop.wait("ask", then="pay")
paying(loop, of="line", then="again")


def lines(count: int) -> list[Line]:
    return [Line(invoice=f"INV-{number}") for number in range(count)]


async def items(engine: Engine, count: int) -> Run:
    return await engine.start(batch, state=State(lines=lines(count)), caller=USER)


async def children(engine: Engine, count: int) -> Run:
    return await engine.start(parent, state=State(lines=lines(count)), caller=USER)


async def children_on_timers(engine: Engine, count: int) -> Run:
    run = await engine.start(parent, state=State(lines=lines(count), waits=True), caller=USER)
    while await engine.tick():
        pass
    return await engine.get(run.id, caller=USER)


async def operations(engine: Engine, count: int) -> Run:
    return await engine.start(loop, state=State(left=count), caller=USER)


async def operations_over_turns(engine: Engine, count: int) -> Run:
    run = await engine.start(loop, state=State(left=count, waits=True), caller=USER)
    while run.status is Status.NEEDS_INPUT:
        run = await engine.send(run.id, "Next.", caller=USER)
    return run


Work = Callable[[Engine, int], Awaitable[Run]]
SMALLER: dict[Work, int] = {
    items: 500,
    children: 100,
    children_on_timers: 50,
    operations: 50,
    operations_over_turns: 50,
}


class Cost(NamedTuple):
    wall: float
    cpu: float
    """Of this process and of Postgres together."""
    bytes: int


def new_engine(server: Postgres) -> tuple[str, Engine]:
    url = server.url(server.create_database())
    return url, Engine(url, [batch, parent, child, loop], migrate=True)


async def cost_of(server: Postgres, work: Work, count: int) -> Cost:
    def read() -> Cost:
        return Cost(time.perf_counter(), time.process_time() + server_cpu_seconds(url), stored_bytes(url))

    url, engine = new_engine(server)
    async with engine:
        await work(engine, 10)  # so that compiling statements and opening connections are not counted
        gc.collect()
        before = read()
        assert (await work(engine, count)).status is Status.COMPLETED
        return Cost(*(after - was for after, was in zip(read(), before, strict=True)))


async def growth(server: Postgres, work: Work) -> bool:
    count = SMALLER[work]
    small, large = await cost_of(server, work, count), await cost_of(server, work, 10 * count)
    print(f"{work.__name__}, {count:,} and {10 * count:,}:")
    for name, one, ten in zip(Cost._fields, small, large, strict=True):
        print(
            f"  {name:6}{one:14,.2f}{ten:16,.2f}{ten / one:7.1f}x{'  MISSED' * (ten > MOST_GROWTH * one)}", flush=True
        )
    return all(ten <= MOST_GROWTH * one for one, ten in zip(small, large, strict=True))


def fill(url: str, count: int) -> None:
    """Add settled reservations to the one cap, spread over the last 20 hours, so that all of them still count."""
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(
            "INSERT INTO phasegate_reservations (operation, cap_id, amount, sent_at) "
            "SELECT 'op-' || md5(n::text), id, '1', now() - interval '20 hours' * (1 - n::float / %s) "
            "FROM phasegate_caps, generate_series(1, %s) n",
            (count, count),
        )
        connection.execute("UPDATE phasegate_caps SET total = (total::numeric + %s)::text", (count,))
        connection.execute("VACUUM ANALYZE phasegate_reservations")
        connection.execute("CHECKPOINT")


async def claims(server: Postgres) -> bool:
    """A whole run with one capped write. The two sizes take turns, so that the machine's load falls on both."""
    (small_url, small), (large_url, large) = new_engine(server), new_engine(server)
    walls: dict[Engine, list[float]] = {small: [], large: []}
    cpus: dict[Engine, list[float]] = {small: [], large: []}
    async with small, large:
        for url, engine, count in zip((small_url, large_url), walls, RESERVATIONS, strict=True):
            await engine.start(child, caller=USER)
            await asyncio.to_thread(fill, url, count)
        for engine in (small, large) * 5:
            used = time.process_time() + server_cpu_seconds(small_url)
            for _ in range(20):
                began = time.perf_counter()
                assert (await engine.start(child, caller=USER)).status is Status.COMPLETED
                walls[engine].append(time.perf_counter() - began)
            cpus[engine].append((time.process_time() + server_cpu_seconds(small_url) - used) / 20)
    print("a run with one capped write, in ms, after {:,} and {:,} reservations:".format(*RESERVATIONS))
    costs = {"wall": [*map(median, walls.values())], "cpu": [*map(median, cpus.values())]}
    for name, (few, many) in costs.items():
        print(f"  {name:6}{1_000 * few:14.1f}{1_000 * many:16.1f}{many / few:7.2f}x{'  MISSED' * (many > 1.5 * few)}")
    return all(many <= 1.5 * few for few, many in costs.values())


async def main(names: list[str]) -> int:
    with postgres() as server:
        met = [await growth(server, work) for work in SMALLER if work.__name__ in names or not names]
        met += [await claims(server)] if "claims" in names or not names else []
    return 0 if all(met) else 1


if __name__ == "__main__":
    if unknown := {*sys.argv[1:]} - {*(known := [*(work.__name__ for work in SMALLER), "claims"])}:
        sys.exit(f"There is no benchmark {min(unknown)!r}. Choose among: {', '.join(known)}.")
    sys.exit(asyncio.run(main(sys.argv[1:])))
