"""Following runs' journals. One task finds out what has changed, for all the followers in the process."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from contextvars import Context
from dataclasses import dataclass, field
from datetime import datetime
from time import monotonic

from sqlalchemy import RowMapping

from phasegate.checkpoints import journal, streams
from phasegate.checkpoints.database import Database
from phasegate.checkpoints.listening import Listener
from phasegate.checkpoints.runs import Row
from phasegate.checkpoints.streams import Publisher, Stream
from phasegate.core.errors import DatabaseError
from phasegate.core.jsontext import unescaped
from phasegate.core.run import Event, Status
from phasegate.engine.watching import tell
from phasegate.nodes.deltas import DELTA, DISCARD

PAGE = 1_000
POLL_SECONDS = 0.1  # for a run that has changed lately, where there is no LISTEN
LATELY_SECONDS = 3
IDLE_SECONDS = 0.3  # for the others
BACKUP_SECONDS = 2  # beside LISTEN, since some changes send no NOTIFY
LINGER_SECONDS = 30  # how long the listening connection outlasts the last follower


@dataclass(eq=False)
class _Feed:
    """The latest that is known of one run, for all its followers."""

    seq: int
    now: datetime
    is_running: bool = True
    recent: list[Event] = field(default_factory=list)
    stream: Stream | None = None
    failure: Exception | None = None
    bells: set[asyncio.Event] = field(default_factory=set)
    changed_at: float = field(default_factory=monotonic)

    def ring(self) -> None:
        self.changed_at = monotonic()
        for bell in self.bells:
            bell.set()


class Followers:
    def __init__(self, db: Database) -> None:
        self._db, self._publisher = db, Publisher(db)
        self._feeds: dict[str, _Feed] = {}
        self._own: dict[str, Stream] = {}  # the replies that this process is writing
        self._stale: set[str] = set()
        self._task: asyncio.Task[None] | None = None
        self._listener, self._has_stale = Listener(db, self._feeds, self.changed), asyncio.Event()

    # What this process's runs do

    def changed(self, thread: str) -> None:
        if thread in self._feeds:
            self._stale.add(thread)
            self._has_stale.set()

    async def stream(self, row: Row, event: Event) -> None:
        if event.kind == DISCARD:
            self.end_stream(row.thread)
        else:
            text = (self._own[row.thread].text if row.thread in self._own else "") + event.data["text"]
            self._own[row.thread] = stream = Stream(row.epoch, event.seq, event.step, text)
            self._publisher.publish(row.thread, stream)
        if feed := self._feeds.get(row.thread):
            feed.stream, feed.now = self._own.get(row.thread), event.at
            feed.ring()
        await tell(event)

    def end_stream(self, thread: str) -> None:
        if self._own.pop(thread, None) is not None:
            self._publisher.publish(thread, None)

    async def close(self) -> None:
        await self._publisher.finish()
        if task := self._task:
            task.cancel()
            await asyncio.wait([task])
        for feed in self._feeds.values():
            feed.failure = DatabaseError("The Engine was closed while this run was being followed.")
            feed.ring()

    # One follower

    async def read(
        self, find: Callable[[], Awaitable[Row]], after: int, *, follow: bool, deltas: bool
    ) -> AsyncGenerator[Event, None]:
        row, after, shown = await find(), max(after, 0), ""
        with self._join(row, is_wanted=follow and row.status is Status.RUNNING) as (feed, bell):
            while True:
                bell.clear()
                seq, is_running = feed.seq, feed.is_running
                while after < seq and (page := await self._page(row.thread, feed, after)):
                    if shown and not any(
                        each.kind == "reply" and each.data["text"].startswith(shown.strip()[:1_000]) for each in page
                    ):
                        yield Event(after, page[0].step, page[0].at, DISCARD, {})
                    after, shown = page[-1].seq, ""
                    for event in page:
                        yield event
                if feed.failure is not None:
                    raise feed.failure
                if not is_running:
                    return
                if deltas and after == feed.seq:
                    for event in _to_show(shown, feed, after):
                        shown = shown + event.data["text"] if event.kind == DELTA else ""
                        yield event
                await bell.wait()

    async def _page(self, thread: str, feed: _Feed, after: int) -> list[Event]:
        if feed.recent and feed.recent[0].seq <= after + 1 <= feed.recent[-1].seq:
            return [each for each in feed.recent if each.seq > after]
        return await journal.read(self._db, thread, after=after, limit=PAGE)

    @contextmanager
    def _join(self, row: Row, *, is_wanted: bool) -> Iterator[tuple[_Feed, asyncio.Event]]:
        feed, bell = _Feed(row.seq, row.now, is_wanted, stream=self._own.get(row.thread)), asyncio.Event()
        if not is_wanted:
            yield feed, bell
            return
        if self._task is None or self._task.done():
            self._listener, self._has_stale = Listener(self._db, self._feeds, self.changed), asyncio.Event()
            self._task = asyncio.create_task(self._keep_looking(), name="phasegate followers", context=Context())
        if not ((known := self._feeds.get(row.thread)) and known.is_running and known.failure is None):
            self._feeds[row.thread] = known = feed
            self._listener.has_new_threads.set()
        known.bells.add(bell)
        self.changed(row.thread)
        try:
            yield known, bell
        finally:
            known.bells.remove(bell)
            if not known.bells and self._feeds.get(row.thread) is known:
                del self._feeds[row.thread]

    # All of them

    async def _keep_looking(self) -> None:
        listening = asyncio.create_task(self._listener.run())
        all_at = wanted_at = monotonic()
        try:
            while self._feeds or monotonic() < wanted_at + LINGER_SECONDS:
                self._has_stale.clear()
                began, polls = monotonic(), not self._listener.is_listening
                lately = {t for t, feed in self._feeds.items() if polls and began < feed.changed_at + LATELY_SECONDS}
                threads, self._stale = self._feeds.keys() if began >= all_at else self._stale | lately, set()
                await self._look(threads)
                rest = 50 * (monotonic() - began)  # so that polling takes a fiftieth of the time, however many follow
                all_at = (
                    monotonic() + max(IDLE_SECONDS if polls else BACKUP_SECONDS, min(rest, 5))
                    if began >= all_at
                    else all_at
                )
                wanted_at = began if self._feeds else wanted_at
                with suppress(TimeoutError):
                    async with asyncio.timeout(POLL_SECONDS if lately else all_at - monotonic()):
                        await self._has_stale.wait()
        finally:
            self._task = None
            listening.cancel()
            await asyncio.wait([listening])

    async def _look(self, threads: Collection[str]) -> None:
        feeds = [(thread, self._feeds[thread]) for thread in threads if thread in self._feeds]
        for start in range(0, len(feeds), PAGE):
            some = dict(feeds[start : start + PAGE])
            try:
                found = {each["thread"]: each for each in await streams.progress(self._db, [*some])}
                for thread, feed in some.items():
                    await self._update(thread, feed, found.get(thread))
            except Exception as error:
                for feed in some.values():
                    feed.failure = error
                    feed.ring()

    async def _update(self, thread: str, feed: _Feed, found: RowMapping | None) -> None:
        was = (feed.seq, feed.is_running, feed.stream)
        if found is not None and found["seq"] > feed.seq:
            feed.recent = await journal.read(self._db, thread, after=feed.seq, limit=PAGE)
        # A follower who joined since this was read may be waiting for a later turn. It is about to be read again.
        feed.is_running = thread in self._stale or (found is not None and found["status"] == Status.RUNNING)
        if found is not None:
            text, feed.seq, feed.now = unescaped(found["text"]), max(found["seq"], feed.seq), found["now"]
            if not self._publisher.is_writing(thread):  # or this process knows better than the table
                feed.stream = None if text is None else Stream(found["epoch"], found["seq"], found["step"], text)
        if (feed.seq, feed.is_running, feed.stream) != was:
            feed.ring()


def _to_show(shown: str, feed: _Feed, seq: int) -> list[Event]:
    """The events that bring a follower from the text that it has been shown to the reply so far."""
    stream = feed.stream if feed.stream and feed.stream.seq == seq else None
    text, step = (stream.text, stream.step) if stream else ("", 0)
    is_void = not text.startswith(shown)
    more = text if is_void else text[len(shown) :]
    return [Event(seq, step, feed.now, DISCARD, {})] * is_void + [
        Event(seq, step, feed.now, DELTA, {"text": more})
    ] * bool(more)
