"""One process's right to advance a run. Each claim raises the run's epoch, which fences every write."""

import asyncio
import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any
from weakref import WeakValueDictionary

from sqlalchemy import RowMapping, select, tuple_, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.ext.asyncio import AsyncConnection

from phasegate.checkpoints import runs as stored
from phasegate.checkpoints.commit import Change, KeptOut, Writer
from phasegate.checkpoints.database import Database, Disconnected, Unwritable
from phasegate.checkpoints.hooks import Commit
from phasegate.checkpoints.runs import Row
from phasegate.checkpoints.tables import runs
from phasegate.core.errors import log
from phasegate.core.moment import Moment
from phasegate.core.run import Event, Status


class LeaseLost(Exception):
    """Another claim has fenced this one out."""


class RowLocked(Exception):
    """Another transaction, such as one of the host's, has the run's row."""


class KeyHeld(KeptOut):
    """Another run's operation took the key first."""


class Lease:
    def __init__(self, leases: "Leases", row: Row) -> None:
        self.db, self.leases, self.row = leases.db, leases, row

    @property
    def held(self) -> bool:
        return self.row.holder is not None

    @property
    def now(self) -> datetime:
        """The database's clock, as last read and carried forward."""
        return self.row.now + timedelta(seconds=self.row.read_at.seconds_ago)

    async def commit(self, change: Change) -> bool:
        """False if an unseen input kept out a change that was `only_if_quiet`."""
        row = self.row
        await self.db.hooks.before_commit(commit := Commit("step", row.phase, change.events))
        try:
            told, asked_at = await self._write(change)
        except IntegrityError:
            raise KeyHeld from None
        self.db.hooks.after_commit(commit, landed=told is not None)
        if told is None:
            found = await stored.find(self.db, row.thread, whole=False) if change.only_if_quiet else None
            if found is None or found.epoch != row.epoch:
                raise LeaseLost
            row.inputs = found.inputs
            return False
        _update(row, told, asked_at)
        row.phase, row.text, row.seq = change.phase, change.snapshot or row.text, row.seq + len(change.events)
        row.flagged_at, row.bulk = change.flagged_at, change.bulk[1] if change.bulk else row.bulk
        row.waits_for = None if self.held else change.waits_for
        row.claims = 0 if change.advances else row.claims
        return True

    async def _write(self, change: Change) -> tuple[RowMapping | None, Moment]:
        """A step's work is paid for, so a refused commit is offered again, for as long as a lease lasts."""
        began, pause = Moment(), 0.1
        while True:
            try:
                asked_at = Moment()
                return await self.leases.writer.commit(self.row, change), asked_at
            except Unwritable:
                if change.only_if_quiet or began.seconds_ago + pause > self.leases.seconds:
                    raise
            await asyncio.sleep(pause)
            pause = min(pause * 2, 2)

    async def reclaim(self) -> None:
        """After a failed statement: fence out whatever it may still do, and read what the run holds now."""
        row = self.row
        mine = (runs.c.thread == row.thread, runs.c.epoch == row.epoch, runs.c.holder.is_not(None))
        renewed = update(runs).where(*mine).values(epoch=row.epoch + 1, due_at=self.db.now(self.leases.seconds))
        async with self.db.transaction() as connection:
            found = await stored.read_on(self.db, connection, renewed.returning(runs, runs.c.due_at.label("now")))
        if not found:
            raise LeaseLost
        self.row = found[0]
        self.row.now -= timedelta(seconds=self.leases.seconds)

    async def release(self, *, after: float = 0, is_suspect: bool = False) -> None:
        """Let any process take the run, `after` so many seconds. Unless it `is_suspect`, this claim does not count.

        The new epoch fences out a commit that is still on its way.
        """
        mine = (runs.c.thread == self.row.thread, runs.c.epoch == self.row.epoch, runs.c.holder.is_not(None))
        claims = self.row.claims if is_suspect else max(self.row.claims - 1, 0)
        freed = {"epoch": runs.c.epoch + 1, "holder": None, "due_at": self.db.now(after), "claims": claims}
        await self.db.write(update(runs).where(*mine).values(freed))


