"""phasegate and four peers on the same run, in interleaved rounds on one Postgres and one model stub."""

import argparse
import json
import os
import subprocess
import sys
from contextlib import ExitStack
from statistics import median

import psycopg

from benchmarks import stub
from benchmarks.peers.contenders import CONTENDERS
from benchmarks.server import postgres, stored_bytes

AT_ONCE = 32
QUIET = {"LANGSMITH_TRACING": "false", "LANGCHAIN_TRACING_V2": "false", "PYDANTIC_AI_NO_BANNER": "1", "NO_PROXY": "*"}
STATEMENTS = """
    SELECT coalesce(sum(calls), 0)::int FROM pg_stat_statements JOIN pg_database ON pg_database.oid = dbid
    WHERE datname = %s AND query !~* '^(begin|commit|rollback)'
"""

Figures = dict[str, float]


class Contender:
    def __init__(self, name: str, url: str, base_url: str, stack: ExitStack) -> None:
        self.name, self.url = name, url
        command = [sys.executable, "-m", "benchmarks.peers.lane", name, url, base_url]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = stack.enter_context(subprocess.Popen(command, **pipes, text=True, env=os.environ | QUIET))

    def run(self, count: int) -> Figures:
        print(count, AT_ONCE, file=self._process.stdin, flush=True)
        if not (line := self._process.stdout.readline()):
            sys.exit(f"{self.name} failed.")
        return json.loads(line)

    def round(self, count: int, admin: psycopg.Connection) -> Figures:
        def statements() -> int:
            return admin.execute(STATEMENTS, [self.url.rpartition("/")[2]]).fetchone()[0]

        before, took = statements(), self.run(count)
        per_run = {"cpu_ms": took["cpu"] * 1000, "statements": statements() - before}
        return {"runs_per_s": count / took["seconds"]} | {name: total / count for name, total in per_run.items()}


def measure(rounds: int, count: int) -> dict[str, Figures]:
    with ExitStack() as stack:
        server, base_url = stack.enter_context(postgres()), stack.enter_context(stub.running())
        admin = stack.enter_context(psycopg.connect(server.url(), autocommit=True))
        admin.execute("CREATE EXTENSION pg_stat_statements")
        field = [Contender(name, server.url(server.create_database()), base_url, stack) for name in CONTENDERS]
        for contender in field:
            contender.run(2 * AT_ONCE)
        empty = {contender.name: stored_bytes(contender.url) for contender in field}
        taken: dict[str, list[Figures]] = {contender.name: [] for contender in field}
        for number in range(rounds):
            print(f"Round {number + 1} of {rounds}", file=sys.stderr)
            for contender in field[number % len(field) :] + field[: number % len(field)]:
                taken[contender.name].append(contender.round(count, admin))
        grown = {each.name: (stored_bytes(each.url) - empty[each.name]) / (rounds * count) for each in field}
    return {
        name: {key: round(median(each[key] for each in taken[name]), 1) for key in taken[name][0]}
        | {"bytes": round(size)}
        for name, size in grown.items()
    }


def report(figures: dict[str, Figures]) -> None:
    print(f"{'':14}{'runs/s':>9}{'CPU ms':>9}{'statements':>12}{'bytes':>9}")
    for name, own in figures.items():
        print(f"{name:14}{own['runs_per_s']:>9}{own['cpu_ms']:>9}{own['statements']:>12}{own['bytes']:>9,}")
    ours, agent = figures["phasegate"], figures["create_agent"]
    best = max((name for name in figures if name != "phasegate"), key=lambda name: figures[name]["runs_per_s"])
    print(f"\nRuns/s: {ours['runs_per_s'] / figures[best]['runs_per_s']:.2f} times the best peer's ({best}),", end=" ")
    print(f"{ours['runs_per_s'] / agent['runs_per_s']:.2f} times create_agent's.")
    print(f"Bytes: {ours['bytes'] / agent['bytes']:.0%} of create_agent's.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="benchmarks/run", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="3 rounds of 96 runs, not 7 of 192")
    parser.add_argument("--json", action="store_true", help="print each contender's figures as JSON")
    options = parser.parse_args()
    measured = measure(3, 96) if options.quick else measure(7, 192)
    if options.json:
        print(json.dumps(measured, indent=2))
    else:
        report(measured)
