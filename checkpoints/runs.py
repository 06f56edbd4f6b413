"""Reading runs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, Self

from sqlalchemy import ColumnElement, Executable, RowMapping, Select, and_, exists, func, or_, select, true, tuple_
from sqlalchemy.ext.asyncio import AsyncConnection

from phasegate.checkpoints import index, operations, pieces
from phasegate.checkpoints.database import Database
from phasegate.checkpoints.pieces import Pieces
from phasegate.checkpoints.snapshot import Snapshot, Visit
from phasegate.checkpoints.tables import operations as written
from phasegate.checkpoints.tables import runs
from phasegate.core.caller import Caller
from phasegate.core.errors import Incompatible
from phasegate.core.jsontext import escaped
from phasegate.core.moment import Moment
from phasegate.core.run import Run, Status

PAUSE = "pause-"
"""The start of a pause's id, which tells it apart from the other things that a run can wait for."""

_SHOWN = ("id", "workflow", "version", "status", "phase", "caller_id", "tenant", "holder", "due_at", "flagged_at")
_KEPT = ("notes", "output", "state", "operations", "usage", "progress", "alerts", "staff", "children")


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
    parent: str | None = None
    waits_for: str | None = None
    flagged_at: datetime | None = None
    created_at: datetime
    updated_at: datetime
    text: str
    now: datetime
    read_at: Moment = field(default_factory=Moment)
    records: Sequence[str] = ()
    """Its operations, if it is in format 2."""
    bulk: Pieces | None = None
    """The end of `text`, if it is stored apart."""

    @classmethod
    def of(cls, found: RowMapping) -> Self:
        values = dict(found)
        return cls(text=values.pop("snapshot"), status=Status(values.pop("status")), **values)

    @cached_property
    def snapshot(self) -> Snapshot:
        snapshot = Snapshot.load(self.text, self.id)
        try:
            snapshot.operations += operations.load(self.records)
        except (ValueError, TypeError):
            raise Incompatible(f"An operation of run {self.id} cannot be read. Restore it from a backup.") from None
        return snapshot

    @property
    def parent_id(self) -> str | None:
        return self.parent and self.parent.rpartition("/")[2]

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
        awaited = "" if self.status is Status.RUNNING else self.waits_for or ""
        entered = sorted(snapshot.entered.items(), key=lambda entry: entry[1])
        return Run(
            **{name: getattr(self, name) for name in (*_SHOWN, "created_at", "updated_at")},
            phase_kind="undo" if snapshot.undoing else snapshot.visit.kind,
            parent=self.parent_id,
            pause=awaited if awaited.startswith(PAUSE) else None,
            choices=[] if stop or self.status is Status.RUNNING else snapshot.choices,
            caveats=[note for place, note in enumerate(snapshot.notes) if place not in snapshot.internal_notes],
            visited=[name for name, step in entered if step >= snapshot.last_sent],
            reply="\n\n".join([*snapshot.said, stop.reply] if stop else snapshot.said),
            **{name: getattr(snapshot, name) for name in _KEPT},
            approval=next((r.approval for r in snapshot.requests if r.approval.status == "open"), None),
            limit=stop.limit if stop else None,
            error=stop.error if stop else None,
        )


def rows(db: Database) -> Select[Any]:
    return select(runs, db.now().label("now"))


async def read_on(db: Database, connection: AsyncConnection, query: Executable, *, whole: bool = True) -> list[Row]:
    """The runs that a query finds. Unless they are read `whole`, only their columns can be relied on."""
    found = [*map(Row.of, (await connection.execute(query, execution_options=db.options)).mappings())]
    # The format is the first thing in a snapshot, so a damaged one need not be parsed to tell.
    if apart := [row for row in found if whole and not row.text.startswith('{"format":1,')]:
        records = await operations.records(db, connection, [row.thread for row in apart])
        for row in apart:
            row.records = [record for record in records[row.thread] if record is not None]
            if (id := pieces.named_in(row.text)) and (bulk := await pieces.load(db, connection, row.thread, id)):
                row.text, row.bulk = pieces.restored(row.text, bulk), bulk
    return found


async def read(db: Database, query: Executable, *, whole: bool = True) -> list[Row]:
    async with db.connect() as connection:
        return await read_on(db, connection, query, whole=whole)


async def find(db: Database, thread: str, within: AsyncConnection | None = None, *, whole: bool = True) -> Row | None:
    query = rows(db).where(runs.c.thread == thread)
    return next(iter(await (read_on(db, within, query) if within else read(db, query, whole=whole))), None)


