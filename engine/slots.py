"""A worker's slots, shared fairly between tenants.

The queue and the sweep both offer runs in the order in which they became due. While runs are having to wait, each
offer first gives way to the due runs of tenants that hold fewer slots, or that have waited longer for one.
"""

import asyncio
import random
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from time import monotonic

from sqlalchemy import RowMapping

Tenant = str | None
Find = Callable[[datetime | None, int, Sequence[Tenant]], Awaitable[Sequence[RowMapping]]]
"""Gives up to so many due runs of each tenant but these, among those that became due after a time."""

LINE = 50
MOST_REMEMBERED = 10_000  # tenants
CONTENDED_SECONDS = 1
LOOK_SECONDS = 0.1  # how often an offer that is held by its tenant's limit looks for others
OVERLAP = timedelta(seconds=1)  # a run is committed a little after the time at which it becomes due


class Slots:
    def __init__(
        self, size: int, per_tenant: int | None, find: Find, take: Callable[[Tenant, str], Awaitable[None]]
    ) -> None:
        self._size, self._per_tenant, self._find, self._take = size, per_tenant or size, find, take
        self.active: dict[tuple[Tenant, str], asyncio.Task[None]] = {}
        self._held: Counter[Tenant] = Counter()
        self._served_at: dict[Tenant, float] = {}
        self._lines: dict[Tenant, list[str]] = {}
        self._freed, self._choosing = asyncio.Event(), asyncio.Lock()
        self._contended_at = self._scan_at = float("-inf")
        self._looked_at: datetime | None = None

    async def offer(self, tenant: Tenant, run_id: str) -> None:
        """Start the run, once it is its tenant's turn."""
        while (tenant, run_id) not in self.active:
            await self.room()
            async with self._choosing:
                self._freed.clear()
                if self._held[tenant] >= self._per_tenant or monotonic() < self._contended_at + CONTENDED_SECONDS:
                    await self._serve_others(tenant)
                if self._can_start(tenant):
                    return self._start(tenant, run_id)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._freed.wait(), LOOK_SECONDS)
        return None

    async def room(self) -> None:
        while len(self.active) >= self._size:
            self._freed.clear()
            await self._freed.wait()
            self.note_backlog()

    def note_backlog(self) -> None:
        self._contended_at = monotonic()

    async def _serve_others(self, offered: Tenant) -> None:
        await self._look(offered)
        while waiting := [
            each for each, line in self._lines.items() if line and each != offered and self._can_start(each)
        ]:
            tenant = min(waiting, key=self._claim)
            if self._can_start(offered) and self._claim(offered) <= self._claim(tenant):
                return
            line = self._lines[tenant]
            # Other workers have the same line, so always taking its head would make them all race.
            self._start(tenant, line.pop(random.randrange(min(len(line), 5))))

    async def _look(self, offered: Tenant) -> None:
        """Reading only what has just become due is cheap. Reading it all is not, so that gets a tenth of the time."""
        began = monotonic()
        is_whole = began >= self._scan_at or self._looked_at is None
        since = None if is_whole or self._looked_at is None else self._looked_at - OVERLAP
        found = await self._find(since, LINE, [offered])
        if is_whole:
            self._scan_at, self._lines = monotonic() + max(10 * (monotonic() - began), 0.2), {}
        for row in found:
            self._looked_at = row["now"]
            if row["id"] is not None and (row["tenant"], row["id"]) not in self.active:
                line = self._lines.setdefault(row["tenant"], [])
                line += [row["id"]] if row["id"] not in line else []

    def _claim(self, tenant: Tenant) -> tuple[int, float]:
        """The lowest goes first."""
        return self._held[tenant], self._served_at.get(tenant, float("-inf"))

    def _can_start(self, tenant: Tenant) -> bool:
        return len(self.active) < self._size and self._held[tenant] < self._per_tenant

    def _start(self, tenant: Tenant, run_id: str) -> None:
        if (key := (tenant, run_id)) not in self.active:
            self.active[key] = asyncio.ensure_future(self._take(tenant, run_id))
            self.active[key].add_done_callback(lambda _: self._free(key))
            self._served_at.pop(tenant, None)
            self._held[tenant], self._served_at[tenant] = self._held[tenant] + 1, monotonic()
            if len(self._served_at) > MOST_REMEMBERED:
                del self._served_at[next(iter(self._served_at))]

    def _free(self, key: tuple[Tenant, str]) -> None:
        del self.active[key]
        self._held -= Counter([key[0]])
        self._freed.set()
