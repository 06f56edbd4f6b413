"""The workers, and what is done to them and to their database."""

import asyncio
import os
import random
import signal
from collections import Counter
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Self

import psycopg

from benchmarks.faults.plan import CALL_SECONDS, LEASE_SECONDS, STRIKES, Strike
from benchmarks.faults.relay import Relay
from tests.support.forks import forks
from tests.support.postgres import Postgres

WORKERS = 4
AIM_SECONDS = 2

_PAYING = """
SELECT DISTINCT split_part(holder, ':', 2)::int FROM phasegate_runs JOIN phasegate_operations o USING (thread)
WHERE holder IS NOT NULL AND held_key IS NOT NULL AND o.status <> 'claimed'
"""


@dataclass
class _Post:
    """A place for one worker, with its own way to the database."""

    relay: Relay
    process: BaseProcess
    frozen: bool = False


class Storm:
    """A strike is inside a payment if it hits a worker holding a run whose operation is sent and not yet settled.

    `work` is a worker's whole life. It takes the database's URL.
    """

    def __init__(self, postgres: Postgres, folder: Path, work: Callable[[str], None], rng: random.Random):
        self.struck: Counter[str] = Counter()
        self.in_payment: Counter[str] = Counter()
        self._postgres, self._folder, self._work, self._rng = postgres, folder, work, rng
        self._posts: list[_Post] = []
        self._acks_to_lose: list[Strike] = []
        self._ambush: asyncio.Future[tuple[_Post, asyncio.Event]] | None = None
        self._tasks: list[asyncio.Task[None]] = []
        self._stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        self._loop = asyncio.get_running_loop()
        self.url = (await self._relay()).url
        for _ in range(WORKERS):
            relay = await self._relay()
            self._posts.append(_Post(relay, self._spawn(relay)))
        self._in_background(self._replace_the_dead())
        return self

    async def __aexit__(self, *_: object) -> None:
        for task in self._tasks:
            task.cancel()
        for post in self._posts:
            post.process.kill()
            post.process.join()
        await self._stack.aclose()

    async def ready(self) -> None:
        await until(lambda: len(self._working()) == WORKERS)

    async def rage(self, strikes: list[Strike], ended: Callable[[], int]) -> None:
        """Deal each strike in its turn, and return once every frozen worker has woken."""
        for strike in strikes:
            await until(lambda: ended() >= strike.after and len(self._working()) > 1)  # noqa: B023
            await asyncio.sleep(self._rng.uniform(0, 0.4))
            if strike.kind == "lost commit ack":
                self._acks_to_lose.append(strike)
                continue
            post, struck = await self._target(strike)
            try:
                await self._deal(strike.kind, post)
            finally:
                struck.set()
        await until(lambda: not any(post.frozen for post in self._posts))

    async def _deal(self, kind: str, post: _Post) -> None:
        pid = post.process.pid
        paying = await asyncio.to_thread(self._paying)
        match kind:
            case "kill -9":
                post.process.kill()
            case "SIGSTOP":
                os.kill(pid, signal.SIGSTOP)
                post.frozen = True
                self._in_background(self._thaw(post))
            case "cut connections":
                if not post.relay.cut():
                    return
            case "Postgres restart":
                await asyncio.to_thread(self._postgres.restart, crash=True)
        self._count(kind, bool(paying) if kind == "Postgres restart" else pid in paying)

    async def _thaw(self, post: _Post) -> None:
        await asyncio.sleep(LEASE_SECONDS + self._rng.uniform(0.5, CALL_SECONDS - 1))
        os.kill(post.process.pid, signal.SIGCONT)
        post.frozen = False

    async def _target(self, strike: Strike) -> tuple[_Post, asyncio.Event]:
        """A worker, and for an aimed strike the event that lets the provider answer it."""
        if strike.aimed:
            self._ambush = asyncio.get_running_loop().create_future()
            await asyncio.wait([self._ambush], timeout=AIM_SECONDS)
            ambush, self._ambush = self._ambush, None
            if ambush.done():
                return ambush.result()
        await until(self._working)
        return self._rng.choice(self._working()), asyncio.Event()

    async def offer(self, pid: int) -> None:
        """For the provider to call: it keeps the answer to this process back while an aimed strike lands."""
        if self._ambush is None or self._ambush.done():
            return
        if post := next((post for post in self._working() if post.process.pid == pid), None):
            self._ambush.set_result((post, struck := asyncio.Event()))
            await struck.wait()

    def offer_from_a_thread(self, pid: int) -> None:
        if self._ambush is not None:
            with suppress(TimeoutError):
                asyncio.run_coroutine_threadsafe(self.offer(pid), self._loop).result(CALL_SECONDS)

    def tally(self) -> dict[str, dict[str, int]]:
        return {kind: {"struck": self.struck[kind], "in a payment": self.in_payment[kind]} for kind in STRIKES}

    def _loses(self, in_payment: bool) -> bool:
        strike = next((strike for strike in self._acks_to_lose if in_payment or not strike.aimed), None)
        if strike is not None:
            self._acks_to_lose.remove(strike)
            self._count(strike.kind, in_payment)
        return strike is not None

    def _count(self, kind: str, in_payment: bool) -> None:
        self.struck[kind] += 1
        self.in_payment[kind] += in_payment

    def _paying(self) -> set[int]:
        with psycopg.connect(self._postgres.url()) as connection:
            return {pid for (pid,) in connection.execute(_PAYING)}

    def _working(self) -> list[_Post]:
        awake = (post for post in self._posts if not post.frozen and post.process.is_alive())
        return [post for post in awake if (self._folder / f"ready-{post.process.pid}").exists()]

    async def _replace_the_dead(self) -> None:
        while True:
            await asyncio.sleep(0.1)
            for post in self._posts:
                if not post.frozen and not post.process.is_alive():
                    post.process = self._spawn(post.relay)

    def _spawn(self, relay: Relay) -> BaseProcess:
        process = forks.Process(target=self._work, args=(relay.url,))
        process.start()
        return process

    async def _relay(self) -> Relay:
        return await self._stack.enter_async_context(Relay(self._postgres.port, self._loses))

    def _in_background(self, work: Coroutine[None, None, None]) -> None:
        self._tasks.append(asyncio.create_task(work))


async def until(condition: Callable[[], object]) -> None:
    while not condition():  # noqa: ASYNC110 (files and other processes set no events)
        await asyncio.sleep(0.05)
