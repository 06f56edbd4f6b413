"""Reservations under caps.

Each cap and scope has a row with the running total of its reservations, so a claim costs the same however many
there have been. Whoever changes that total first locks the row. Rows are locked in the order of their ids.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Context, Decimal, localcontext
from typing import Any

from sqlalchemy import ColumnElement, RowMapping, bindparam, delete, exists, insert, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from phasegate.checkpoints.commit import KeptOut
from phasegate.checkpoints.database import Database
from phasegate.checkpoints.tables import caps, reservations
from phasegate.core.caps import Cap, CapUse, as_amount
from phasegate.core.jsontext import digest, escaped, unescaped

AT_A_TIME = 500
_EXACT = Context(prec=1_000)


@dataclass(frozen=True)
class Demand:
    """What one operation counts for under one cap."""

    cap: Cap
    tenant: str | None
    scope: str | None
    operation: str
    amount: Decimal
    is_made: bool = False
    """The provider has the write already, so it counts whether or not it fits."""

    @property
    def cap_id(self) -> str:
        return digest(self.cap.name, self.tenant, self.scope)


@dataclass(frozen=True)
class Settled:
    operation: str
    sent_at: datetime | None
    """When it starts to age. None releases it, because it certainly wrote nothing."""


class CapReached(KeptOut):
    def __init__(self, demand: Demand, used: Decimal, wanted: Decimal) -> None:
        self.cap, self.scope, self.used, self.wanted = demand.cap, demand.scope, used, wanted


async def apply(db: Database, changes: Sequence[Demand | Settled], connection: AsyncConnection) -> None:
    """Reserve, release and settle, as part of a run's commit. Raises CapReached if a demand does not fit."""
    demands: dict[str, list[Demand]] = {}
    latest = {each.operation: each for each in changes}
    for each in changes:
        if isinstance(each, Demand) and latest[each.operation] != Settled(each.operation, None):
            demands.setdefault(each.cap_id, []).append(each)
    settled = {each.operation: each.sent_at for each in changes if isinstance(each, Settled)}
    released = reservations.c.operation.in_([name for name, sent_at in settled.items() if sent_at is None])
    touched = select(reservations.c.cap_id).where(released).distinct()
    freed = set(await connection.scalars(touched)) if None in settled.values() else set()
    with localcontext(_EXACT):
        for cap_id in sorted({*demands, *freed}):
            account = await _Account.lock(db, connection, cap_id, demands.get(cap_id, ()))
            if cap_id in freed:
                await account.drop(released)
            if cap_id in demands:
                await account.reserve(demands[cap_id])
            await account.store()
    if sent := [{"which": name, "at": sent_at} for name, sent_at in settled.items() if sent_at is not None]:
        aging = update(reservations).where(reservations.c.operation == bindparam("which"))
        await connection.execute(aging.values(sent_at=bindparam("at")), sent)


