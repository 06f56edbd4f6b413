"""Pauses of a workflow's writes.

A commit that marks a write as sent takes a shared lock, and then looks for a pause. `pause` takes the same lock
exclusively. So each mark either sees the pause, or was committed before it and is waited for.
"""

import asyncio
import json
import secrets
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Select, func, insert, or_, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from phasegate.checkpoints.commit import MARK_LOCK, KeptOut
from phasegate.checkpoints.database import Database
from phasegate.checkpoints.operations import Names
from phasegate.checkpoints.runs import PAUSE
from phasegate.checkpoints.tables import operations, pauses, runs
from phasegate.core.caller import Caller
from phasegate.core.jsontext import escaped, unescaped
from phasegate.core.run import Frozen

POLL_SECONDS = 0.05
IN_FORCE = pauses.c.unpaused_at.is_(None)


class Pause(Frozen):
    """The record of one pause of a workflow's writes."""

    id: str
    """The id that a held run's `held` event names."""
    tenant: str | None
    """The tenant whose writes it holds. None means every tenant's."""
    workflow: str
    """The workflow's name."""
    effect: str | None
    """The one effect that it holds. None means all of them."""
    paused_by: str
    """The operator who made it."""
    paused_at: datetime
    """When they did."""
    reason: str | None
    """Why they did."""
    unpaused_by: str | None
    """The operator who ended it, if it has ended."""
    unpaused_at: datetime | None
    """When they did."""
    unpause_reason: str | None
    """Why they did."""


class Paused(KeptOut):
    def __init__(self, pause_id: str) -> None:
        self.pause_id = pause_id


async def require_none(tenant: str | None, names: Names, connection: AsyncConnection) -> None:
    """Raises Paused if a pause holds a write of these names."""
    query = select(pauses).where(IN_FORCE, pauses.c.workflow.in_([workflow for workflow, _ in names]), _binds(tenant))
    for pause in (await connection.execute(query)).mappings():
        if _holds(pause["workflow"], pause["effect"], names):
            raise Paused(pause["id"])


async def pause(db: Database, workflow: str, effect: str | None, caller: Caller, reason: str | None) -> Pause:
    scope = {"tenant": caller.tenant, "workflow": workflow, "effect": effect}
    async with db.transaction() as connection:
        if db.is_postgres:  # SQLite has one writer anyway
            await connection.execute(select(func.pg_advisory_xact_lock(MARK_LOCK)))
        found = (await connection.execute(select(pauses).filter_by(**scope).where(IN_FORCE))).mappings().first()
        if found is None:
            made = {"paused_by": caller.id, "paused_at": db.now(), "reason": reason and escaped(reason)}
            new = insert(pauses).values(id=PAUSE + secrets.token_hex(8), **scope, **made)
            found = (await connection.execute(new.returning(pauses))).mappings().one()
    sending = select(operations.c.sending_as).join(runs, runs.c.thread == operations.c.thread)
    sending = sending.where(operations.c.sending_until > db.now())
    sending = sending if caller.tenant is None else sending.where(runs.c.tenant == caller.tenant)
    # Once the pause has been lifted again, new attempts may keep coming.
    sending = sending.where(select(pauses).where(pauses.c.id == found["id"], IN_FORCE).exists())
    while any(_holds(workflow, effect, json.loads(row["sending_as"])) for row in await db.read(sending)):  # noqa: ASYNC110
        await asyncio.sleep(POLL_SECONDS)
    return _pause(found)


async def unpause(db: Database, workflow: str, effect: str | None, caller: Caller, reason: str | None) -> None:
    scope = {"tenant": caller.tenant, "workflow": workflow} | ({} if effect is None else {"effect": effect})
    ended = {"unpaused_by": caller.id, "unpaused_at": db.now(), "unpause_reason": reason and escaped(reason)}
    await db.write(update(pauses).filter_by(**scope).where(IN_FORCE).values(ended))


async def listed(db: Database, tenant: str | None, workflow: str | None, *, ended: bool, limit: int) -> list[Pause]:
    query: Select[Any] = select(pauses).order_by(pauses.c.paused_at.desc()).limit(limit)
    query = query if ended else query.where(IN_FORCE)
    query = query if tenant is None else query.where(_binds(tenant))
    query = query if workflow is None else query.where(pauses.c.workflow == workflow)
    return [*map(_pause, await db.read(query))]


def _binds(tenant: str | None) -> ColumnElement[bool]:
    return or_(pauses.c.tenant.is_(None), pauses.c.tenant == tenant)


def _holds(workflow: str, effect: str | None, names: Names) -> bool:
    return any(own == workflow and effect in (None, phase) for own, phase in names)


def _pause(row: Mapping[Any, Any]) -> Pause:
    return Pause.model_validate({**row, **{name: unescaped(row[name]) for name in ("reason", "unpause_reason")}})
