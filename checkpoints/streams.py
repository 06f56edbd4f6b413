"""Replies that are still being written, kept for followers in other processes until their step ends."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import ARRAY, RowMapping, Text, cast, delete, func, select

from phasegate.checkpoints.database import Database, Disconnected
from phasegate.checkpoints.listening import CHANNEL
from phasegate.checkpoints.tables import runs, streams
from phasegate.core.jsontext import escaped

EVERY_SECONDS = 0.1


@dataclass(frozen=True)
class Stream:
    """A reply so far. It comes after the event `seq`, and counts only while the run has this `epoch`."""

    epoch: int
    seq: int
    step: int
    text: str


class Publisher:
    """Writes all of this process's streams together, ten times a second. One that is lost harms nothing."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._changed: dict[str, Stream | None] = {}
        self._stored: set[str] = set()
        self._task: asyncio.Task[None] | None = None

    def publish(self, thread: str, stream: Stream | None) -> None:
        self._changed[thread] = stream
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._keep_writing(), name="phasegate streams")

    def is_writing(self, thread: str) -> bool:
        return thread in self._changed or thread in self._stored

    async def finish(self) -> None:
        if self._task is not None:
            await asyncio.wait([self._task])

    async def _keep_writing(self) -> None:
        while self._changed:
            await asyncio.sleep(EVERY_SECONDS / 2)
            changed, self._changed = self._changed, {}
            live = {thread: each for thread, each in changed.items() if each is not None}
            over = (changed.keys() - live.keys()) & self._stored
            self._stored |= live.keys()
            if live or over:
                try:
                    await self._write(live, over)
                except Disconnected:
                    return
                finally:
                    self._stored -= over
                await asyncio.sleep(EVERY_SECONDS / 2 if live else 0)

    async def _write(self, live: dict[str, Stream], over: Collection[str]) -> None:
        new = self._db.insert(streams)
        changes = {name: new.excluded[name] for name in ("epoch", "seq", "step", "text")}
        rows = [asdict(each) | {"thread": thread, "text": escaped(each.text)} for thread, each in sorted(live.items())]
        async with self._db.transaction() as connection:
            if rows:
                await connection.execute(
                    new.on_conflict_do_update(index_elements=[streams.c.thread], set_=changes), rows
                )
            if self._db.is_postgres:
                await connection.execute(
                    select(func.pg_notify(CHANNEL, func.unnest(cast([*live, *over], ARRAY(Text)))))
                )
            if over:
                await connection.execute(delete(streams).where(streams.c.thread.in_(over)))


async def progress(db: Database, threads: Collection[str]) -> Sequence[RowMapping]:
    """How far each of these runs has got, with the reply that its present holder is writing."""
    is_live = (streams.c.thread == runs.c.thread) & (streams.c.epoch == runs.c.epoch) & (streams.c.seq == runs.c.seq)
    query = select(
        runs.c.thread, runs.c.seq, runs.c.status, runs.c.epoch, streams.c.step, streams.c.text, db.now().label("now")
    )
    return await db.read(query.outerjoin(streams, is_live).where(runs.c.thread.in_(threads)))
