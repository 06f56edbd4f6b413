"""What is left of a parent's limits. Its children read that when a turn begins, and take their usage from it."""

from dataclasses import replace
from decimal import Decimal

from sqlalchemy import Executable, select, update

from phasegate.checkpoints.database import Database
from phasegate.checkpoints.tables import allowances
from phasegate.core.limits import Limits
from phasegate.core.run import Usage

_NOTHING = Decimal("1e-9")  # a limit must be above zero


def tokens(usage: Usage) -> int:
    return usage.input_tokens + usage.output_tokens


def grant(db: Database, thread: str, limits: Limits, used: Usage) -> Executable:
    left = {
        "tokens": limits.tokens and limits.tokens - tokens(used),
        "cost": limits.cost and float(limits.cost) - float(used.cost or 0),
    }
    return (
        db.insert(allowances)
        .values(thread=thread, **left)
        .on_conflict_do_update(index_elements=[allowances.c.thread], set_=left)
    )


def spend(parent: str, before: Usage, after: Usage) -> list[Executable]:
    if tokens(before) == tokens(after):
        return []
    cost = max(float((after.cost or 0) - (before.cost or 0)), 0)
    left = {"tokens": allowances.c.tokens - (tokens(after) - tokens(before)), "cost": allowances.c.cost - cost}
    return [update(allowances).where(allowances.c.thread == parent).values(left)]


async def narrowed(db: Database, parent: str, limits: Limits, used: Usage) -> Limits:
    """A child's limits, lowered to what its parent has left."""
    for left in await db.read(select(allowances).where(allowances.c.thread == parent)):
        if left["tokens"] is not None:
            most = max(tokens(used) + left["tokens"], 1)
            limits = replace(limits, tokens=min(most, limits.tokens or most))
        if left["cost"] is not None:
            cost = max((used.cost or 0) + Decimal(f"{left['cost']:.9g}"), _NOTHING)
            limits = replace(limits, cost=min(cost, Decimal(str(limits.cost or cost))))
    return limits
