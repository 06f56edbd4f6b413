"""How much the generated tests in this folder generate.

    PROMISES_SCALE=10 PROMISES_SEED=7 pytest tests/promises -s

The scale multiplies the number of examples, another seed gives other examples, and `-s` shows what they reached.
"""

import os

import pytest
from hypothesis import HealthCheck, Phase, settings

SCALE = float(os.environ.get("PROMISES_SCALE", "1"))
SEED = int(os.environ.get("PROMISES_SEED", "0"))

time_limit = pytest.mark.timeout(300 * max(SCALE, 1))


def sized(examples, **more):
    """Settings for this many examples at a scale of 1. A failure is not shrunk, because that takes minutes."""
    return settings(
        max_examples=max(1, round(examples * SCALE)),
        phases=[Phase.explicit, Phase.generate],
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        **more,
    )


def show(title, counts):
    print(f"\n{title}", *(f"{count:7,}  {name}" for name, count in sorted(counts.items())), sep="\n")
