"""Hearing from Postgres that a run has changed.

NOTIFY makes commits take turns, so a commit sends one only if somebody may be following its run. A listener shows
that by holding a shared advisory lock on the run's bucket, which Postgres frees by itself if the listener dies.
"""

import asyncio
import zlib
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from sqlalchemy import Integer, Text, bindparam, case, func, literal_column, null

from phasegate.checkpoints import connecting
from phasegate.checkpoints.database import Database

if TYPE_CHECKING:
    from psycopg import AsyncConnection

CHANNEL = "phasegate_runs"
BUCKETS = 1_024  # Postgres has room for only a few thousand locks
_LOCKS = 0x66_6F_6C_6C  # "foll"

_is_unheard = func.pg_try_advisory_xact_lock(literal_column(str(_LOCKS)), bindparam("bucket", type_=Integer))
TELL_FOLLOWERS = case(
    (_is_unheard, null()), else_=func.pg_notify(literal_column(f"'{CHANNEL}'"), bindparam("run")).cast(Text)
)


def bucket_of(thread: str) -> int:
    return zlib.crc32(thread.encode()) % BUCKETS


async def can_listen(db: Database) -> bool:
    """Behind PgBouncer, LISTEN would stick to a shared connection."""
    if not db.is_postgres:
        return False
    async with db.connect() as connection:
        return connecting.is_direct((await connection.get_raw_connection()).driver_connection)


async def own_connection(db: Database) -> "AsyncConnection[Any]":
    from psycopg import AsyncConnection

    _, address = db.url.get_dialect()().create_connect_args(db.url)
    return await AsyncConnection.connect(**{**address, **connecting.connect_args(db.url), "autocommit": True})


class Listener:
    """One connection that listens for all the runs that this process follows."""

    def __init__(self, db: Database, threads: Collection[str], on_change: Callable[[str], None]) -> None:
        self._db, self._threads, self._on_change = db, threads, on_change
        self.is_listening = False
        self.has_new_threads = asyncio.Event()

    async def run(self) -> None:
        """Listen until cancelled. It returns at once where that cannot be done, and the followers then poll."""
        while True:
            with suppress(Exception):
                if not await can_listen(self._db):
                    return
                async with await own_connection(self._db) as connection:
                    await connection.execute(f"LISTEN {CHANNEL}")
                    await self._listen(connection)
            self.is_listening = False
            await asyncio.sleep(1)

    async def _listen(self, connection: "AsyncConnection[Any]") -> None:
        held: set[int] = set()
        while True:
            self.has_new_threads.clear()
            wanted = {thread: bucket_of(thread) for thread in self._threads}
            new, old = {*wanted.values()} - held, held - {*wanted.values()}
            for verb, buckets in (("unlock", old), ("lock", new)):
                if buckets:
                    each = f"SELECT pg_advisory_{verb}_shared({_LOCKS}, each) FROM unnest(%s::int[]) AS each"
                    await connection.execute(each, [sorted(buckets)])
            held, self.is_listening = {*wanted.values()}, True
            for thread in (thread for thread, bucket in wanted.items() if bucket in new):
                self._on_change(thread)  # it may have changed before the lock was taken
            tasks = [asyncio.create_task(self._hear(connection)), asyncio.create_task(self.has_new_threads.wait())]
            try:
                for ended in (await asyncio.wait(tasks, timeout=60, return_when=asyncio.FIRST_COMPLETED))[0]:
                    ended.result()
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.wait(tasks)

    async def _hear(self, connection: "AsyncConnection[Any]") -> None:
        async for notice in connection.notifies():
            self._on_change(notice.payload)
