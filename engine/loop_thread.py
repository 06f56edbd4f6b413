"""An open Engine on an event loop in a thread of its own, for BlockingEngine."""

import asyncio
import inspect
import queue
import sys
import threading
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Callable, Coroutine, Iterator
from concurrent.futures import Future
from contextvars import ContextVar
from typing import Any, TypeVar

from phasegate.core.errors import InvalidInput
from phasegate.engine.engine import Engine

R = TypeVar("R")
_Errand = tuple[Callable[[], Any], Future[Any]]

_errands: ContextVar[queue.SimpleQueue[_Errand | None]] = ContextVar("errands")


async def in_calling_thread(function: Callable[[], R]) -> R:
    """Run a function in the thread that is waiting for this work, where that thread's own connections can be used."""
    result: Future[R] = Future()
    _errands.get().put((function, result))
    return await asyncio.wrap_future(result)


class LoopThread:
    """anyio's blocking portal does much the same, but a forked child hangs when it lets go of its parent's portal."""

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
        """Block until the work is done, and meanwhile run whatever it gives to `in_calling_thread`."""
        if threading.current_thread() is self._thread:
            work.close()
            raise InvalidInput("An async function of a workflow called its own BlockingEngine. Make it a plain one.")
        token = _errands.set(errands := queue.SimpleQueue[_Errand | None]())
        try:
            done = asyncio.run_coroutine_threadsafe(work, self._loop)
        finally:
            _errands.reset(token)
        done.add_done_callback(lambda _: errands.put(None))
        while errand := errands.get():
            function, result = errand
            if result.set_running_or_notify_cancel():
                try:
                    result.set_result(function())
                except Exception as error:
                    result.set_exception(error)
        return done.result()

    def collect(self, items: AsyncIterable[R]) -> list[R]:
        async def collected() -> list[R]:
            return [item async for item in items]

        return self.wait(collected())

    def iterate(self, items: AsyncGenerator[R, None]) -> Iterator[R]:
        async def take() -> list[R]:
            async for item in items:
                return [item]
            return []

        try:
            while taken := self.wait(take()):
                yield from taken
        finally:
            if not self._loop.is_closed():  # The garbage collector may call this from any thread, so it cannot wait.
                asyncio.run_coroutine_threadsafe(items.aclose(), self._loop)

    def close(self, error: type[BaseException] | None) -> None:
        try:
            self.wait(self.engine.__aexit__(error))
        finally:
            self._stop()

    def _stop(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


async def _opened(made: Engine | Awaitable[Engine]) -> Engine:
    engine = await made if inspect.isawaitable(made) else made
    if not isinstance(engine, Engine):
        raise InvalidInput(f"BlockingEngine's function gave {type(engine).__name__}. It must return an Engine.")
    return await engine.__aenter__()
