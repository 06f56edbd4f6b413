"""Is there room to go on?"""

from decimal import Decimal

from phasegate.checkpoints.snapshot import TurnUsage
from phasegate.core.limits import Limits
from phasegate.core.run import Usage

MOST_RESERVED_SECONDS = 5


class LimitReached(Exception):
    def __init__(self, limit: str, reply: str) -> None:
        super().__init__(reply)
        self.limit = limit


def out_of_time(limits: Limits) -> LimitReached:
    return LimitReached("seconds", f"I reached the limit of {limits.seconds:g} seconds for a turn before finishing.")


def require_step(limits: Limits, spent: TurnUsage, seconds_left: float) -> None:
    if spent.steps >= limits.steps:
        raise LimitReached("steps", f"I reached a turn's limit of steps, {limits.steps}, before finishing.")
    if seconds_left <= 0:
        raise out_of_time(limits)


def room_to_answer(
    limits: Limits, usage: Usage, prompt_tokens: int, prompt_cost: Decimal | None, thinking: int = 0
) -> int:
    """How many tokens the answer to such a prompt may have, including the model's budget for `thinking`."""
    if limits.cost is not None and (usage.cost or 0) + (prompt_cost or 0) >= Decimal(str(limits.cost)):
        raise LimitReached("cost", f"I reached this run's cost limit of ${limits.cost} before finishing.")
    if limits.tokens is None:
        return limits.output_tokens + thinking
    left = limits.tokens - usage.input_tokens - usage.output_tokens - prompt_tokens
    if left <= thinking:
        raise LimitReached("tokens", f"I reached this run's limit of {limits.tokens:,} tokens before finishing.")
    return min(limits.output_tokens + thinking, left)


def reserved_seconds(limits: Limits) -> float:
    """A fallback that began only when the turn was over could not run, so the end of each turn is kept for it."""
    return min(limits.seconds / 3, MOST_RESERVED_SECONDS)


def only_reserve_left(limits: Limits, spent: TurnUsage, seconds_left: float) -> bool:
    return spent.steps >= limits.steps - limits.steps // 3 or seconds_left <= reserved_seconds(limits)
