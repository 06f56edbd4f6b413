"""Telling the host what a run does: watchers of a call, and followers of a run's journal."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import partial
from time import monotonic

from phasegate.checkpoints import journal
from phasegate.checkpoints.database import Database
from phasegate.checkpoints.runs import Row
from phasegate.core.errors import log
from phasegate.core.run import Event, Status
from phasegate.core.text import explain
from phasegate.nodes import calling
from phasegate.nodes.deltas import DELTA, DISCARD

Watcher = Callable[[Event], object]

WATCH_SECONDS = 10
POLL_SECONDS = 0.1
PAGE = 1_000

watcher: ContextVar[tuple[Watcher, bool] | None] = ContextVar("watcher", default=None)
"""The callback of `Engine.watch`, and whether it wants deltas."""


async def tell(event: Event) -> None:
    watch, wants_deltas = watcher.get() or (None, False)
    if watch is not None and (wants_deltas or event.kind not in (DELTA, DISCARD)):
        try:
            async with asyncio.timeout(WATCH_SECONDS):
                await calling.run(partial(watch, event), blocking=False)
        except Exception as error:
            log.warning("A watcher failed: %s", explain(error))


@dataclass(eq=False)
class _Inbox:
    deltas: deque[Event] = field(default_factory=deque)
    has_news: asyncio.Event = field(default_factory=asyncio.Event)

    def put(self, event: Event) -> None:
        last = self.deltas[-1] if self.deltas else None
        if last and (last.kind, last.seq) == (event.kind, event.seq) and event.kind == DELTA:
            # Joined, so that a slow follower costs no more than the text itself.
            event = replace(event, data={"text": self.deltas.pop().data["text"] + event.data["text"]})
        self.deltas.append(event)
        self.has_news.set()

    def take_before(self, seq: int) -> Iterator[Event]:
        while self.deltas and self.deltas[0].seq < seq:
            yield self.deltas.popleft()


class Followers:
    """Reads journals for those who follow them, and mixes in the deltas that this process streams."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._inboxes: dict[str, set[_Inbox]] = {}
        self._so_far: dict[str, _Inbox] = {}  # for someone who starts to follow in the middle of a reply

    async def stream(self, thread: str, event: Event) -> None:
        for inbox in (*self._inboxes.get(thread, ()), self._so_far.setdefault(thread, _Inbox())):
            inbox.put(event)
        if event.kind == DISCARD:
            self.end_stream(thread)
        await tell(event)

    def end_stream(self, thread: str) -> None:
        self._so_far.pop(thread, None)

    async def read(
        self, find: Callable[[], Awaitable[Row]], after: int, *, follow: bool, deltas: bool
    ) -> AsyncGenerator[Event, None]:
        row, after = await find(), max(after, 0)
        with self._inbox(row.thread, is_wanted=follow and deltas) as inbox:
            while True:
                while after < row.seq and (page := await journal.read(self._db, row.thread, after=after, limit=PAGE)):
                    for event in page:
                        for delta in inbox.take_before(event.seq):
                            yield delta
                        yield event
                    after = page[-1].seq
                if not follow or row.status is not Status.RUNNING:
                    return
                poll_at = monotonic() + POLL_SECONDS
                while True:
                    inbox.has_news.clear()
                    for delta in inbox.take_before(after + 1):
                        yield delta
                    if inbox.deltas or monotonic() >= poll_at:  # a delta that is left comes after unread events
                        break
                    with suppress(TimeoutError):
                        await asyncio.wait_for(inbox.has_news.wait(), poll_at - monotonic())
                row = await find()

    @contextmanager
    def _inbox(self, thread: str, *, is_wanted: bool) -> Iterator[_Inbox]:
        if not is_wanted:
            yield _Inbox()
            return
        inbox = _Inbox(self._so_far.get(thread, _Inbox()).deltas.copy())
        self._inboxes.setdefault(thread, set()).add(inbox)
        try:
            yield inbox
        finally:
            self._inboxes[thread].remove(inbox)
            if not self._inboxes[thread]:
                del self._inboxes[thread]
