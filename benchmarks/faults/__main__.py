"""Writes on several workers while processes, the database and the provider fail. Exits 1 on a broken promise."""

import argparse
import asyncio
import json
import logging
import random
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.faults import plan, stock, trial
from benchmarks.faults.agency import plan as agency_plan
from benchmarks.faults.agency import trial as agency
from benchmarks.faults.worker import PROTECTIONS
from benchmarks.server import postgres
from tests.support.forks import forks

MAX_REFUNDS = 10_000
MAX_WRITES = 100_000
EXAMPLES = 3
# Imported once, so that a killed worker is soon replaced.
WARM = [
    "benchmarks.faults.worker",
    "benchmarks.faults.agency.flows",
    "phasegate.engine.graph",
    "phasegate.hosts.job_queue",
    "alembic.command",
    "httpx",
    "httpcore",
    "stripe._stripe_client",
    "stripe._v1_services",
    "stripe._refund_service",
    "stripe._http_client",
]


def main(arguments: list[str] | None = None) -> int:
    options = _parse(arguments)
    with postgres() as server:
        if options.stock:
            results = asyncio.run(stock.compare(server))
            print(json.dumps(results, indent=2) if options.json else _comparison(results))
            return int(any(count for when, count in results["phasegate"].items() if when != "kills"))
        rng, folder = random.Random(options.seed), Path(tempfile.mkdtemp(prefix="phasegate-chaos-"))
        if options.writes is None:
            refunds, strikes = plan.refunds(options.refunds, rng), plan.strikes(options.refunds, rng)
            done = asyncio.run(trial.run(server, folder, refunds, strikes, rng, options.without))
        else:
            errands = agency_plan.errands(random.Random(options.seed))
            strikes = plan.strikes(options.writes, rng, plan.WRITES_A_ROUND)
            done = asyncio.run(agency.run(server, folder, errands, options.writes, strikes, rng))
    summary = {"seed": options.seed, "without": options.without, **done.summary()}
    print(json.dumps(summary, indent=2) if options.json else _report(summary))
    if not any(summary["violations"].values()):
        shutil.rmtree(folder)
        return 0
    (folder / "evidence.json").write_text(json.dumps(done.suspects(), indent=1, default=str))
    print(f"The evidence and the workers' log are in {folder}.", file=sys.stderr)
    return 1


def _parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benchmarks/chaos", description=__doc__)
    add = parser.add_argument
    add("--refunds", type=int, default=1_000, help="how many (default: 1,000)")
    add("--writes", type=int, help="instead of refunds, run trips, batches and children until so many writes are sent")
    add("--seed", type=int, default=1, help="fixes the work and the order of faults, but not their timing")
    add("--json", action="store_true", help="print the result as JSON")
    add("--without", action="append", default=[], choices=PROTECTIONS, help="take a protection out; can be repeated")
    add("--stock", action="store_true", help="instead, kill stock LangGraph and phasegate just after a payment")
    options = parser.parse_args(arguments)
    if not 1 <= options.refunds <= MAX_REFUNDS:
        parser.error(f"--refunds must be from 1 to {MAX_REFUNDS:,}.")
    if options.writes is not None and not 1 <= options.writes <= MAX_WRITES:
        parser.error(f"--writes must be from 1 to {MAX_WRITES:,}.")
    if options.writes is not None and (options.without or options.stock):
        parser.error("--without and --stock apply to refunds. Leave them out, or leave out --writes.")
    return options


def _report(summary: dict) -> str:
    without = f", without {' or '.join(summary['without'])}" if summary["without"] else ""
    unit = "writes" if "writes" in summary else "refunds"
    lines = [f"{summary[unit]:,} {unit} in {summary['seconds']} s, seed {summary['seed']}{without}"]
    for part in ("endings", "along the way"):
        lines.append(f"{part}: " + ", ".join(f"{count} {name}" for name, count in summary[part].items()))
    lines.append(f"\n{'fault':36}{'struck':>8}{'in a payment':>14}")
    for kind, counts in summary["faults"].items():
        lines.append(f"{kind:36}{counts['struck']:8}{counts.get('in a payment', '-'):>14}")
    lines.append(f"\n{'violation':36}{'found':>8}")
    for promise, found in summary["violations"].items():
        lines += [f"{promise:36}{len(found):8}", *(f"    {example}" for example in found[:EXAMPLES])]
    return "\n".join(lines)


def _comparison(results: dict[str, dict[str, int]]) -> str:
    lines = [f"Paid twice, of {stock.KILLS} kills between the payment and its checkpoint:"]
    for name, counts in results.items():
        lines.append(f"{name:32}" + ", ".join(f"{n} {when}" for when, n in counts.items() if when != "kills"))
    return "\n".join(lines)


if __name__ == "__main__":
    forks.set_forkserver_preload(WARM)
    logging.getLogger("phasegate").addHandler(logging.NullHandler())  # this process meets each outage too
    sys.exit(main())
