"""Running blocking functions on threads that never keep the process from exiting.

The pools of asyncio and anyio are joined at exit, so one function that hangs there would hang the whole process.
"""

import asyncio
import contextvars
import os
import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

IDLE_SECONDS = 10

_Job = Callable[[], Callable[[], object]]
_idle: list[queue.SimpleQueue[_Job]] = []

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)  # threads do not survive a fork


async def in_thread(function: Callable[[], Any]) -> Any:
    """Call the function on a thread of its own. If the caller is cancelled, the thread is abandoned."""
    loop, context = asyncio.get_running_loop(), contextvars.copy_context()
    finished: asyncio.Future[tuple[Any, BaseException | None]] = loop.create_future()

    def job() -> Callable[[], object]:
        try:
            outcome: tuple[Any, BaseException | None] = (context.run(function), None)
        except BaseException as error:
            outcome = (None, error)
        return lambda: loop.call_soon_threadsafe(finish, outcome)

    def finish(outcome: tuple[Any, BaseException | None]) -> None:
        if not finished.done():
            finished.set_result(outcome)

    try:
        inbox = _idle.pop()
    except IndexError:
        inbox = queue.SimpleQueue()
        threading.Thread(target=_serve, args=[inbox], name="phasegate call", daemon=True).start()
    inbox.put(job)
    result, error = await finished
    if error is not None:
        raise error
    return result


def _serve(inbox: queue.SimpleQueue[_Job]) -> None:
    while True:
        try:
            report = inbox.get(timeout=IDLE_SECONDS)()
        except queue.Empty:
            try:
                _idle.remove(inbox)
                return
            except ValueError:  # a caller has just taken this thread, and its job is on the way
                continue
        _idle.append(inbox)  # before reporting, so that the caller's next call finds this thread free
        with suppress(RuntimeError):  # the event loop has closed
            report()
        del report
