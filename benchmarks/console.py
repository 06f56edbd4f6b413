"""The console and the inbox with a million runs, on a private Postgres: `python -m benchmarks.console`.

Each request goes through the router. It exits 1 if one that has an index takes over twice as long as with ten thousand.
"""

import asyncio
import statistics
import sys
import time

import psycopg

from benchmarks.server import postgres
from phasegate import Engine
from tests.support.expenses import People, claim, expenses, model_options, permits
from tests.support.travel import Desk
from tests.support.web import client, host_app

SIZES = (10_000, 1_000_000)
ROUNDS = 15  # The driver prepares a statement after five, and Postgres may change its plan after five more.
BIG, SMALL = People("big"), People("small")

# Each request's caller and path, and whether its work grows with the number of runs.
REQUESTS = {
    "what needs a person": (BIG.kim, "/console/attention", False),
    "the newest runs": (BIG.kim, "/console/runs", False),
    "by a common status": (BIG.kim, "/console/runs?status=completed", False),
    "by a rare status": (BIG.kim, "/console/runs?status=outcome_unknown", False),
    "by a common workflow": (BIG.kim, "/console/runs?workflow=expenses", False),
    "by a rare workflow": (BIG.kim, "/console/runs?workflow=permits", False),
    "by caller": (BIG.kim, "/console/runs?caller=c70", False),
    "by indexed value": (BIG.kim, "/console/runs?where=trip=T-700", False),
    "by reference": (BIG.kim, "/console/runs?key=bank-700", False),
    "a late page": (BIG.kim, "/console/runs?after=r700", False),
    "a small tenant's runs": (SMALL.kim, "/console/runs", False),
    "one run": (BIG.kim, "/console/runs/paid", False),
    "the inbox's history": (BIG.ben, "/inbox/history", False),
    "the history of one requester": (BIG.ben, "/inbox/history?about=c70", False),
    "counts by phase": (BIG.kim, "/console/counts", True),
    "plots of 7 days": (BIG.kim, "/console/plots?workflow=expenses&days=7", True),
    "plots of 30 days": (BIG.kim, "/console/plots?workflow=expenses&days=30", True),
}


async def make_originals(engine: Engine, desk: Desk) -> None:
    """Real runs. `fill` copies the first three, and the others are the few that need a person."""
    await claim(engine, BIG.ana, 20, id="small-claim")
    await engine.decide((await claim(engine, BIG.ana, 210, id="paid")).approval.id, approve=True, caller=BIG.ben)
    await engine.start("expenses", "It was $5", caller=BIG.ana, id="abandoned")
    desk.drops = {100}
    for _ in range(12):
        await claim(engine, BIG.ana, 1)
        await engine.start("expenses", "Help", caller=BIG.ana)
        await engine.start("permits", caller=BIG.ana)
        await engine.start("permits", caller=SMALL.ana)


def fill(url: str, size: int) -> None:
    """Copy runs over a year, 20 for each caller. A tenth had an approval, and a twentieth are waiting for an answer.

    The copies are all newer than the originals, so a rare run is at the far end of the table. Only those of the last
    30 days get a journal, since no request that is measured reads more than one page of the older ones'.
    """
    with psycopg.connect(url, autocommit=True) as connection:

        def copy(table: str, where: str = "true", **new: str) -> None:
            columns = [each.name for each in connection.execute(f"SELECT * FROM {table} LIMIT 0").description or ()]
            values = ", ".join(({"thread": "'big/r' || n"} | new).get(name, f"t.{name}") for name in columns)
            original = (
                "CASE WHEN mod(n, 10) = 0 THEN 'paid' WHEN mod(n, 20) = 1 THEN 'abandoned' ELSE 'small-claim' END"
            )
            source = f"generate_series(1, {size}) n JOIN {table} t ON t.thread = 'big/' || {original}"
            connection.execute(f"INSERT INTO {table} SELECT {values} FROM {source} WHERE {where}")

        connection.execute("UPDATE phasegate_runs SET created_at = created_at - interval '2 years'")
        [(approval,)] = connection.execute("SELECT id FROM phasegate_approvals")
        then, caller = f"now() - interval '365 days' * (1 - n::float / {size})", "'c' || n / 20"

        def renamed(column: str) -> str:
            own_approval = f"replace(t.{column}, '{approval}', 'ap-' || n)"
            return f"""replace({own_approval}, '"run_id":"paid"', '"run_id":"r' || n || '"')"""

        own = {"id": "'r' || n", "caller_id": caller, "snapshot": renamed("snapshot")}
        copy("phasegate_runs", **own, created_at=then, updated_at=then)
        copy("phasegate_approvals", id="'ap-' || n", requested_at=then, closed_at=then, data=renamed("data"))
        copy("phasegate_operations", id="'op-' || n", reference="'bank-' || n", data=renamed("data"))
        copy("phasegate_index", value="'T-' || n")
        copy("phasegate_journal", f"n > {size} * 335 / 365", at=f"{then} + t.seq * interval '1 second'")
        connection.execute("VACUUM ANALYZE")
        connection.execute("CHECKPOINT")


async def main() -> int:
    times: dict[tuple[str, int], list[float]] = {(name, size): [] for name in REQUESTS for size in SIZES}
    with postgres() as server:
        urls, desk = [server.url(server.create_database()) for _ in SIZES], Desk()
        small, large = (
            Engine(url, [expenses(), permits()], deps=desk, migrate=True, **model_options()) for url in urls
        )
        async with small, large:
            for engine, url, size in zip((small, large), urls, SIZES, strict=True):
                await make_originals(engine, desk)
                await asyncio.to_thread(fill, url, size)
            apps = dict(zip(SIZES, map(host_app, (small, large)), strict=True))
            for name, size in [*times] * ROUNDS:  # The sizes take turns, so that noise falls on both.
                http, began_at = client(apps[size], REQUESTS[name][0]), time.perf_counter()
                found = (await http.get(REQUESTS[name][1])).raise_for_status().json()
                times[name, size].append(1_000 * (time.perf_counter() - began_at))
                assert found not in ([], {"items": [], "more": False}), name
    is_met = True
    for name, (_, _, grows) in REQUESTS.items():
        few, many = (statistics.median(times[name, size]) for size in SIZES)
        is_met &= (ok := grows or many < 2 * few)
        slowest = max(times[name, SIZES[1]])
        figures = (
            f"{few:.0f} ms at {SIZES[0]:,}, {many:.0f} ms at {SIZES[1]:,} ({many / few:.2f}x, slowest {slowest:.0f} ms)"
        )
        print(f"{name}: {figures}{'' if ok else '  MISSED'}")
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
