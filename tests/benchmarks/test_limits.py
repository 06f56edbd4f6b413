"""The runner behind `python -m benchmarks.limits` tells a limit that holds from one that does not."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
UNBOUNDED = """
import sys
from benchmarks.limits import __main__, runs

@runs.TRIALS.add("unbounded", 1_000, times=10**7)
async def hoard(size):
    bytes(size)

sys.exit(__main__.main())
"""


def test_limits_that_hold_pass_and_an_input_with_no_limit_meets_the_cap():
    chosen = ["a reason", "a call's arguments, in", "an amendment", "nesting of a YAML", "the cases", "unbounded"]
    done = subprocess.run([sys.executable, "-c", UNBOUNDED, *chosen], cwd=ROOT, capture_output=True, text=True)
    outcomes = [line.partition(" s  ")[2] for line in done.stdout.splitlines()]
    assert outcomes == [*["taken", "refused"] * 3, "taken", "FAILED: MemoryError()  WRONG", *["taken", "refused"] * 2]
    assert done.returncode == 1
