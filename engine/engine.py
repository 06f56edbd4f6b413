"""Starting, moving and reading runs."""

import asyncio
import builtins
import copy
import secrets
from collections.abc import AsyncIterator, Callable, Collection, Coroutine, Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Self, TypeVar

from pydantic import BaseModel
from sqlalchemy.ext.asyncio import AsyncConnection

from phasegate.checkpoints import approvals, journal, retention, runs
from phasegate.checkpoints import schema as tables
from phasegate.checkpoints.database import Database
from phasegate.checkpoints.lease import Leases
from phasegate.checkpoints.retention import Erased, Pruned
from phasegate.checkpoints.runs import Row
from phasegate.checkpoints.tables import thread_of
from phasegate.core.caller import Caller
from phasegate.core.errors import InvalidInput
from phasegate.core.limits import Price
from phasegate.core.run import Approval, Event, Run, Status
from phasegate.core.text import is_name, require_message, require_name, require_reason
from phasegate.engine import access, admission, setup
from phasegate.engine.driver import Driver, Notify, Watcher, watcher
from phasegate.engine.hooks import Hooks
from phasegate.engine.intake import Intake
from phasegate.engine.queue import Queue
from phasegate.engine.sweep import Stranded, Sweep
from phasegate.engine.workflow import Workflow, blueprint_of
from phasegate.nodes.chat.client import Mode, Models

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel
    from sqlalchemy.ext.asyncio import AsyncSession

    from phasegate.engine.graph import Graph

S = TypeVar("S", bound=BaseModel)
D = TypeVar("D")
Opens = Callable[[Caller], AbstractAsyncContextManager[D] | AbstractContextManager[D]]

MAX_PAGE = 1_000
_FOLLOW_SECONDS = 0.1


@dataclass
class Runtime:
    """The working parts of an Engine that phasegate's own worker and commands use. Users never do."""

    db: Database
    driver: Driver
    queue: Queue
    sweep: Sweep
    migrates: bool


