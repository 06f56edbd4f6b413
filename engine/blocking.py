"""The Engine, for code that is not async."""

import asyncio
import atexit
import inspect
import os
import sys
import threading
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from phasegate.core.caller import Caller
from phasegate.core.errors import InvalidInput
from phasegate.core.run import Event
from phasegate.engine.engine import Engine

P = ParamSpec("P")
R = TypeVar("R")


def _blocking(
    method: Callable[Concatenate[Engine, P], Coroutine[Any, Any, R]],
) -> Callable[Concatenate["BlockingEngine", P], R]:
    def wait(self: "BlockingEngine", /, *args: P.args, **kwargs: P.kwargs) -> R:
        loop = self._loop()
        return loop.wait(method(loop.engine, *args, **kwargs))

    wait.__name__, wait.__doc__, wait.__wrapped__ = method.__name__, method.__doc__, method  # type: ignore[attr-defined]
    return wait


async def _opened(made: Engine | Awaitable[Engine]) -> Engine:
    engine = await made if inspect.isawaitable(made) else made
    if not isinstance(engine, Engine):
        raise InvalidInput(f"BlockingEngine's function gave {type(engine).__name__}. It must return an Engine.")
    return await engine.__aenter__()


class _Loop:
    """An open Engine on an event loop in a thread of its own.

    anyio's blocking portal does the same, but a forked child hangs when it lets go of its parent's portal.
    """

    def __init__(self, made: Engine | Awaitable[Engine]) -> None:
        # The Postgres driver cannot use Windows' default loop.
        self._loop = asyncio.SelectorEventLoop() if sys.platform == "win32" else asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="phasegate", daemon=True)
        self._thread.start()
        try:
            self.engine = self.wait(_opened(made))
        except BaseException:
            self._stop()
            raise

    def wait(self, work: Coroutine[Any, Any, R]) -> R:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    def close(self, error: type[BaseException] | None) -> None:
        try:
            self.wait(self.engine.__aexit__(error))
        finally:
            self._stop()

    def _stop(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


class BlockingEngine:
    """Engine's methods, for code that is not async. It is safe to share between threads, and to make before a fork.

    Args:
        make: Returns the Engine. It is called once in each process, on first use. Build the model inside it, because
            connections do not survive a fork.

    Raises:
        InvalidInput: On first use, if `make` returns something else.
    """

    def __init__(self, make: Callable[[], Engine | Awaitable[Engine]]) -> None:
        self._make = make
        self._loops: dict[int, _Loop] = {}  # a parent's entry is kept, since collecting it would close its sockets
        self._locks: dict[int, threading.Lock] = {}

    start = _blocking(Engine.start)
    send = _blocking(Engine.send)
    signal = _blocking(Engine.signal)
    decide = _blocking(Engine.decide)
    resolve = _blocking(Engine.resolve)
    answer = _blocking(Engine.answer)
    cancel = _blocking(Engine.cancel)
    back = _blocking(Engine.back)
    resume = _blocking(Engine.resume)
    tick = _blocking(Engine.tick)
    pause = _blocking(Engine.pause)
    unpause = _blocking(Engine.unpause)
    pauses = _blocking(Engine.pauses)
    caps = _blocking(Engine.caps)
    reconcile = _blocking(Engine.reconcile)
    prune = _blocking(Engine.prune)
    erase = _blocking(Engine.erase)
    stranded = _blocking(Engine.stranded)
    get = _blocking(Engine.get)
    file = _blocking(Engine.file)
    approvals = _blocking(Engine.approvals)

    def events(self, run_id: str, *, caller: Caller, after: int = 0) -> list[Event]:
        """Read a run's journal.

        Args:
            run_id: The run's id.
            caller: Someone who may `get` the run.
            after: Begin after the event with this `seq`.

        Raises:
            NotFound: If there is no such run, as far as this caller may know.
        """
        loop = self._loop()

        async def collect() -> list[Event]:
            return [event async for event in loop.engine.events(run_id, caller=caller, after=after)]

        return loop.wait(collect())

    list = _blocking(Engine.list)

    def close(self) -> None:
        """Let the runs in progress finish their step, and close the Engine of this process."""
        self.__exit__(None)

    def __enter__(self) -> Self:
        self._loop()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if loop := self._loops.pop(os.getpid(), None):
            atexit.unregister(self.close)
            loop.close(kind)

    def _loop(self) -> _Loop:
        pid = os.getpid()
        with self._locks.setdefault(pid, threading.Lock()):
            if pid not in self._loops:
                self._loops[pid] = _Loop(self._make())
                atexit.register(self.close)
            return self._loops[pid]
