"""The Engine, for code that is not async."""

import atexit
import builtins
import copy
import os
import threading
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Iterator, Mapping
from contextlib import AbstractContextManager
from functools import partial
from typing import TYPE_CHECKING, Any, Concatenate, Literal, ParamSpec, Self, TypeVar, cast, overload

from phasegate.checkpoints.borrowed import Borrowed, require_transaction
from phasegate.core.caller import Caller
from phasegate.core.run import Event, Run
from phasegate.engine.engine import Engine, runtime_of
from phasegate.engine.loop_thread import LoopThread, in_calling_thread
from phasegate.engine.watching import Watcher
from phasegate.engine.workflow import Workflow

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig

    from phasegate.engine.graph import Graph

P = ParamSpec("P")
R = TypeVar("R")


def _blocking(
    method: Callable[Concatenate[Engine, P], Coroutine[Any, Any, R]],
) -> Callable[Concatenate["BlockingEngine", P], R]:
    def wait(self: "BlockingEngine", /, *args: P.args, **kwargs: P.kwargs) -> R:
        loop = self._loop()
        if self._transaction is None:
            return loop.wait(method(loop.engine, *args, **kwargs))
        with Borrowed(self._transaction, runtime_of(loop.engine).db, in_calling_thread) as borrowed:
            return loop.wait(method(loop.engine.within(cast(Any, borrowed)), *args, **kwargs))

    wait.__name__, wait.__doc__, wait.__wrapped__ = method.__name__, method.__doc__, method  # type: ignore[attr-defined]
    return wait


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
        self._loops: dict[int, LoopThread] = {}  # a parent's entry is kept, since collecting it would close its sockets
        self._locks: dict[int, threading.Lock] = {}
        self._transaction: object = None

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

    @property
    def workflows(self) -> Mapping[str, Workflow[Any, Any]]:
        """The Engine's workflows, by name."""
        return self._loop().engine.workflows

    def within(self, transaction: object) -> Self:
        """Return a view of this BlockingEngine whose inputs commit or roll back with your own transaction.

        The runs are then left to a worker, `tick` or `resume`.

        Args:
            transaction: Django's `connection`, or a SQLAlchemy Connection or Session, on the Engine's database.

        Raises:
            InvalidInput: If it is none of those.
        """
        require_transaction(transaction)
        joined = copy.copy(self)
        joined._transaction = transaction  # noqa: SLF001 - it is a copy of self
        return joined

    @staticmethod
    def watch(callback: Watcher, *, deltas: bool = False) -> AbstractContextManager[None]:
        """Be told of each event as it is committed, for the runs that calls in this `with` block advance.

        Args:
            callback: Takes an Event. It runs in your own thread, so it may use Django's ORM. If it fails, that is
                logged and the run goes on.
            deltas: Also be told of the `delta` and `discard` events of a reply that is being streamed.
        """
        return Engine.watch(lambda event: in_calling_thread(partial(callback, event)), deltas=deltas)

    @overload
    def events(
        self, run_id: str, *, caller: Caller, after: int = 0, follow: Literal[False] = False, deltas: bool = False
    ) -> builtins.list[Event]: ...
    @overload
    def events(
        self, run_id: str, *, caller: Caller, after: int = 0, follow: Literal[True], deltas: bool = False
    ) -> Iterator[Event]: ...
    def events(
        self, run_id: str, *, caller: Caller, after: int = 0, follow: bool = False, deltas: bool = False
    ) -> builtins.list[Event] | Iterator[Event]:
        """Read a run's journal, as a list.

        Args:
            run_id: The run's id.
            caller: Someone who may `get` the run.
            after: Begin after the event with this `seq`.
            follow: Return an iterator, which goes on until the run stops, whichever process is advancing it.
            deltas: While following, also give the `delta` and `discard` events of a reply, if the Engine that
                advances the run has `stream=True`.

        Raises:
            NotFound: If there is no such run, as far as this caller may know.
        """
        loop = self._loop()
        journal = loop.engine.events(run_id, caller=caller, after=after, follow=follow, deltas=deltas)
        return loop.iterate(cast(AsyncGenerator[Event, None], journal)) if follow else loop.collect(journal)

    def graph(self, workflow: Workflow[Any, Any] | str) -> "Graph":
        """Return the compiled LangGraph graph, for reading with `get_state` and `get_state_history`.

        Args:
            workflow: The workflow, or its name.

        Raises:
            InvalidInput: If the workflow is unknown.
        """
        from phasegate.checkpoints.saver import BlockingReader

        loop = self._loop()
        reader = BlockingReader(runtime_of(loop.engine).db, loop.collect)
        return loop.engine.graph(workflow).copy({"checkpointer": reader})

    def node(
        self,
        workflow: Workflow[Any, Any] | str,
        *,
        caller: "Caller | Callable[[RunnableConfig], Caller | Awaitable[Caller]]",
        input: Callable[[Any], object] | None = None,
        output: Callable[[Run], object] | None = None,
    ) -> Callable[..., Any]:
        """Return a node for your own LangGraph graph, as `Engine.node` does, for a graph that you call with `invoke`.

        Args:
            workflow: The workflow, or its name.
            caller: Who the run belongs to, or a function that finds them in the graph's config.
            input: Reads the graph's state in place of `messages`. It returns a message, or a state to start from.
            output: Turns the Run into the node's update, in place of the reply.

        Raises:
            InvalidInput: If the workflow is unknown.
        """

        def made() -> Callable[..., Any]:  # It is made for each call, since a fork gets an Engine of its own.
            return self._loop().engine.node(workflow, caller=caller, input=input, output=output)

        def node(state: Any, config: "RunnableConfig") -> Any:
            return self._loop().wait(made()(state, config))

        node.__name__ = made().__name__
        return node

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

    def _loop(self) -> LoopThread:
        pid = os.getpid()
        with self._locks.setdefault(pid, threading.Lock()):
            if pid not in self._loops:
                self._loops[pid] = LoopThread(self._make())
                atexit.register(self.close)
            return self._loops[pid]
