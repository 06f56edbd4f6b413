"""What a phase is given when it runs, and how it calls the workflow's own functions."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from pydantic import BaseModel

from phasegate.checkpoints import runs
from phasegate.checkpoints.work.guards import Guards
from phasegate.checkpoints.work.operations import Operations
from phasegate.checkpoints.work.unit import UnitOfWork
from phasegate.core import events
from phasegate.core.caller import Caller
from phasegate.core.context import MAX_OTHER_RUNS, Context
from phasegate.core.errors import Incompatible, WorkflowError
from phasegate.core.files import File
from phasegate.core.limits import Limits
from phasegate.core.run import Approval, Message, Operation, OtherRun
from phasegate.nodes.calling import Function, Words, is_async, require_ran, require_text, with_deps
from phasegate.nodes.chat.ask import ask
from phasegate.nodes.chat.meter import Meter
from phasegate.nodes.chat.models import Models
from phasegate.nodes.deltas import Deltas
from phasegate.nodes.provider import Provider

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

A = TypeVar("A", bound=BaseModel)


class StepContext:
    """A phase changes the run through `work`, `guards` and `operations`, and says what comes next with its outcome."""

    def __init__(
        self,
        work: UnitOfWork,
        limits: Limits,
        version: int,
        deps: object,
        models: Models,
        providers: Mapping[str, Provider],
    ) -> None:
        self.work, self.guards, self.operations = work, Guards(work), Operations(work)
        self.limits, self.meter = limits, Meter(work, limits, version)
        self.caller = Caller(work.row.caller_id, work.snapshot.roles, work.row.tenant)
        self.models = models.for_caller(self.caller)
        self.deltas: Deltas | None = None
        """Where a reply is streamed, if the Engine streams."""
        self.unattended = False
        """Whether no caller is waiting for the turn's result."""
        self.holds_a_slot = False
        """Whether the turn takes up one of a worker's places, which other runs may be waiting for."""
        self.providers, self._deps = providers, deps
        self.may_send = True
        """False in a turn that reconciling opened."""
        self._shares = False
        self._shared_copy: tuple[object, BaseModel] | None = None

    @property
    def now(self) -> datetime:
        """The time on the database's clock."""
        return self.work.lease.now

    @property
    def seconds_left(self) -> float:
        return self.limits.seconds - self.work.seconds_spent

    async def call(
        self,
        function: Function,
        *arguments: object,
        copy: bool = False,
        just_before: Callable[[], None] = lambda: None,
        may_yield: bool = False,
    ) -> Any:
        """Run `function(ctx, *arguments)`. With `copy`, what it does to the state is lost."""
        view = _CallView(self, self._state(copy), is_copy=copy)

        def enter(deps: object) -> Any:
            just_before()
            return function(Context(deps, view), *arguments)

        try:
            result = await with_deps(self._deps, self.caller, enter, blocking=not is_async(function))
        finally:
            view.is_over = True
        if not may_yield:
            require_ran(function, result)
        return result

    async def words(self, source: Words) -> str:
        """Text that a declaration gives either outright or as a function of the context."""
        return source if isinstance(source, str) else require_text(source, await self.call(source))

    async def needs(self, needed: Function | None) -> bool:
        """Only False skips a guard, so that a function which forgets to return cannot."""
        return needed is None or await self.call(needed) is not False

    @contextmanager
    def sharing_a_copy(self) -> Iterator[None]:
        """Give all calls the same copy of the state. A copy for each item of a batch would take quadratic time."""
        self._shares = True
        try:
            yield
        finally:
            self._shares, self._shared_copy = False, None

    def _state(self, copy: bool) -> Any:
        if self.work.misfit is not None:
            return _UnreadableState(self.work.misfit)
        value, stored = self.work.state.value, self.work.snapshot.state
        if not copy or not self._shares:
            return value.model_copy(deep=True) if copy else value
        if self._shared_copy is None or self._shared_copy[0] is not stored:  # a `record` may have changed the state
            self._shared_copy = (stored, value.model_copy(deep=True))
        return self._shared_copy[1]


class _UnreadableState:
    """Stands in for a state that no longer fits, so that a `lookup` or `record` which does not read it still works."""

    def __init__(self, misfit: str) -> None:
        self._misfit = misfit

    def __getattr__(self, name: str) -> NoReturn:
        raise Incompatible(self._misfit)


class _CallView:
    """What one call's `ctx` reads and writes. A thread that outlives its call can no longer add to the run."""

    def __init__(self, step: StepContext, state: Any, *, is_copy: bool) -> None:
        self._step, self._work, self._state, self._is_copy = step, step.work, state, is_copy
        self.run_id, self.caller, self.is_over = step.work.row.id, step.caller, False

    @property
    def state(self) -> Any:
        self._work.state.is_exposed |= not self._is_copy
        return self._state

    @property
    def now(self) -> datetime:
        return self._step.now

    @property
    def conversation(self) -> Sequence[Message]:
        entries = map(events.typed, self._work.transcript)
        spoken = (each for each in entries if isinstance(each, events.Message | events.Reply))
        return [Message("user" if isinstance(each, events.Message) else "assistant", each.text) for each in spoken]

    @property
    def operations(self) -> Sequence[Operation]:
        return [operation.model_copy(deep=True) for operation in self._work.snapshot.operations]

    @property
    def approvals(self) -> Sequence[Approval]:
        return [request.approval.model_copy(deep=True) for request in self._work.snapshot.requests]

    @property
    def model(self) -> "BaseChatModel":
        if (client := self._step.models.client()) is None:
            raise WorkflowError("`ctx.model` needs a model. Pass model= to the Engine, or set PHASEGATE_MODEL.")
        return client.metered(self._step.meter, lambda: self.is_over)

    async def files(self, latest: bool) -> list[File]:
        messages = [each for each in map(events.typed, self._work.transcript) if isinstance(each, events.Message)]
        ids = [file["id"] for message in (messages[-1:] if latest else messages) for file in message.files or ()]
        return await self._work.read_files([*dict.fromkeys(ids)])

    async def other_runs(self) -> list[OtherRun]:
        own, caller = self._work.row, Caller(self.caller.id, tenant=self.caller.tenant)  # an operator would see all
        found = []
        for row in await runs.search(self._work.lease.db, caller, workflow=own.workflow, limit=MAX_OTHER_RUNS + 1):
            if row.thread != own.thread:
                with suppress(Incompatible):
                    found.append(_as_other_run(row))
        return found[:MAX_OTHER_RUNS]

    def say(self, text: str, choices: list[str] | None) -> None:
        if not self.is_over:
            self._work.say(text, choices=choices)

    def note(self, text: str, internal: bool) -> None:
        if not self.is_over:
            self._work.note(text, internal=internal)

    async def ask(self, schema: type[A], prompt: str, label: str | None, timeout: float | None) -> A | None:
        client = None if self.is_over else self._step.models.client()
        return None if client is None else await ask(client, self._step.meter, schema, prompt, label, timeout)


def _as_other_run(row: runs.Row) -> OtherRun:
    state, operations = row.snapshot.state, row.snapshot.operations
    asked = [request.approval for request in row.snapshot.requests]
    return OtherRun(id=row.id, status=row.status, phase=row.phase, state=state, approvals=asked, operations=operations)