class Engine:
    """Runs workflows on one database. Open it with `async with`; it is safe to share between tasks.

    Each input is committed, and the run is then advanced until it stops, unless another process holds it or
    `background` leaves it to a worker. Cancelling the call does not stop the run. A repeated `id` or `request_id`
    changes nothing.
    """

    def __init__(
        self,
        db: str,
        workflows: Sequence[Workflow[Any, D]],
        *,
        model: "BaseChatModel | None" = None,
        deps: D | Opens[D] | Mapping[Workflow[Any, Any], object] | None = None,
        mode: Mode = "tools",
        prices: Mapping[str, Price] | None = None,
        notify: Notify | None = None,
        schema: str | None = None,
        migrate: bool | None = None,
        lease_seconds: float = 15,
        pool_size: int = 10,
    ) -> None:
        """`deps` is a value, a function of the caller that gives a context manager, or either for each workflow.

        `notify` is told, at least once, of each run that needs approval, is handed off, has an unknown outcome,
        or has failed with a write unrecorded or with no retry left.
        The tables are migrated on SQLite, and on Postgres only with `migrate=True`.
        """
        setup.check_options(mode, lease_seconds, pool_size)
        self.workflows = setup.by_name(workflows)
        hooks, models = self._make_hooks(), Models(model, mode, prices or {})
        blueprints = {name: blueprint_of(flow).with_stand_ins(hooks.stand_in) for name, flow in self.workflows.items()}
        setup.check_models(blueprints.values(), models)
        self._db = Database(db, schema, pool_size, hooks)
        all_deps = setup.deps_by_name(workflows, deps)
        self._driver = Driver(Leases(self._db, lease_seconds), all_deps, hooks.models(models), notify, hooks)
        self._intake = Intake(self._driver, blueprints, Queue(self._db))
        migrates = not self._db.is_postgres if migrate is None else migrate
        self._runtime = Runtime(self._db, self._driver, self._intake.queue, Sweep(self._intake, self._give), migrates)
        self._opened = 0

    def _make_hooks(self) -> Hooks:
        """The test kit's Harness gives its own."""
        return Hooks()

    async def __aenter__(self) -> Self:
        try:
            if not self._opened:
                await tables.ensure(self._db, migrate=self._runtime.migrates)
        except BaseException:
            await self._db.close()
            raise
        self._opened += 1
        self._driver.draining = False
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """Runs in progress finish their step, or on a cancel or an interrupt stop at once, and release their leases."""
        self._opened -= 1
        if self._opened:
            return
        try:
            await self._driver.drain(at_once=kind is not None and not issubclass(kind, Exception))
        finally:
            await self._driver.leases.close()
            await setup.close_tools(self._intake.blueprints.values() if self._driver.hooks.closes_tools else ())
            await self._db.close()

    # Inputs

    async def start(
        self,
        workflow: Workflow[S, Any] | str,
        text: str | None = None,
        *,
        caller: Caller,
        state: S | Mapping[str, Any] | None = None,
        id: str | None = None,
        background: bool = False,
    ) -> Run:
        """Start a run from a first message, a typed state, or both."""
        blueprint = self._intake.blueprints[setup.find(self.workflows, workflow).name]
        if text is not None:
            require_message(text)
        data, run_id = setup.first_state(blueprint, state), secrets.token_hex(8) if id is None else id
        return await self._do(self._intake.start(blueprint.name, run_id, caller, text, data, background))

    async def send(
        self, run_id: str, text: str, *, caller: Caller, request_id: str | None = None, background: bool = False
    ) -> Run:
        """Give a run a message from its own caller."""
        return await self._give(run_id, admission.Send(caller, text), request_id, background)

    async def signal(
        self,
        run_id: str,
        name: str,
        data: object = None,
        *,
        caller: Caller,
        request_id: str | None = None,
        background: bool = False,
    ) -> Run:
        """Give a run what the wait phase `name` waits for. An early signal is kept until the run gets there."""
        return await self._give(run_id, admission.Signal(caller, name, data), request_id, background)

    async def decide(
        self,
        approval_id: str,
        *,
        approve: bool,
        caller: Caller,
        amend: object = None,
        reason: str | None = None,
        request_id: str | None = None,
        background: bool = False,
    ) -> Run:
        """Approve or reject. With `amend`, that payload replaces the one requested, and faces the guards again."""
        found = await self._approval(approval_id, caller)
        decision = admission.Decide(caller, reason, found, approve, amend)
        return await self._give(found.run_id, decision, request_id, background)

    async def resolve(
        self,
        run_id: str,
        *,
        reference: str | None,
        caller: Caller,
        reason: str | None = None,
        request_id: str | None = None,
        background: bool = False,
    ) -> Run:
        """Settle an unknown outcome on an operator's word: the provider's `reference` if it was done, None if not."""
        return await self._give(run_id, admission.Resolve(caller, reason, reference), request_id, background)

    async def cancel(
        self,
        run_id: str,
        *,
        caller: Caller,
        reason: str | None = None,
        request_id: str | None = None,
        background: bool = False,
    ) -> Run:
        """Stop a run for good, once any write in flight has settled."""
        return await self._give(run_id, admission.Cancel(caller, reason), request_id, background)

    async def back(
        self,
        run_id: str,
        phase: str,
        *,
        caller: Caller,
        reason: str | None = None,
        request_id: str | None = None,
        background: bool = False,
    ) -> Run:
        """Return a run to an earlier phase, with the state that it had on last entering it."""
        return await self._give(run_id, admission.Back(caller, reason, phase), request_id, background)

    async def resume(self, run_id: str, *, caller: Caller, reason: str | None = None, background: bool = False) -> Run:
        """Continue a run that died, failed, reached a limit or is due. One that is at rest is returned as it is."""
        return await self._give(run_id, admission.Resume(caller, reason), None, background)

    async def tick(self, *, limit: int = 100, concurrency: int = 10) -> builtins.list[Run]:
        """Advance up to `limit` runs that are due or abandoned, and return them. Call it every second or so."""
        self._open()
        return await self._runtime.sweep.tick(_count("limit", limit), _count("concurrency", concurrency))

    def within(self, transaction: "AsyncConnection | AsyncSession") -> Self:
        """This engine, with its inputs made part of the host's transaction and left to a worker."""

        async def connection() -> AsyncConnection:
            return transaction if isinstance(transaction, AsyncConnection) else await transaction.connection()

        joined = copy.copy(self)
        joined._intake = replace(self._intake, joined=connection)  # noqa: SLF001 - it is a copy of self
        return joined

    # For operators

    async def prune(self, *, older_than: timedelta, caller: Caller, dry_run: bool = False) -> Pruned:
        """Delete the finished runs that last changed longer ago than this, among those that the operator can list."""
        return await retention.prune(self._open(), caller, older_than, dry_run=dry_run)

    async def erase(
        self, caller_id: str, *, caller: Caller, reason: str | None = None, dry_run: bool = False
    ) -> Erased:
        """Remove the text and payloads of one person's runs, in the operator's tenant, and end those runs for good."""
        require_name("A caller's id", caller_id)
        require_reason(reason)
        return await retention.erase(self._open(), caller_id, caller, reason, dry_run=dry_run)

    async def stranded(self, *, caller: Caller, workflow: str | None = None) -> builtins.list[Stranded]:
        """The unfinished runs that this code cannot continue, among those that the caller can list."""
        self._open()
        return [run async for run in self._runtime.sweep.stranded(caller, workflow)]

    # Reading

    async def get(self, run_id: str, *, caller: Caller) -> Run:
        """A run, for its own caller, an operator, or someone with the role of one of its approvals."""
        return (await self._row(run_id, caller)).view()

    async def list(
        self,
        *,
        caller: Caller,
        status: Status | Collection[Status] = (),
        workflow: str | None = None,
        version: int | None = None,
        caller_id: str | None = None,
        older_than: timedelta | None = None,
        newer_than: timedelta | None = None,
        before: Run | None = None,
        limit: int = 100,
    ) -> builtins.list[Run]:
        """The caller's runs, newest first; for the next page, pass the last one as `before`.

        An operator gets all the runs of their tenant, or with no tenant those of every tenant.
        """
        for name in filter(None, (workflow, caller_id)):
            require_name("A filter", name)
        found = await runs.search(
            self._open(),
            caller,
            statuses=setup.statuses(status),
            workflow=workflow,
            version=version,
            caller_id=caller_id,
            older_than=older_than,
            newer_than=newer_than,
            before=None if before is None else (before.created_at, thread_of(before.tenant, before.id)),
            limit=_count("limit", limit),
        )
        return [row.listed() for row in found]

    async def approvals(
        self, *, caller: Caller, limit: int = 100, after: Approval | str | None = None
    ) -> builtins.list[Approval]:
        """The open approvals for the caller's roles, oldest first; for the next page, pass the last one as `after`."""
        if isinstance(after, str):
            after = await self._approval(after, caller)
            if after.role not in caller.roles:
                raise admission.no_such_approval(after.id)
        return await approvals.inbox(self._open(), caller, after=after, limit=_count("limit", limit))

    async def events(
        self, run_id: str, *, caller: Caller, after: int = 0, follow: bool = False
    ) -> AsyncIterator[Event]:
        """A run's journal after event number `after`. With `follow`, it goes on until the run stops, in any process."""
        while True:
            row = await self._row(run_id, caller)
            while after < row.seq and (
                page := await journal.read(self._db, row.thread, after=max(after, 0), limit=MAX_PAGE)
            ):
                for event in page:
                    yield event
                after = page[-1].seq
            if not follow or row.status is not Status.RUNNING:
                return
            await asyncio.sleep(_FOLLOW_SECONDS)

    @staticmethod
    @contextmanager
    def watch(callback: Watcher) -> Iterator[None]:
        """Call back with each event as it is committed, for the runs that calls in this block advance."""
        token = watcher.set(callback)
        try:
            yield
        finally:
            watcher.reset(token)

    def graph(self, workflow: Workflow[Any, Any] | str) -> "Graph":
        """The compiled LangGraph graph, for reading. A run's thread id is its id, or `tenant/id`."""
        return self._driver.graph(blueprint_of(setup.find(self.workflows, workflow)))

    # Shared by the above

    def _open(self) -> Database:
        if not self._opened:
            raise InvalidInput("The Engine is not open. Use it inside `async with engine:`.")
        return self._db

    async def _do(self, work: Coroutine[Any, Any, Run]) -> Run:
        if not self._opened:
            work.close()
        self._open()
        return await (work if self._intake.joined else self._driver.own(work))

    async def _give(self, run_id: str, arrival: admission.Arrival, request_id: str | None, background: bool) -> Run:
        return await self._do(self._intake.give(run_id, arrival, request_id, background))

    async def _approval(self, approval_id: str, caller: Caller) -> Approval:
        async with self._open().connect() as connection:
            found = is_name(approval_id) and await approvals.find(self._db, connection, approval_id, caller.tenant)
        if not found:
            raise admission.no_such_approval(approval_id)
        return found

    async def _row(self, run_id: str, caller: Caller) -> Row:
        if (row := await runs.find(self._open(), access.thread(caller, run_id))) is None:
            raise access.no_such_run(run_id)
        access.require_reader(row, caller)
        return row


def runtime_of(engine: Engine) -> Runtime:
    return engine._runtime  # noqa: SLF001 - as an attribute it would be a public name, kept for good


def _count(name: str, given: int) -> int:
    if not (isinstance(given, int) and 0 < given <= MAX_PAGE):
        raise InvalidInput(f"`{name}` must be a whole number from 1 to {MAX_PAGE:,}.")
    return given
