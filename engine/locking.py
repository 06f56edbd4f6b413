"""Locking a run for an input. While another transaction has the run, its inputs wait here, with no connection."""

import asyncio
import random
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from time import monotonic
from weakref import WeakValueDictionary

from sqlalchemy.ext.asyncio import AsyncConnection

from phasegate.checkpoints.lease import Leases, RowLocked
from phasegate.checkpoints.runs import Row
from phasegate.core.errors import Busy

WAIT_SECONDS = 60


class Locks:
    def __init__(self, leases: Leases) -> None:
        self._leases = leases
        self._lines: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._blocked: set[str] = set()

    def line(self, thread: str) -> asyncio.Lock:
        """This process's inputs to one run take turns, in the order in which they came."""
        return self._lines.setdefault(thread, asyncio.Lock())

    @asynccontextmanager
    async def locked(
        self, thread: str, transaction: Callable[[], AbstractAsyncContextManager[AsyncConnection]], seconds: float
    ) -> AsyncIterator[tuple[AsyncConnection, Row | None]]:
        give_up, pause, is_in = monotonic() + seconds, 0.002, False
        if seconds < WAIT_SECONDS and thread in self._blocked:  # those ahead in the line would wait for longer
            raise _busy(thread)
        async with self.line(thread):
            try:
                while True:
                    try:
                        async with transaction() as connection:
                            row, is_in = await self._leases.lock(connection, thread, wait=False), True
                            self._blocked.discard(thread)
                            yield connection, row
                        return
                    except RowLocked:
                        if is_in:
                            raise
                        if monotonic() > give_up:
                            raise _busy(thread) from None
                        self._blocked.add(thread)
                    await asyncio.sleep((pause := min(pause * 2, 0.2)) * random.uniform(0.5, 1))
            finally:
                self._blocked.discard(thread)


def _busy(thread: str) -> Busy:
    return Busy(
        f"Run {thread.rpartition('/')[2]} is locked by a transaction that has not ended. "
        "Commit or roll back any that uses `within`, and try again."
    )
