"""Calling a workflow's own functions: sync or async, each with its deps and its context."""

import asyncio
import inspect
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager, nullcontext
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import anyio
from pydantic import BaseModel

from phasegate.core.caller import Caller
from phasegate.core.context import Context
from phasegate.core.errors import WorkflowError
from phasegate.core.run import Approval, Message, Operation
from phasegate.nodes.phase import Function, Words

if TYPE_CHECKING:
    from phasegate.nodes.turn import Turn

A = TypeVar("A", bound=BaseModel)


async def call(
    turn: "Turn",
    function: Function,
    *arguments: object,
    copy: bool = False,
    just_before: Callable[[], None] = lambda: None,
) -> Any:
    """Run `function(ctx, *arguments)`. With `copy`, what it does to the state is lost."""
    scene = _Scene(turn)
    state = turn.state.model_copy(deep=True) if copy else turn.state

    def enter(deps: object) -> Any:
        just_before()
        return function(Context(state, deps, scene), *arguments)

    def within(opened: AbstractContextManager[Any]) -> Any:
        with opened as deps:  # in the function's own thread, where a blocking session belongs
            return enter(deps)

    try:
        opened = _open(turn.services.deps, turn.caller)
        if isinstance(opened, AbstractAsyncContextManager):
            async with opened as deps:
                return await run(partial(enter, deps), blocking=not is_async(function))
        if not is_async(function):
            return await run(partial(within, opened), blocking=True)
        with opened as deps:
            return await run(partial(enter, deps), blocking=False)
    finally:
        scene.over = True


async def words(turn: "Turn", source: Words) -> str:
    """Text that a declaration gives either outright or as a function of the context."""
    text = source if isinstance(source, str) else await call(turn, source)
    if not isinstance(text, str):
        name = getattr(source, "__name__", "A function")
        raise WorkflowError(f"`{name}` returned {type(text).__name__} where text was needed. Return a str.")
    return text


async def run(function: Callable[[], Any], *, blocking: bool) -> Any:
    """A blocking function gets a thread, which is abandoned if its time runs out."""
    try:
        result = await _in_thread(function) if blocking else function()
        return await result if inspect.isawaitable(result) else result
    except SystemExit:
        raise WorkflowError("Workflow code called sys.exit(). Raise an exception instead.") from None
    except asyncio.CancelledError:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        raise WorkflowError("Workflow code awaited a task that had been cancelled.") from None


def is_async(function: Function) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)


async def _in_thread(function: Callable[[], Any]) -> Any:
    # A limiter of its own: the shared one would queue this call behind the host's slow requests.
    return await anyio.to_thread.run_sync(function, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1))


def _open(deps: object, caller: Caller) -> AbstractContextManager[Any] | AbstractAsyncContextManager[Any]:
    if not (inspect.isroutine(deps) or isinstance(deps, partial)):
        return nullcontext(deps)
    opened = deps(caller)
    if not isinstance(opened, AbstractContextManager | AbstractAsyncContextManager):
        raise WorkflowError(
            f"`deps` returned {type(opened).__name__}. Pass the value itself, or a function of the caller "
            "that is decorated with @contextmanager or @asynccontextmanager."
        )
    return opened


class _Scene:
    """One call's view of the turn. A thread that outlives its call can no longer add to the run."""

    def __init__(self, turn: "Turn") -> None:
        self._turn = turn
        self.run_id = turn.lease.row.id
        self.caller = turn.caller
        self.over = False

    @property
    def now(self) -> datetime:
        return self._turn.lease.now

    @property
    def conversation(self) -> Sequence[Message]:
        spoken = (event for event in self._turn.transcript if event.kind in ("message", "reply"))
        return [Message("user" if event.kind == "message" else "assistant", event.data["text"]) for event in spoken]

    @property
    def operations(self) -> Sequence[Operation]:
        return [operation.model_copy(deep=True) for operation in self._turn.snapshot.operations]

    @property
    def approvals(self) -> Sequence[Approval]:
        return [request.approval.model_copy(deep=True) for request in self._turn.snapshot.requests]

    def say(self, text: str) -> None:
        if not self.over:
            self._turn.say(text)

    def note(self, text: str) -> None:
        if not self.over:
            self._turn.note(text)

    async def ask(self, schema: type[A], prompt: str, label: str | None, timeout: float | None) -> A | None:
        from phasegate.nodes.model.ask import ask  # which imports the turn

        return None if self.over else await ask(self._turn, schema, prompt, label, timeout)
