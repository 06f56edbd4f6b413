"""The two writes of a run's life: its creation, and a fenced commit. On Postgres each is one statement."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import (
    CTE,
    Boolean,
    Executable,
    Integer,
    RowMapping,
    Text,
    bindparam,
    case,
    func,
    insert,
    literal_column,
    null,
    or_,
    select,
    update,
)
from sqlalchemy.ext.asyncio import AsyncConnection

from phasegate.checkpoints import listening
from phasegate.checkpoints.database import Database
from phasegate.checkpoints.pieces import Pieces
from phasegate.checkpoints.runs import Row
from phasegate.checkpoints.tables import Instant, checkpoints, journal, runs
from phasegate.core.jsontext import dumps
from phasegate.core.run import Event, Status

Statement = Executable | Callable[[AsyncConnection], Awaitable[None]]

MARK_LOCK = 0x70_61_75_73_65  # "pause"


class KeptOut(Exception):
    """A commit was rolled back by one of its own statements: a key was held, a pause stood, or a cap was full."""


@dataclass
class Change:
    """What one commit does to a run."""

    phase: str
    snapshot: str | None
    """None leaves it as it is."""
    events: Sequence[Event]
    seen: int
    """How many inputs the holder knows of."""
    writes: list[Statement] = field(default_factory=list)
    bulk: tuple[str, Pieces] | None = None
    """For a large snapshot, the start of its text and the pieces of the rest."""
    checkpoint: dict[str, str | None] | None = None
    advances: bool = False
    """It ends a step, or a part of one, so the count of claims starts again."""
    only_if_quiet: bool = False
    """Do nothing if an input has arrived unseen."""
    park: Status | None = None
    """Give up the lease with this status, unless an input has arrived unseen."""
    due_at: datetime | None = None
    waits_for: str | None = None
    flagged_at: datetime | None = None
    marks: bool = False
    """It marks a write as sent, so it must not overlap with the start of a pause."""


class Writer:
    def __init__(self, db: Database, lease_seconds: float) -> None:
        self._db = db
        now, lease_end = db.now(), db.now(lease_seconds)
        told = (runs.c.thread, runs.c.status, runs.c.holder, runs.c.inputs, runs.c.due_at, runs.c.updated_at)

        new = {name: bindparam(f"new_{name}", type_=runs.c[name].type) for name in _NEW}
        due_at = case((new["holder"].is_(None), now), else_=lease_end)
        create = db.insert(runs).values(**new, due_at=due_at, created_at=now, updated_at=now)
        self._create = self._with_rows(create.on_conflict_do_nothing().returning(*told))

        quiet = runs.c.inputs == bindparam("seen")
        parks = quiet & bindparam("park", type_=Text).is_not(None)
        # Leaving a fresh lease as it is lets Postgres update the row without touching its indexes.
        is_fresh = runs.c.due_at > db.now(lease_seconds * 3 / 4)
        commit = (
            update(runs)
            .where(runs.c.thread == bindparam("run"), runs.c.epoch == bindparam("fence"))
            .where(or_(quiet, ~bindparam("only_if_quiet", type_=Boolean)))
            .values(
                **{name: new[name] for name in ("version", "phase", "seq")},
                snapshot=func.coalesce(new["snapshot"], runs.c.snapshot),
                waits_for=case((parks, bindparam("awaited", type_=Text)), else_=null()),
                flagged_at=bindparam("flag", type_=Instant),
                claims=case((bindparam("advances", type_=Boolean), 0), else_=runs.c.claims),
                status=case((parks, bindparam("park", type_=Text)), else_=Status.RUNNING.value),
                holder=case((parks, null()), else_=runs.c.holder),
                due_at=case((parks, bindparam("timer", type_=Instant)), (is_fresh, runs.c.due_at), else_=lease_end),
                updated_at=now,
            )
            .returning(*told)
        )
        self._commit = self._with_rows(commit, listening.TELL_FOLLOWERS)
        # The lock comes after the run's row, so a run that the host keeps locked cannot hold up a pause.
        self._mark = self._with_rows(commit, listening.TELL_FOLLOWERS, func.pg_advisory_xact_lock_shared(MARK_LOCK))

    async def create(self, row: Row, events: Sequence[Event], within: AsyncConnection | None) -> RowMapping | None:
        """None if the id is taken."""
        values = {f"new_{name}": getattr(row, name) for name in _NEW if name != "snapshot"}
        values |= {"new_snapshot": row.text, "new_status": row.status.value}
        return await self._run(self._create, values, Change(row.phase, row.text, events, seen=0), within)

    async def commit(self, row: Row, change: Change) -> RowMapping | None:
        """None if the fence, or `only_if_quiet`, kept it out."""
        values = {
            "run": row.thread,
            "fence": row.epoch,
            "seen": change.seen,
            "only_if_quiet": change.only_if_quiet,
            "advances": change.advances,
            "park": change.park and change.park.value,
            "timer": change.due_at,
            "awaited": change.waits_for,
            "flag": change.flagged_at,
            "new_version": row.version,
            "new_phase": change.phase,
            "new_seq": row.seq + len(change.events),
            "new_snapshot": change.bulk[1].in_place_of_bulk(change.bulk[0]) if change.bulk else change.snapshot,
            **({"bucket": listening.bucket_of(row.thread)} if self._db.is_postgres else {}),
        }
        return await self._run(self._mark if change.marks else self._commit, values, change, None)

    async def _run(
        self, statement: Executable, values: dict[str, Any], change: Change, within: AsyncConnection | None
    ) -> RowMapping | None:
        if self._db.is_postgres:
            values |= {
                # One line an event: the driver takes several times as long to send arrays.
                "events": "\n".join(f"{e.seq}\t{e.step}\t{e.kind}\t{dumps(e.data)}" for e in change.events),
                **{f"checkpoint_{name}": (change.checkpoint or {}).get(name) for name in _CHECKPOINT},
            }
            if within is None and not change.writes:
                return next(iter(await self._db.write(statement, values)), None)
        if within is not None:
            return await self._in(within, statement, values, change)
        async with self._db.transaction() as connection:
            return await self._in(connection, statement, values, change)

    async def _in(
        self, connection: AsyncConnection, statement: Executable, values: dict[str, Any], change: Change
    ) -> RowMapping | None:
        told = (await connection.execute(statement, values, execution_options=self._db.options)).mappings().first()
        if told is None:
            return None
        if not self._db.is_postgres and change.events:
            run = {"thread": told["thread"], "at": told["updated_at"]}
            events = [
                run | {"seq": e.seq, "step": e.step, "kind": e.kind, "data": dumps(e.data)} for e in change.events
            ]
            await connection.execute(insert(journal), events)
        if not self._db.is_postgres and change.checkpoint:
            await connection.execute(
                insert(checkpoints), {"thread": told["thread"], "namespace": "", **change.checkpoint}
            )
        for write in change.writes:
            await (connection.execute(write) if isinstance(write, Executable) else write(connection))
        return told

    def _with_rows(self, statement: Any, *more: Any) -> Executable:
        """On Postgres, add the events and the checkpoint to the statement that writes the run's row."""
        if not self._db.is_postgres:
            return statement  # type: ignore[no-any-return]
        run = statement.cte("run")
        return select(run, *more).add_cte(_add_events(run), _add_checkpoint(run))


_NEW = (
    *("thread", "id", "tenant", "caller_id", "workflow", "version", "status", "phase"),
    *("holder", "epoch", "claims", "seq", "inputs", "snapshot", "parent"),
)
_CHECKPOINT = ("id", "parent", "data")


def _add_events(run: CTE) -> CTE:
    line = func.unnest(func.string_to_array(bindparam("events", type_=Text), literal_column("chr(10)"))).column_valued(
        joins_implicitly=True
    )
    seq, step, kind, data = (func.split_part(line, literal_column("chr(9)"), literal_column(n)) for n in "1234")
    rows = select(run.c.thread, run.c.updated_at, seq.cast(Integer), step.cast(Integer), kind, data)
    return insert(journal).from_select(["thread", "at", "seq", "step", "kind", "data"], rows).cte("new_events")


def _add_checkpoint(run: CTE) -> CTE:
    new = [bindparam(f"checkpoint_{name}", type_=Text) for name in _CHECKPOINT]
    row = select(run.c.thread, literal_column("''"), *new).where(new[0].is_not(None))
    return insert(checkpoints).from_select(["thread", "namespace", *_CHECKPOINT], row).cte("new_checkpoint")
