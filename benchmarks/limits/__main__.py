"""Each size limit, at the limit and far past it, in a process with capped memory and time. Exits 1 on a failure."""

import argparse
import asyncio
import logging
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from multiprocessing.connection import Connection

from benchmarks.limits import conversation, files, runs, writes
from benchmarks.limits.trial import Trial
from phasegate.errors import InvalidInput, Refused, WorkflowError

MEMORY_BYTES = 1_000_000_000


def attempt(trial: Trial, size: int, folder: str, answer: Connection) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    logging.disable()
    os.chdir(folder)
    os.environ["XDG_CACHE_HOME"] = folder
    try:
        outcome = asyncio.run(trial.play(size)) or "taken"
    except (InvalidInput, Refused, WorkflowError) as error:
        outcome = "refused" if trial.names_limit(str(error)) else f"FAILED: {error}"
    except Exception as error:
        outcome = f"FAILED: {error!r}"
    answer.send((outcome[:200], resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024))


def capped(trial: Trial, size: int) -> tuple[str, int, float]:
    """What came of it, the process's peak in MB, and the seconds that it took, making its input included."""
    forks, began = multiprocessing.get_context("fork"), time.monotonic()
    heard, answer = forks.Pipe(duplex=False)
    with tempfile.TemporaryDirectory() as folder:
        child = forks.Process(target=attempt, args=(trial, size, folder, answer))
        child.start()
        child.join(trial.seconds)
        outcome, peak = heard.recv() if heard.poll() else ("FAILED: late" if child.is_alive() else "FAILED: died", 0)
        child.kill()
        child.join()
    return outcome, peak, time.monotonic() - began


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.limits", description=__doc__)
    parser.add_argument("words", nargs="*", help="try only the limits whose names have one of these")
    words, failures = parser.parse_args().words, 0
    for trial in [*runs.TRIALS, *writes.TRIALS, *conversation.TRIALS, *files.TRIALS]:
        if words and not any(word in trial.name for word in words):
            continue
        for size, wanted in ((trial.limit, ("taken",)), (trial.far_past, ("refused", "cut"))):
            outcome, peak, seconds = capped(trial, size)
            failures += outcome not in wanted
            mark = "" if outcome in wanted else "  WRONG"
            shown = f"{size:,}" if size < 10**12 else f"{size:.0e}"
            print(f"{trial.name:52}{shown:>15}{peak:6} MB{seconds:7.1f} s  {outcome}{mark}", flush=True)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