async def among(db: Database, threads: Collection[str]) -> dict[str, Row]:
    return {row.id: row for row in await read(db, rows(db).where(runs.c.thread.in_(threads)))}


async def latest_with_prefix(db: Database, caller: Caller, prefix: str) -> Row | None:
    query = rows(db).filter_by(caller_id=caller.id, tenant=caller.tenant).where(runs.c.id.startswith(prefix))
    return next(iter(await read(db, query.order_by(runs.c.created_at.desc()).limit(1))), None)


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
    where: Sequence[tuple[str, str]] = (),
    parent: str | None = None,
    flagged: bool = False,
    wrote_since: datetime | None = None,
    operation: str | None = None,
    before: tuple[datetime, str] | None = None,
    limit: int,
) -> list[Row]:
    """The newest runs that the caller may list. `before` is the creation time and thread of a page's last run."""
    query = rows(db).order_by(runs.c.created_at.desc(), runs.c.thread.desc()).limit(limit)
    if not caller.is_operator:
        query = query.where(runs.c.caller_id == caller.id)
    if caller.tenant is not None or not caller.is_operator:
        query = query.where(runs.c.tenant == caller.tenant)
    for column, value in (("workflow", workflow), ("version", version), ("caller_id", caller_id), ("parent", parent)):
        if value is not None:
            query = query.where(runs.c[column] == value)
    query = query.where(*(index.matches(name, value) for name, value in where))
    if flagged:
        query = query.where(runs.c.flagged_at.is_not(None))
    if wrote_since is not None:
        query = query.where(runs.c.updated_at >= wrote_since, exists().where(written.c.thread == runs.c.thread))
    if operation is not None:  # by its id or its reference
        named = (written.c.id == escaped(operation)) | (written.c.reference == escaped(operation))
        query = query.where(runs.c.thread.in_(select(written.c.thread).where(named)))
    if statuses:
        query = query.where(runs.c.status.in_([status.value for status in statuses]))
    if older_than is not None:
        query = query.where(runs.c.created_at < db.now(-older_than.total_seconds()))
    if newer_than is not None:
        query = query.where(runs.c.created_at >= db.now(-newer_than.total_seconds()))
    if before is not None:
        query = query.where(runs.c.created_at <= before[0], _after(runs.c.created_at, before, descending=True))
    return await read(db, query)


async def due(db: Database, versions: dict[str, int], *, after: Row | None, limit: int) -> list[Row]:
    """Runs whose timer has fired or whose holder has gone, longest overdue first. None is newer than the code."""
    query = rows(db).where(_due(db, versions)).order_by(runs.c.due_at, runs.c.thread).limit(limit)
    if after is not None and after.due_at is not None:
        query = query.where(_after(runs.c.due_at, (after.due_at, after.thread), descending=False))
    return await read(db, query)


def _after(time: ColumnElement[datetime], mark: tuple[datetime, str], *, descending: bool) -> ColumnElement[bool]:
    place = tuple_(time, runs.c.thread)
    return place < mark if descending else place > mark


async def due_by_turns(
    db: Database,
    versions: dict[str, int],
    *,
    since: datetime | None,
    each: int,
    limit: int,
    but: Sequence[str | None] = (),
) -> Sequence[RowMapping]:
    """Each tenant's longest overdue run, then each one's second, and so on. `but` lists tenants to leave out."""
    place = func.row_number().over(partition_by=runs.c.tenant, order_by=runs.c.due_at).label("place")
    found = select(runs.c.thread, runs.c.id, runs.c.tenant, runs.c.due_at, place).where(_due(db, versions))
    found = found.where(*(runs.c.tenant.is_distinct_from(tenant) for tenant in but))
    ranked = (found if since is None else found.where(runs.c.due_at > since)).subquery()
    first = (
        select(ranked).where(ranked.c.place <= each).order_by(ranked.c.place, ranked.c.due_at).limit(limit).subquery()
    )
    # The join gives the time even when no run is due.
    clock = select(db.now().label("now")).subquery()
    return await db.read(
        select(clock, first).select_from(clock.outerjoin(first, true())).order_by(first.c.place, first.c.due_at)
    )


def _due(db: Database, versions: dict[str, int]) -> ColumnElement[bool]:
    runnable = or_(False, *(and_(runs.c.workflow == name, runs.c.version <= top) for name, top in versions.items()))
    return (runs.c.due_at <= db.now()) & runnable
