"""The table in which decisions race each other and the clock. A run's own copy is in its snapshot."""

import json
from datetime import datetime

from sqlalchemy import ColumnElement, Executable, func, insert, or_, select, tuple_, update
from sqlalchemy.ext.asyncio import AsyncConnection

from phasegate.checkpoints.database import Database
from phasegate.checkpoints.runs import Row
from phasegate.checkpoints.tables import approvals
from phasegate.core.caller import Caller
from phasegate.core.jsontext import dumps
from phasegate.core.run import Approval


def open_one(row: Row, approval: Approval, barred: list[str]) -> Executable:
    data = dumps(approval.model_dump(mode="json") | {"barred": [*barred, *(vote.by for vote in approval.votes)]})
    columns = approval.model_dump(include={"id", "role", "requested_by", "status", "requested_at", "expires_at"})
    return insert(approvals).values(thread=row.thread, tenant=row.tenant, data=data, **columns)


def close(approval: Approval, now: datetime) -> Executable:
    """Record that an approval expired or was voided, unless somebody decided it first."""
    return _update(approval, now)


async def decide(db: Database, connection: AsyncConnection, approval: Approval, barred: list[str]) -> bool:
    """Record a vote or a decision, if the approval is still open and it is in time."""
    change = _update(
        approval, approval.decided_at, _in_time(db), barred=[*barred, *(vote.by for vote in approval.votes)]
    )
    result = await connection.execute(change, execution_options=db.options)
    return result.rowcount == 1


async def find(db: Database, connection: AsyncConnection, approval_id: str, tenant: str | None) -> Approval | None:
    query = select(approvals.c.data).where(approvals.c.id == approval_id, approvals.c.tenant == tenant)
    text = await connection.scalar(query, execution_options=db.options)
    return None if text is None else Approval.model_validate(json.loads(text))


async def inbox(db: Database, caller: Caller, *, after: Approval | None, limit: int) -> list[Approval]:
    order = (approvals.c.requested_at, approvals.c.id)
    query = select(approvals.c.data, *order).order_by(*order).limit(limit)
    query = query.where(
        approvals.c.status == "open",
        approvals.c.tenant == caller.tenant,
        approvals.c.role.in_(caller.roles),
        approvals.c.requested_by != caller.id,
        _in_time(db),
    )
    found, mark = list[Approval](), after and (after.requested_at, after.id)
    while len(found) < limit:
        page = await db.read(query if mark is None else query.where(tuple_(*order) > mark))
        stored = (json.loads(each["data"]) for each in page)
        found += [Approval.model_validate(each) for each in stored if caller.id not in each["barred"]]
        if len(page) < limit:
            break
        mark = (page[-1]["requested_at"], page[-1]["id"])
    return found[:limit]


async def roles(db: Database, tenant: str | None, *, limit: int) -> list[str]:
    """The roles that a tenant's runs have asked for, the latest first."""
    query = select(approvals.c.role).where(approvals.c.tenant == tenant).group_by(approvals.c.role)
    return [
        row["role"] for row in await db.read(query.order_by(func.max(approvals.c.requested_at).desc()).limit(limit))
    ]


def _update(
    approval: Approval, closed_at: datetime | None, *conditions: ColumnElement[bool], **more: object
) -> Executable:
    still_open = update(approvals).where(approvals.c.id == approval.id, approvals.c.status == "open", *conditions)
    data = dumps(approval.model_dump(mode="json") | more)
    return still_open.values(status=approval.status, closed_at=closed_at, data=data)


def _in_time(db: Database) -> ColumnElement[bool]:
    return or_(approvals.c.expires_at.is_(None), approvals.c.expires_at > db.now())
