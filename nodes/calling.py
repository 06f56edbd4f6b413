"""Calling a workflow's own functions, whether they are sync or async."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AbstractContextManager, ExitStack, nullcontext
from functools import partial
from typing import Any

from phasegate.checkpoints.database import Disconnected
from phasegate.core.caller import Caller
from phasegate.core.errors import DatabaseError, Halt, WorkflowError
from phasegate.core.text import explain
from phasegate.core.threads import in_thread
from phasegate.nodes import interrupts

Function = Callable[..., Any]
Words = str | Callable[[Any], str | Awaitable[str]]


async def with_deps(deps: object, caller: Caller, function: Function, *, blocking: bool) -> Any:
    """Run `function(deps)`. If `deps` is a factory, they are opened for this caller, and closed afterwards."""

    async def inside() -> Any:
        opened = await _open(deps, caller)
        if isinstance(opened, AbstractAsyncContextManager):
            async with opened as value:
                return await run(partial(function, value), blocking=blocking)
        if not blocking:
            with opened as value:
                return await run(partial(function, value), blocking=False)
        with ExitStack() as stack:
            return await run(partial(_within, opened, function, stack), blocking=True)

    return await run(inside, blocking=False)


async def invoke(function: Function, *arguments: object) -> Any:
    """Run a function that takes no context."""
    return await run(partial(function, *arguments), blocking=not is_async(function))


def require_ran(function: Function, result: object) -> None:
    if inspect.isgenerator(result) or inspect.isasyncgen(result):
        raise WorkflowError(f"`{name_of(function)}` is a generator, so its body never ran. Return instead of yielding.")


def require_text(function: Function, result: object) -> str:
    if not isinstance(result, str):
        given = type(result).__name__
        raise WorkflowError(f"`{name_of(function)}` returned {given} where text was needed. Return a str.")
    return result


async def run(function: Callable[[], Any], *, blocking: bool) -> Any:
    """Call a function and await its result. A blocking one gets a thread, which is abandoned if its time runs out.

    Whatever it raises comes out as an ordinary exception, so that it stops its own run and nothing else.
    """
    try:
        result = await in_thread(function) if blocking else function()
        while inspect.isawaitable(result):
            result = await result
        interrupts.require_none()
        return result
    except Disconnected as error:  # from an Engine that the code itself called; this run's database may be fine
        raise DatabaseError(str(error)) from None
    except Exception as error:
        interrupts.notice_in(error)
        interrupts.require_none()
        raise
    except (Halt, KeyboardInterrupt, GeneratorExit):
        raise
    except SystemExit:
        raise WorkflowError("Workflow code called sys.exit(). Raise an exception instead.") from None
    except asyncio.CancelledError:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        raise WorkflowError("Workflow code awaited a task that had been cancelled.") from None
    except BaseException as error:
        raise WorkflowError(f"Workflow code raised {explain(error)}") from None


def is_async(function: Function) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)


def name_of(function: Function) -> str:
    return getattr(function, "__name__", type(function).__name__)


def _within(opened: AbstractContextManager[Any], enter: Function, later: ExitStack) -> Any:
    """Open the deps in the function's own thread, where a blocking session belongs."""
    with ExitStack() as stack:
        result = enter(stack.enter_context(opened))
        if inspect.isawaitable(result):  # as from a lambda: its work is still to come, and needs the deps open
            later.push(stack.pop_all())
        return result
    return None


async def _open(deps: object, caller: Caller) -> AbstractContextManager[Any] | AbstractAsyncContextManager[Any]:
    if not (inspect.isroutine(deps) or isinstance(deps, partial)):
        return nullcontext(deps)
    opened = deps(caller)
    if inspect.iscoroutine(opened):
        opened = await opened
    if not isinstance(opened, AbstractContextManager | AbstractAsyncContextManager):
        raise WorkflowError(
            f"`deps` returned {type(opened).__name__}. Pass the value itself, or a function of the caller "
            "that is decorated with @contextmanager or @asynccontextmanager."
        )
    return opened