class Leases:
    """Takes leases for this process, and keeps them alive."""

    def __init__(self, db: Database, seconds: float) -> None:
        self.db = db
        self.seconds = seconds
        self.writer = Writer(db, seconds)
        self.key_lines: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        """For each key, the line of this process's runs that are waiting for it."""
        self._kept: set[Lease] = set()
        self._heartbeat: asyncio.Task[None] | None = None

    async def create(
        self, row: Row, events: Sequence[Event], *, claim: bool, within: AsyncConnection | None = None
    ) -> Lease | None:
        """Store a new run. None if its id is taken."""
        if claim:
            row.holder, row.epoch, row.claims = _this_process(), 1, 1
        asked_at = Moment()
        if (told := await self.writer.create(row, events, within)) is None:
            return None
        _update(row, told, asked_at)
        row.created_at = row.now
        return Lease(self, row)

    async def lock(self, connection: AsyncConnection, thread: str, *, wait: bool = True) -> Row | None:
        """Read a run, and keep every other writer from it until the transaction ends.

        Unless it may `wait`, this raises RowLocked if another transaction has the run.
        """
        query = stored.rows(self.db).where(runs.c.thread == thread).with_for_update(skip_locked=not wait)
        found = await stored.read_on(self.db, connection, query)
        if not found and not wait and await connection.scalar(select(runs.c.id).where(runs.c.thread == thread)):
            raise RowLocked
        return next(iter(found), None)

    async def wake(self, connection: AsyncConnection, row: Row, *, claim: bool) -> Lease | None:
        """Make a locked run go on: under its holder if it has one, else under a new lease or a later claim."""
        values: dict[str, Any] = {"inputs": row.inputs}
        claim = claim and not row.busy
        if claim:
            values |= {"holder": _this_process(), "epoch": row.epoch + 1, "claims": row.claims + 1}
        if not row.busy:
            values |= {"status": Status.RUNNING, "due_at": row.now + timedelta(seconds=self.seconds if claim else 0)}
        changed = update(runs).where(runs.c.thread == row.thread)
        await connection.execute(changed, values, execution_options=self.db.options)
        vars(row).update(values)
        return Lease(self, row) if claim else None

    async def make_due(self, connection: AsyncConnection, row: Row) -> None:
        """Have the next `tick` look at a locked run, whose status stays as it is until then."""
        idle = update(runs).where(runs.c.thread == row.thread, runs.c.holder.is_(None))
        await connection.execute(idle.values(due_at=row.now), execution_options=self.db.options)

    @contextmanager
    def keep(self, lease: Lease) -> Iterator[None]:
        self._kept.add(lease)
        if self._heartbeat is None:
            self._heartbeat = asyncio.create_task(self._beat(), name="phasegate heartbeat")
        try:
            yield
        finally:
            self._kept.discard(lease)

    async def close(self) -> None:
        if heartbeat := self._heartbeat:
            self._heartbeat = None
            heartbeat.cancel()
            await asyncio.wait([heartbeat])

    async def _beat(self) -> None:
        while True:
            await asyncio.sleep(self.seconds / 4)
            held = [(lease.row.thread, lease.row.epoch) for lease in self._kept]
            try:
                for start in range(0, len(held), 500):
                    await self._renew(held[start : start + 500])
            except Disconnected as error:
                log.warning("Leases were not renewed. %s", error)

    async def _renew(self, held: list[tuple[str, int]]) -> None:
        # Skipping locked rows keeps one slow transaction from holding up every other lease.
        mine = select(runs.c.thread).where(tuple_(runs.c.thread, runs.c.epoch).in_(held), runs.c.holder.is_not(None))
        mine = mine.where(runs.c.thread.in_([thread for thread, _ in held])).with_for_update(skip_locked=True)
        await self.db.write(
            update(runs).where(runs.c.thread.in_(mine)).values(due_at=self.db.now(self.seconds)), is_urgent=True
        )


def _update(row: Row, told: RowMapping, asked_at: Moment) -> None:
    row.status, row.holder, row.inputs = Status(told["status"]), told["holder"], told["inputs"]
    row.due_at, row.updated_at, row.now, row.read_at = told["due_at"], told["updated_at"], told["updated_at"], asked_at


def _this_process() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"
