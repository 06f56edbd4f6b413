"""phasegate and its peers on the same run, in interleaved rounds on one Postgres and one model stub."""

import argparse
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from statistics import median

import psutil
import psycopg

from benchmarks import stub
from benchmarks.peers.contenders import CONTENDERS
from benchmarks.peers.work import IN_PROCESS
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

    def round(self, count: int, admin: psycopg.Connection, server: psutil.Process) -> Figures:
        def statements() -> int:
            return admin.execute(STATEMENTS, [self.url.rpartition("/")[2]]).fetchone()[0]

        before, busy, took = statements(), cpu_seconds(server), self.run(count)
        per_run = {"cpu_ms": took["cpu"] * 1000, "statements": statements() - before}
        figures = {"runs_per_s": count / took["seconds"]} | {name: total / count for name, total in per_run.items()}
        return figures | {"runs_per_postgres_core_s": count / max(cpu_seconds(server) - busy, 0.01)}


def cpu_seconds(server: psutil.Process) -> float:
    """The CPU time of a server and all its processes, including those that have ended."""
    total = 0.0
    for process in (server, *server.children()):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


@contextmanager
def temporal_server() -> Iterator[psutil.Process | None]:
    """None unless Temporal's command line is installed."""
    if (program := shutil.which("temporal")) is None:
        print("Temporal is not measured, because `temporal` is not on the PATH.", file=sys.stderr)
        yield None
        return
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    os.environ["BENCHMARK_TEMPORAL"] = address = f"127.0.0.1:{port}"
    with tempfile.TemporaryDirectory() as folder:
        options = ["--headless", "--ip", "127.0.0.1", "--port", str(port), "--db-filename", f"{folder}/temporal.db"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([program, "server", "start-dev", *options], **quiet) as process:
            try:
                ask = [program, "operator", "namespace", "describe", "--namespace", "default", "--address", address]
                while process.poll() is None and subprocess.run(ask, **quiet).returncode:
                    time.sleep(0.5)
                yield psutil.Process(process.pid)
            finally:
                process.terminate()


def measure(rounds: int, count: int, engine_only: bool) -> dict[str, Figures]:
    with ExitStack() as stack:
        server, temporal = stack.enter_context(postgres()), stack.enter_context(temporal_server())
        base_url = IN_PROCESS if engine_only else stack.enter_context(stub.running())
        admin = stack.enter_context(psycopg.connect(server.url(), autocommit=True))
        admin.execute("CREATE EXTENSION pg_stat_statements")
        postmaster = psutil.Process(admin.info.backend_pid).parent()
        left_out = {"phasegate_named": engine_only, "temporal": temporal is None}
        names = [name for name in CONTENDERS if not left_out.get(name)]
        field = [Contender(name, server.url(server.create_database()), base_url, stack) for name in names]
        for contender in field:
            contender.run(2 * AT_ONCE)
        empty = {contender.name: stored_bytes(contender.url) for contender in field}
        taken: dict[str, list[Figures]] = {contender.name: [] for contender in field}
        for number in range(rounds):
            print(f"Round {number + 1} of {rounds}", file=sys.stderr)
            for contender in field[number % len(field) :] + field[: number % len(field)]:
                is_slow = contender.name == "temporal"  # a whole round of it would take longer than all the others'
                taken[contender.name].append(contender.round(count // 3 if is_slow else count, admin, postmaster))
        grown = {each.name: (stored_bytes(each.url) - empty[each.name]) / (rounds * count) for each in field}
    figures = {
        name: {key: round(median(each[key] for each in taken[name]), 1) for key in taken[name][0]}
        | {"bytes": round(size)}
        for name, size in grown.items()
    }
    if temporal is not None:  # it keeps nothing in Postgres
        figures["temporal"] |= dict.fromkeys(("statements", "bytes", "runs_per_postgres_core_s"))
    return figures


def report(figures: dict[str, Figures]) -> None:
    headings = {"runs_per_s": "runs/s", "cpu_ms": "CPU ms", "statements": "statements", "bytes": "bytes"}
    headings["runs_per_postgres_core_s"] = "runs/s a Postgres core"
    print(f"{'':16}" + "".join(f"{heading:>{len(heading) + 3}}" for heading in headings.values()))
    for name, own in figures.items():
        print(f"{name:16}" + "".join(f"{own[key] or '-':>{len(heading) + 3}}" for key, heading in headings.items()))
    speed = {name: own["runs_per_s"] for name, own in figures.items()}
    peers = [name for name in speed if not name.startswith(("phasegate", "floor"))]
    print()
    for name in (each for each in speed if each.startswith("phasegate")):
        for what, among in (("peer", peers), ("peer on LangChain", ["create_agent", "state_graph"])):
            best = max(among, key=speed.__getitem__)
            print(f"{name}: {speed[name] / speed[best]:.2f} times the runs/s of the best {what} ({best}).")
    print(f"Bytes: {figures['phasegate']['bytes'] / figures['dbos']['bytes']:.2f} times DBOS's.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="benchmarks/run", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="3 rounds of 96 runs, not 7 of 192")
    parser.add_argument("--engine-only", action="store_true", help="give everyone a model inside their own process")
    parser.add_argument("--json", action="store_true", help="print each contender's figures as JSON")
    options = parser.parse_args()
    measured = measure(*((3, 96) if options.quick else (7, 192)), options.engine_only)
    if options.json:
        print(json.dumps(measured, indent=2))
    else:
        report(measured)
