"""Calling a workflow's own functions: sync or async, each with its deps and its context."""

import asyncio
import inspect
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager, ExitStack, nullcontext
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from pydantic import BaseModel

from phasegate.checkpoints.database import Disconnected
from phasegate.core.caller import Caller
from phasegate.core.context import Context
from phasegate.core.errors import DatabaseError, Halt, Incompatible, WorkflowError
from phasegate.core.run import Approval, Message, Operation
from phasegate.core.text import explain
from phasegate.core.threads import in_thread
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
    may_yield: bool = False,
) -> Any:
    """Run `function(ctx, *arguments)`. With `copy`, what it does to the state is lost."""
    scene, state = _Scene(turn), _state_for(turn, copy)

    def enter(deps: object) -> Any:
        just_before()
        return function(Context(state, deps, scene), *arguments)

    async def with_deps() -> Any:
        opened = await _open(turn.services.deps, turn.caller)
        if isinstance(opened, AbstractAsyncContextManager):
            async with opened as deps:
                return await run(partial(enter, deps), blocking=not is_async(function))
        if is_async(function):
            with opened as deps:
                return await run(partial(enter, deps), blocking=False)
        with ExitStack() as stack:
            return await run(partial(_within, opened, enter, stack), blocking=True)

    try:
        result = await run(with_deps, blocking=False)
    finally:
        scene.over = True
    if not may_yield and (inspect.isgenerator(result) or inspect.isasyncgen(result)):
        raise WorkflowError(f"`{name_of(function)}` is a generator, so its body never ran. Return instead of yielding.")
    return result


async def invoke(function: Function, *arguments: object) -> Any:
    """Run a function that takes no context."""
    return await run(partial(function, *arguments), blocking=not is_async(function))


async def words(turn: "Turn", source: Words) -> str:
    """Text that a declaration gives either outright or as a function of the context."""
    return source if isinstance(source, str) else require_text(source, await call(turn, source))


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
        return result
    except Disconnected as error:  # from an Engine that the code itself called; this run's database may be fine
        raise DatabaseError(str(error)) from None
    except (Exception, Halt, KeyboardInterrupt, GeneratorExit):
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


def _state_for(turn: "Turn", copy: bool) -> Any:
    if turn.misfit is not None:
        return _UnreadableState(turn.misfit)
    return turn.state.value.model_copy(deep=True) if copy else turn.state.value


class _UnreadableState:
    """Stands in for a state that no longer fits, so that a `lookup` or `record` which does not read it still works."""

    def __init__(self, misfit: str) -> None:
        self._misfit = misfit

    def __getattr__(self, name: str) -> NoReturn:
        raise Incompatible(self._misfit)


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
