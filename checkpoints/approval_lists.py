"""Lists of approvals for the pages: those that are closed, those that someone has voted on, and old ones."""

import json
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import RowMapping, Select, func, select, tuple_, union

from phasegate.checkpoints.briefs import MOST_COUNTED
from phasegate.checkpoints.database import Database
from phasegate.checkpoints.tables import CLOSED, OPEN, approvals, runs, thread_of
from phasegate.core.caller import Caller
from phasegate.core.jsontext import dumps
from phasegate.core.run import Approval


class Listed(NamedTuple):
    approval: Approval
    at: datetime
    """When it closed. If it is open, or if the first release closed it, this is when it was asked for."""
    barred: list[str]
    """Who may not decide it, besides the person who asked."""


async def find(db: Database, caller: Caller, approval_id: str) -> Listed | None:
    query = _for(caller).where(approvals.c.role.in_(caller.roles), approvals.c.id == approval_id)
    return next(iter(_listed(await db.read(query))), None)


async def history(
    db: Database, caller: Caller, *, about: str | None, before: Listed | None, limit: int
) -> list[Listed]:
    """The closed approvals for the caller's roles, the latest first. `about` is the id of a requester or of a run."""
    query = _for(caller).where(CLOSED).limit(limit)
    if about is not None:
        by_id = select(runs.c.thread).where(runs.c.thread == thread_of(caller.tenant, about))
        query = query.where(approvals.c.thread.in_(union(by_id, select(runs.c.thread).filter_by(caller_id=about))))
    found: list[Listed] = []
    # Each of these queries reads one stretch of the index in order, which a single query for all could not.
    for role in caller.roles:
        for time, is_timed in ((approvals.c.closed_at, True), (approvals.c.requested_at, False)):
            order = (approvals.c.tenant, approvals.c.closed_at, approvals.c.requested_at, approvals.c.id)
            part = query.where(approvals.c.role == role).order_by(*(column.desc() for column in order))
            part = part.where(approvals.c.closed_at.is_not(None) if is_timed else approvals.c.closed_at.is_(None))
            if before is not None:
                mark = (before.at, before.approval.requested_at, before.approval.id)
                part = part.where(time <= before.at, tuple_(time, *order[2:]) < mark)
            found += _listed(await db.read(part))
    return sorted(found, key=lambda each: (each.at, each.approval.requested_at, each.approval.id), reverse=True)[:limit]


async def voted_on(db: Database, caller: Caller, *, limit: int) -> list[Listed]:
    """The approvals that have the caller's vote and are waiting for others, the latest first."""
    has_name = approvals.c.data.contains(f'"by":{dumps(caller.id)}', autoescape=True)
    query = _for(caller).where(OPEN, approvals.c.role.in_(caller.roles), has_name)
    found = _listed(await db.read(query.order_by(approvals.c.requested_at.desc()).limit(limit)))
    return [each for each in found if any(vote.by == caller.id for vote in each.approval.votes)]


async def pressing(db: Database, tenant: str | None, age: timedelta, *, limit: int) -> tuple[int, list[Approval]]:
    """How many open approvals are older than `age` or will expire within it, and the oldest of them."""
    seconds = age.total_seconds()
    is_pressing = (approvals.c.requested_at < db.now(-seconds)) | (approvals.c.expires_at < db.now(seconds))
    conditions = (OPEN, approvals.c.tenant == tenant, is_pressing)
    some = select(approvals.c.id).where(*conditions).limit(MOST_COUNTED + 1).subquery()
    count = (await db.read(select(func.count().label("count")).select_from(some)))[0]["count"]
    oldest = await db.read(select(approvals).where(*conditions).order_by(approvals.c.requested_at).limit(limit))
    return count, [each.approval for each in _listed(oldest)]


def _for(caller: Caller) -> Select[Any]:
    """Nobody is shown the payload of their own request, even if they have its role."""
    return select(approvals).where(approvals.c.tenant == caller.tenant, approvals.c.requested_by != caller.id)


def _listed(rows: Sequence[RowMapping]) -> list[Listed]:
    stored = ((json.loads(row["data"]), row["closed_at"] or row["requested_at"]) for row in rows)
    return [Listed(Approval.model_validate(data), at, data.get("barred", [])) for data, at in stored]
