"""Reading runs."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, Self

from sqlalchemy import ColumnElement, RowMapping, Select, and_, or_, select, tuple_
from sqlalchemy.ext.asyncio import AsyncConnection

from phasegate.checkpoints.database import Database
from phasegate.checkpoints.snapshot import Snapshot, Visit
from phasegate.checkpoints.tables import runs
from phasegate.core.caller import Caller
from phasegate.core.errors import Incompatible
from phasegate.core.moment import Moment
from phasegate.core.run import Run, Status

_SHOWN = ("id", "workflow", "version", "status", "phase", "caller_id", "tenant", "holder", "due_at")
_KEPT = ("notes", "output", "state", "operations", "usage", "progress")


@dataclass(kw_only=True)
class Row:
    """A run's row, as read at `now` on the database's clock."""

    thread: str
    id: str
    tenant: str | None
    caller_id: str
    workflow: str
    version: int
    status: Status = Status.RUNNING
    phase: str
    holder: str | None = None
    epoch: int = 0
    claims: int = 0
    seq: int
    inputs: int = 0
    due_at: datetime | None = None
    created_at: datetime
    updated_at: datetime
    text: str
    now: datetime
    read_at: Moment = field(default_factory=Moment)

    @classmethod
    def of(cls, found: RowMapping) -> Self:
        values = dict(found)
        return cls(text=values.pop("snapshot"), status=Status(values.pop("status")), **values)

    @cached_property
    def snapshot(self) -> Snapshot:
        return Snapshot.load(self.text, self.id)

    @property
    def due(self) -> bool:
        return self.due_at is not None and self.due_at <= self.now

    @property
    def busy(self) -> bool:
        return self.holder is not None and not self.due

    def listed(self) -> Run:
        """The view, or for a damaged row what its columns say, so that one such row spoils no list."""
        try:
            return self.view()
        except Incompatible as damage:
            blank = Snapshot(format=1, shape="", seed="", state={}, visit=Visit(phase=self.phase, kind=""))
            return replace(self, text=blank.dump()).view().model_copy(update={"error": str(damage)})

    def view(self) -> Run:
        snapshot = self.snapshot
        stop = None if self.status is Status.RUNNING else snapshot.stop
        entered = sorted(snapshot.entered.items(), key=lambda entry: entry[1])
        return Run(
            **{name: getattr(self, name) for name in (*_SHOWN, "created_at", "updated_at")},
            phase_kind=snapshot.visit.kind,
            visited=[name for name, step in entered if step >= snapshot.last_sent],
            reply="\n\n".join([*snapshot.said, stop.reply] if stop else snapshot.said),
            **{name: getattr(snapshot, name) for name in _KEPT},
            approval=next((r.approval for r in snapshot.requests if r.approval.status == "open"), None),
            limit=stop.limit if stop else None,
            error=stop.error if stop else None,
        )


def rows(db: Database) -> Select[Any]:
    return select(runs, db.now().label("now"))


async def find(db: Database, thread: str, within: AsyncConnection | None = None) -> Row | None:
    query = rows(db).where(runs.c.thread == thread)
    found = (await within.execute(query, execution_options=db.options)).mappings() if within else await db.read(query)
    return next(map(Row.of, found), None)


async def latest_with_prefix(db: Database, caller: Caller, prefix: str) -> Row | None:
    query = rows(db).filter_by(caller_id=caller.id, tenant=caller.tenant).where(runs.c.id.startswith(prefix))
    return next(map(Row.of, await db.read(query.order_by(runs.c.created_at.desc()).limit(1))), None)


async def search(
    db: Database,
    caller: Caller,
    *,
    statuses: Collection[Status] = (),
    workflow: str | None = None,
    version: int | None = None,
    caller_id: str | None = None,
    older_than: timedelta | None = None,
    newer_than: timedelta | None = None,
    before: tuple[datetime, str] | None = None,
    limit: int,
) -> list[Row]:
    """The newest runs that the caller may list. `before` is the creation time and thread of a page's last run."""
    query = rows(db).order_by(runs.c.created_at.desc(), runs.c.thread.desc()).limit(limit)
    if not caller.is_operator:
        query = query.where(runs.c.caller_id == caller.id)
    if caller.tenant is not None or not caller.is_operator:
        query = query.where(runs.c.tenant == caller.tenant)
    for column, value in (("workflow", workflow), ("version", version), ("caller_id", caller_id)):
        if value is not None:
            query = query.where(runs.c[column] == value)
    if statuses:
        query = query.where(runs.c.status.in_([status.value for status in statuses]))
    if older_than is not None:
        query = query.where(runs.c.created_at < db.now(-older_than.total_seconds()))
    if newer_than is not None:
        query = query.where(runs.c.created_at >= db.now(-newer_than.total_seconds()))
    if before is not None:
        query = query.where(runs.c.created_at <= before[0], _after(runs.c.created_at, before, descending=True))
    return [Row.of(found) for found in await db.read(query)]


async def due(db: Database, versions: dict[str, int], *, after: Row | None, limit: int) -> list[Row]:
    """Runs whose timer has fired or whose holder has gone, longest overdue first. None is newer than the code."""
    runnable = or_(False, *(and_(runs.c.workflow == name, runs.c.version <= top) for name, top in versions.items()))
    query = rows(db).where(runs.c.due_at <= db.now(), runnable).order_by(runs.c.due_at, runs.c.thread).limit(limit)
    if after is not None and after.due_at is not None:
        query = query.where(_after(runs.c.due_at, (after.due_at, after.thread), descending=False))
    return [Row.of(found) for found in await db.read(query)]


def _after(time: ColumnElement[datetime], mark: tuple[datetime, str], *, descending: bool) -> ColumnElement[bool]:
    place = tuple_(time, runs.c.thread)
    return place < mark if descending else place > mark