@dataclass
class _Account:
    """One cap and scope, whose row this transaction has locked."""

    db: Database
    connection: AsyncConnection
    id: str
    total: Decimal
    seconds: float

    @classmethod
    async def lock(cls, db: Database, connection: AsyncConnection, id: str, demands: Sequence[Demand]) -> "_Account":
        if demands:
            first, window = demands[0], {"seconds": demands[0].cap.window.total_seconds()}
            about = {"cap": first.cap.name, "tenant": first.tenant, "scope": first.scope and escaped(first.scope)}
            new = db.insert(caps).values(id=id, total="0", **about, **window)
            locked = await connection.execute(
                new.on_conflict_do_update(index_elements=[caps.c.id], set_=window).returning(caps)
            )
        else:
            locked = await connection.execute(select(caps).where(caps.c.id == id).with_for_update())
        row = locked.mappings().one()
        return cls(db, connection, id, Decimal(row["total"]), row["seconds"])

    async def reserve(self, demands: Sequence[Demand]) -> None:
        mine = select(reservations.c.operation).where(reservations.c.operation.in_([d.operation for d in demands]))
        # Only the operation is matched in SQL, so that the planner never walks a busy cap's index.
        had = {
            name for name, of in await self.connection.execute(mine.add_columns(reservations.c.cap_id)) if of == self.id
        }
        new = {each.operation: each for each in demands if each.operation not in had}.values()
        wanted, limit = sum((d.amount for d in new if not d.is_made), Decimal(0)), as_amount(demands[0].cap.limit) or 0
        self.total += sum(each.amount for each in new if each.is_made)
        while await self.expire() and self.total + wanted > limit:
            pass
        if wanted and self.total + wanted > limit:
            raise CapReached(demands[0], self.total, wanted)
        self.total += wanted
        if rows := [{"operation": d.operation, "cap_id": self.id, "amount": str(d.amount)} for d in new]:
            await self.connection.execute(insert(reservations), rows)

    async def expire(self) -> bool:
        """Drop some of the reservations that have left the window. True if there may be more."""
        old = select(reservations.c.operation).where(*_expired(self.db, self.id, self.seconds))
        found = (await self.connection.scalars(old.order_by(reservations.c.sent_at).limit(AT_A_TIME))).all()
        if found:
            await self.drop(reservations.c.operation.in_(found))
        return len(found) == AT_A_TIME

    async def drop(self, which: ColumnElement[bool]) -> None:
        dropped = delete(reservations).where(which, reservations.c.cap_id == self.id).returning(reservations.c.amount)
        self.total -= sum(map(Decimal, await self.connection.scalars(dropped)))

    async def store(self) -> None:
        await self.connection.execute(update(caps).where(caps.c.id == self.id).values(total=str(self.total)))


def _expired(db: Database, cap_id: str, seconds: float) -> tuple[ColumnElement[bool], ...]:
    return reservations.c.cap_id == cap_id, reservations.c.sent_at <= db.now(-seconds)


async def usage(db: Database, cap: Cap, tenant: str | None, *, scope: str | None, limit: int) -> list[CapUse]:
    """The fullest scopes of a cap. A `tenant` sees only its own."""
    seconds = cap.window.total_seconds()
    gone = (reservations.c.cap_id == caps.c.id) & (reservations.c.sent_at <= db.now(-seconds))
    query = select(caps, reservations.c.amount).outerjoin(reservations, gone).where(caps.c.cap == cap.name)
    if tenant is not None:
        query = query.where(caps.c.tenant == tenant)
    if scope is not None:
        query = query.where(caps.c.scope == escaped(scope))
    used: dict[tuple[str | None, str | None], Decimal] = {}
    with localcontext(_EXACT):
        for row in await db.read(query):  # one statement, so that the total and what has expired agree
            key = (row["tenant"], unescaped(row["scope"]))
            used[key] = used.get(key, Decimal(row["total"])) - Decimal(row["amount"] or 0)
    fullest = sorted((each for each in used.items() if each[1]), key=lambda each: -each[1])[:limit]
    if not fullest and scope is None and (tenant is None or cap.per != "all"):
        fullest = [((tenant, None), Decimal(0))]
    terms: dict[str, Any] = {"cap": cap.name, "limit": as_amount(cap.limit), "window": timedelta(seconds=seconds)}
    return [CapUse(**terms, tenant=own, scope=name, used=amount) for (own, name), amount in fullest]


async def tidy(db: Database, tenant: str | None) -> None:
    """Delete the reservations that have left their window, and the scopes that then have none."""
    page: Sequence[RowMapping]
    query, last = select(caps.c.id).order_by(caps.c.id).limit(AT_A_TIME), ""
    query = query if tenant is None else query.where(caps.c.tenant == tenant)
    while page := await db.read(query.where(caps.c.id > last)):
        for row in page:
            last, has_more = row["id"], True
            while has_more:
                has_more = await _tidy_one(db, last)


async def _tidy_one(db: Database, cap_id: str) -> bool:
    async with db.transaction() as connection:
        locked = await connection.execute(select(caps).where(caps.c.id == cap_id).with_for_update(skip_locked=True))
        if (row := locked.mappings().first()) is None:
            return False
        account = _Account(db, connection, cap_id, Decimal(row["total"]), row["seconds"])
        with localcontext(_EXACT):
            has_more = await account.expire()
        await account.store()
        await connection.execute(
            delete(caps).where(caps.c.id == cap_id, ~exists().where(reservations.c.cap_id == cap_id))
        )
        return has_more
