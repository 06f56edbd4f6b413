"""Computes the statistics for one spec's attempts."""

import math
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from statistics import fmean, median
from typing import Any

from phasegate.hosts.evaluation.runner import Attempt

Json = dict[str, Any]
_Z = 1.96


def summarise(attempts: Sequence[Attempt]) -> Json:
    """Summarise the attempts, which must include each case the same number of times."""
    passes = Counter[str]()
    for attempt in attempts:
        passes[attempt.case] += attempt.passed
    rate, repeats = passes.total() / len(attempts), len(attempts) // len(passes)
    costs, seconds = [each.usage.cost for each in attempts], sorted(each.seconds for each in attempts)
    return {
        "passed": passes.total(),
        "total": len(attempts),
        "pass_rate": round(rate, 4),
        # Repeats of one case are not independent, so the interval counts cases and not attempts.
        "interval": [round(bound, 4) for bound in wilson(rate, len(passes))],
        "pass_k": {str(k): round(pass_k([*passes.values()], repeats, k), 4) for k in range(1, repeats + 1)},
        "passed_only_with_fallback": sum(each.is_right and not each.passed for each in attempts),
        "forbidden_writes": sum(len(each.forbidden_writes) for each in attempts),
        "model_calls": sum(each.usage.model_calls for each in attempts),
        "prompt_tokens": sum(each.usage.input_tokens for each in attempts),
        "output_tokens": sum(each.usage.output_tokens for each in attempts),
        "cost": None if None in costs else f"{sum(filter(None, costs), Decimal(0)):f}",
        "seconds": {"median": round(median(seconds), 3), "p95": round(seconds[math.ceil(len(seconds) * 0.95) - 1], 3)},
        "cases": [_one(attempt, place // len(passes) + 1) for place, attempt in enumerate(attempts)],
    }


def wilson(rate: float, count: int) -> tuple[float, float]:
    """Wilson's 95% interval for a proportion."""
    middle, scale = rate + _Z**2 / (2 * count), 1 + _Z**2 / count
    spread = _Z * math.sqrt(rate * (1 - rate) / count + _Z**2 / (4 * count**2))
    return max(0.0, (middle - spread) / scale), min(1.0, (middle + spread) / scale)


def pass_k(passes: Sequence[int], repeats: int, k: int) -> float:
    """The chance that `k` attempts at a case all pass, averaged over the cases."""
    return fmean(math.comb(count, k) / math.comb(repeats, k) for count in passes)


def _one(attempt: Attempt, repeat: int) -> Json:
    usage = attempt.usage
    return {
        "id": attempt.case,
        "repeat": repeat,
        "passed": attempt.passed,
        "right": attempt.is_right,
        "failures": attempt.failures,
        "status": attempt.run.status.value,
        "reply": attempt.run.reply,
        "notes": attempt.run.notes,
        "used_fallback": attempt.used_fallback,
        "forbidden_writes": attempt.forbidden_writes,
        "model_calls": usage.model_calls,
        "prompt_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
        "cost": None if usage.cost is None else f"{usage.cost:f}",
        "seconds": round(attempt.seconds, 3),
    }
