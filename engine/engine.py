"""Starting, moving and reading runs."""

import builtins
import copy
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Coroutine, Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager, aclosing, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING, Any, Self, TypeVar

from pydantic import BaseModel
from sqlalchemy.ext.asyncio import AsyncConnection

from phasegate.checkpoints import approvals, caps, pauses, retention, runs
from phasegate.checkpoints import files as stored_files
from phasegate.checkpoints import schema as tables
from phasegate.checkpoints.database import Database
from phasegate.checkpoints.lease import Leases
from phasegate.checkpoints.pauses import Pause
from phasegate.checkpoints.retention import Erased, Pruned, require_operator
from phasegate.checkpoints.runs import Row
from phasegate.checkpoints.tables import thread_of
from phasegate.core.caller import Caller
from phasegate.core.caps import CapUse
from phasegate.core.errors import InvalidInput, NotFound
from phasegate.core.files import File, checked
from phasegate.core.limits import Price
from phasegate.core.run import Approval, Event, Run, Status
from phasegate.core.text import is_name, require_name, require_reason
from phasegate.engine import access, admission, setup
from phasegate.engine.driver import Driver, Notify, host_config
from phasegate.engine.following import Followers
from phasegate.engine.hooks import Hooks
from phasegate.engine.intake import Intake
from phasegate.engine.locking import Locks
from phasegate.engine.queue import Queue
from phasegate.engine.reconcile import RECENT, Reconciled, Reconciler, checked_age
from phasegate.engine.schedule import Schedule
from phasegate.engine.scheduler import Scheduler
from phasegate.engine.sweep import Stranded, Sweep
from phasegate.engine.validate import caps_of
from phasegate.engine.watching import Watcher, watcher
from phasegate.engine.workflow import Workflow, blueprint_of
from phasegate.nodes.chat.models import Mode, ModelChoice, Models
from phasegate.nodes.new_run import first_state

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig
    from sqlalchemy.ext.asyncio import AsyncSession

    from phasegate.engine.graph import Graph

S = TypeVar("S", bound=BaseModel)
D = TypeVar("D")
Opens = Callable[[Caller], AbstractAsyncContextManager[D] | AbstractContextManager[D]]

MAX_PAGE = 1_000


@dataclass
class Runtime:
    """The working parts of an Engine that phasegate's own worker and commands use. Users never do."""

    db: Database
    driver: Driver
    queue: Queue
    sweep: Sweep
    migrates: bool
    workflows: Mapping[str, Workflow[Any, Any]]
    """Those that the Engine was given, and those that they start as children."""
    starts_schedules: bool = True
    """Whether opening the Engine starts the clock of a new schedule. A command that only looks must not."""


class Engine:
    """Runs workflows on one database. Open it with `async with`. It is safe to share between tasks.

    Each input is committed first. The run is then advanced until it stops, unless another process holds it or
    `background` leaves it to a worker. Cancelling the call does not stop the run. A failure inside a run comes back
    as its status, and not as an exception. Every method raises DatabaseError if the database cannot be used.

    Args:
        db: A Postgres or SQLite URL.
        workflows: The workflows that it can run, each with a name of its own. It finds their children by itself.
        model: The model for model phases, `ctx.ask` and `ctx.model`. It is a LangChain chat model, or a name such as
            "anthropic:claude-sonnet-5-5", or a list of those in which the next is tried when one is down, or a
            function of the run's caller that gives any of these.
        deps: What functions get as `ctx.deps`. It is a value, or a function of the caller that gives a context
            manager, or a mapping from each workflow to one of those.
        mode: "schema" has the model answer with one JSON object, for servers with poor tool calling. "guided",
            for small models, has it pick a tool in one request and fill in the arguments in the next.
        prices: The price of each model by name, where the built-in table lacks it or is wrong.
        notify: Is called at least once with each run that needs a person: for an approval, a hand-off, an unknown
            outcome, a write that could not be recorded, a failure with no retry left, or anything in `run.alerts`.
        schema: The Postgres schema that holds the tables.
        migrate: Whether opening it creates and upgrades the tables. By default it does so only on SQLite.
        lease_seconds: How long after a process dies its runs can be taken by another.
        pool_size: The size of its pool of connections. Following runs takes one more, and so does a Worker.
        stream: Whether the model's replies reach `watch` and `events` piece by piece, as deltas.
        schedules: The runs that `tick` and workers start by the clock.

    Raises:
        InvalidInput: If an argument is wrong.
        WorkflowError: If a workflow's declaration is wrong, or its proof fails.
    """

    def __init__(
        self,
        db: str,
        workflows: Sequence[Workflow[Any, D]],
        *,
        model: "ModelChoice | None" = None,
        deps: D | Opens[D] | Mapping[Workflow[Any, Any], object] | None = None,
        mode: Mode = "tools",
        prices: Mapping[str, Price] | None = None,
        notify: Notify | None = None,
        schema: str | None = None,
        migrate: bool | None = None,
        lease_seconds: float = 15,
        pool_size: int = 10,
        stream: bool = False,
        schedules: Sequence[Schedule] = (),
    ) -> None:
        setup.check_options(mode, lease_seconds, pool_size, notify)
        self.workflows = setup.by_name(workflows)
        built_in = setup.built_in(self.workflows, schedules)
        every = {**setup.with_children(self.workflows), **built_in}
        hooks, models = self._make_hooks(), Models(model, mode, prices or {})
        blueprints = {name: blueprint_of(flow).with_stand_ins(hooks.stand_in) for name, flow in every.items()}
        setup.check_models(blueprints.values(), models)
        self._caps = caps_of(blueprints.values())
        self._db = Database(db, schema, pool_size, hooks)
        all_deps = setup.deps_by_name(workflows, deps) | dict.fromkeys(built_in, self)
        leases, followers = Leases(self._db, lease_seconds), Followers(self._db)
        self._driver = Driver(leases, all_deps, hooks.models(models), notify, hooks, followers, stream)
        self._intake = Intake(self._driver, blueprints, Queue(self._db), Locks(leases))
        migrates = not self._db.is_postgres if migrate is None else migrate
        sweep = Sweep(self._intake, self._give, Scheduler(self._intake, schedules))
        self._runtime = Runtime(self._db, self._driver, self._intake.queue, sweep, migrates, every)
        self._opened = 0

    def _make_hooks(self) -> Hooks:
        """The test kit's Harness gives its own."""
        return Hooks()

    async def __aenter__(self) -> Self:
        try:
            if not self._opened:
                await tables.ensure(self._db, migrate=self._runtime.migrates)
                if self._runtime.starts_schedules:
                    await self._runtime.sweep.scheduler.register()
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
            await self._driver.followers.close()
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
        files: Sequence[File] = (),
        background: bool = False,
        config: "RunnableConfig | None" = None,
    ) -> Run:
        """Start a run from a first message, a typed state, or both.

        Args:
            workflow: The workflow, or its name.
            text: The caller's first message.
            caller: Who the run belongs to.
            state: The state to begin with: an instance of its model, or anything that the model accepts.
            id: The run's id, random by default. Starting again with the same id returns the first run.
            files: The files that go with the message.
            background: Return once the input is stored, and leave the work to a worker or `tick`.
            config: LangChain callbacks, tags and metadata, for the trace of the turn that this call advances.

        Raises:
            InvalidInput: If the workflow is unknown, or the text, a file, the state or the id is not valid.
            NotAllowed: If only a parent may start the workflow.
            Conflict: If the id belongs to another caller's or another workflow's run.
        """
        blueprint = self._intake.blueprints[setup.startable(self.workflows, workflow).name]
        files = checked(files)
        first = None if text is None and not files else admission.Send(caller, "" if text is None else text, files)
        data, run_id = first_state(blueprint, state), secrets.token_hex(8) if id is None else id
        return await self._do(self._intake.start(blueprint.name, run_id, caller, first, data, background), config)

    async def send(
        self,
        run_id: str,
        text: str,
        *,
        caller: Caller,
        request_id: str | None = None,
        background: bool = False,
        files: Sequence[File] = (),
        config: "RunnableConfig | None" = None,
    ) -> Run:
        """Give a run a message. If the run is busy or is not listening yet, the message waits in its queue.

        Args:
            run_id: The run's id.
            text: The message. It may be empty if there are files.
            files: The files that go with it.
            caller: The run's own caller.
            request_id: Makes it safe to repeat the call: a second one with this id changes nothing.
            background: Return once the input is stored, and leave the work to a worker or `tick`.
            config: LangChain callbacks, tags and metadata, for the trace of the turn that this call advances.

        Raises:
            InvalidInput: If the text is empty or too long, or a file is past the limits.
            NotFound: If there is no such run, as far as this caller may know.
            NotAllowed: If the caller is not the run's own.
            Conflict: If the run has ended for good, or its queue is full.
            Incompatible: If the run no longer fits the workflow's code.
        """
        return await self._give(run_id, admission.Send(caller, text, checked(files)), request_id, background, config)

    async def signal(
        self,
        run_id: str,
        name: str,
        data: object = None,
        *,
        caller: Caller,
        reason: str | None = None,
        request_id: str | None = None,
        background: bool = False,
        config: "RunnableConfig | None" = None,
    ) -> Run:
        """Give a run what one of its waits is waiting for. An early signal is kept until the run gets there.

        Args:
            run_id: The run's id.
            name: The name of the wait phase.
            data: A value of that phase's `signal` type, or anything that the type accepts.
            caller: The run's own caller, or an operator.
            reason: Why, for the journal.
            request_id: Makes it safe to repeat the call: a second one with this id changes nothing.
            background: Return once the input is stored, and leave the work to a worker or `tick`.
            config: LangChain callbacks, tags and metadata, for the trace of the turn that this call advances.

        Raises:
            InvalidInput: If there is no such signal, or the data is not valid.
            NotFound: If there is no such run, as far as this caller may know.
            NotAllowed: If the caller may read the run but not move it.
            Conflict: If the run has ended for good, or its queue is full.
            Incompatible: If the run no longer fits the workflow's code.
        """
        return await self._give(run_id, admission.Signal(caller, name, data, reason), request_id, background, config)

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
        config: "RunnableConfig | None" = None,
    ) -> Run:
        """Approve or reject an open approval.

        Args:
            approval_id: The id of `run.approval`, or of one from `approvals`.
            approve: True to approve, and False to reject.
            caller: Someone with the approval's role, other than the run's own caller.
            amend: A whole payload to take the place of the one requested. It goes through the guards again.
            reason: Why, for the journal.
            request_id: Makes it safe to repeat the call: a second one with this id changes nothing.
            background: Return once the input is stored, and leave the work to a worker or `tick`.
            config: LangChain callbacks, tags and metadata, for the trace of the turn that this call advances.

        Raises:
            InvalidInput: If the amendment is not valid, or the approval allows none.
            NotFound: If there is no such approval, as far as this caller may know.
            NotAllowed: If this caller may not decide it.
            Conflict: If it is already decided, expired or void.
            Incompatible: If the run no longer fits the workflow's code.
        """
        found = await self._approval(approval_id, caller)
        decision = admission.Decide(caller, reason, found, approve, amend)
        return await self._give(found.run_id, decision, request_id, background, config)

    async def resolve(
        self,
        run_id: str,
        *,
        reference: str | None,
        caller: Caller,
        operation: str | None = None,
        reason: str | None = None,
        request_id: str | None = None,
        background: bool = False,
        config: "RunnableConfig | None" = None,
    ) -> Run:
        """Settle a write whose outcome is unknown, on the word of an operator who has checked with the provider.

        Args:
            run_id: The run's id.
            reference: The provider's reference if the write was made, or None if it was not.
            caller: An operator.
            operation: The id of the operation, if the run has several whose outcome is open.
            reason: Why, for the journal.
            request_id: Makes it safe to repeat the call: a second one with this id changes nothing.
            background: Return once the input is stored, and leave the work to a worker or `tick`.
            config: LangChain callbacks, tags and metadata, for the trace of the turn that this call advances.

        Raises:
            NotFound: If there is no such run, as far as this caller may know.
            NotAllowed: If the caller is not an operator.
            Conflict: If no outcome is open, or if the last attempt could still land.
        """
        return await self._give(
            run_id, admission.Resolve(caller, reason, reference, operation), request_id, background, config
        )

    async def answer(
        self,
        run_id: str,
        text: str | None = None,
        *,
        caller: Caller,
        close: bool = False,
        reason: str | None = None,
        request_id: str | None = None,
        background: bool = False,
    ) -> Run:
        """Answer a run's caller as a person, in the same conversation, or close a hand-off or an alert.

        If the run has ended, the caller's messages then go to you and not to the workflow, until you close it.

        Args:
            run_id: The run's id.
            text: What to tell the caller. It may be left out when closing.
            caller: An operator.
            close: Take the run off the list of those that call for a person.
            reason: Why, for the journal. The run's caller is not shown it.
            request_id: Makes it safe to repeat the call: a second one with this id changes nothing.
            background: Return once the input is stored, and leave the work to a worker or `tick`.

        Raises:
            InvalidInput: If the text is empty or too long.
            NotFound: If there is no such run, as far as this caller may know.
            NotAllowed: If the caller is not an operator.
            Conflict: If the run was cancelled, or there is nothing to close.
            Incompatible: If the run no longer fits the workflow's code.
        """
        return await self._give(run_id, admission.Answer(caller, reason, text, close), request_id, background)

    async def cancel(
        self,
        run_id: str,
        *,
        caller: Caller,
        reason: str | None = None,
        request_id: str | None = None,
        background: bool = False,
        config: "RunnableConfig | None" = None,
    ) -> Run:
        """Stop a run for good, once any write in flight has settled. Its children are cancelled too.

        An operator's cancel undoes every write that is not final. The caller's own undoes only those of a cover or a
        batch that is unfinished.

        Args:
            run_id: The run's id.
            caller: The run's own caller, or an operator.
            reason: Why, for the journal.
            request_id: Makes it safe to repeat the call: a second one with this id changes nothing.
            background: Return once the input is stored, and leave the work to a worker or `tick`.
            config: LangChain callbacks, tags and metadata, for the trace of the turn that this call advances.

        Raises:
            NotFound: If there is no such run, as far as this caller may know.
            NotAllowed: If the caller may read the run but not move it, or it is a child and they are no operator.
            Conflict: If the run has already ended.
        """
        return await self._give(run_id, admission.Cancel(caller, reason), request_id, background, config)

    async def back(
        self,
        run_id: str,
        phase: str,
        *,
        caller: Caller,
        reason: str | None = None,
        request_id: str | None = None,
        background: bool = False,
        config: "RunnableConfig | None" = None,
    ) -> Run:
        """Return a run to an earlier phase, with the state that it had when it last entered that phase.

        Args:
            run_id: The run's id.
            phase: One of `run.visited`.
            caller: The run's own caller, or an operator. Only an operator can leave an end that does not reopen.
            reason: Why, for the journal.
            request_id: Makes it safe to repeat the call: a second one with this id changes nothing.
            background: Return once the input is stored, and leave the work to a worker or `tick`.
            config: LangChain callbacks, tags and metadata, for the trace of the turn that this call advances.

        Raises:
            InvalidInput: If there is no such phase.
            NotFound: If there is no such run, as far as this caller may know.
            NotAllowed: If the caller may read the run but not move it.
            Busy: If another process holds the run.
            Conflict: If going back would cross a write or get around a guard.
            Incompatible: If the run no longer fits the workflow's code.
        """
        return await self._give(run_id, admission.Back(caller, reason, phase), request_id, background, config)

    async def resume(
        self,
        run_id: str,
        *,
        caller: Caller,
        reason: str | None = None,
        background: bool = False,
        config: "RunnableConfig | None" = None,
    ) -> Run:
        """Continue a run that died, failed, reached a limit or is due. One that is at rest is returned as it is.

        Args:
            run_id: The run's id.
            caller: The run's own caller, or an operator.
            reason: Why, for the journal.
            background: Return once the input is stored, and leave the work to a worker or `tick`.
            config: LangChain callbacks, tags and metadata, for the trace of the turn that this call advances.

        Raises:
            NotFound: If there is no such run, as far as this caller may know.
            NotAllowed: If the caller may read the run but not move it.
            Busy: If another process holds the run.
            Incompatible: If the run no longer fits the workflow's code.
        """
        arrival = admission.Resume(caller, reason, background or self._intake.joined is not None)
        return await self._give(run_id, arrival, None, background, config)

    async def tick(self, *, limit: int = 100, concurrency: int = 10) -> builtins.list[Run]:
        """Fire schedules, advance the runs that are due, and return those. Call it every second, or use a Worker.

        Args:
            limit: The most runs to advance, up to 1,000.
            concurrency: How many to advance at once.

        Raises:
            InvalidInput: If a number is out of range.
        """
        self._open()
        return await self._runtime.sweep.tick(_count("limit", limit), _count("concurrency", concurrency))

    def within(self, transaction: "AsyncConnection | AsyncSession") -> Self:
        """Return a view of this Engine whose inputs commit or roll back with your own transaction.

        The runs are then left to a worker or `tick`.

        Args:
            transaction: An open SQLAlchemy connection or session on the Engine's database.
        """

        async def connection() -> AsyncConnection:
            return transaction if isinstance(transaction, AsyncConnection) else await transaction.connection()

        joined = copy.copy(self)
        joined._intake = replace(self._intake, joined=connection)  # noqa: SLF001 - it is a copy of self
        return joined

    # For operators

    async def pause(
        self,
        workflow: Workflow[Any, Any] | str,
        *,
        caller: Caller,
        reason: str | None = None,
        effect: str | None = None,
    ) -> Pause:
        """Hold a workflow's writes, with its undos and its children's writes. Once this returns, none leaves.

        It first waits until each attempt that is on its way has been answered or has run out of time.

        Args:
            workflow: The workflow, or its name.
            caller: An operator. One with a tenant pauses that tenant alone.
            reason: Why, for the record.
            effect: The name of the one effect to hold.

        Raises:
            InvalidInput: If the workflow or the effect is unknown.
            NotAllowed: If the caller is not an operator.
        """
        return await pauses.pause(self._open(), *self._to_pause(workflow, effect, caller, reason), caller, reason)

    async def unpause(
        self,
        workflow: Workflow[Any, Any] | str,
        *,
        caller: Caller,
        reason: str | None = None,
        effect: str | None = None,
    ) -> builtins.list[Pause]:
        """End a workflow's pauses, and return those that still hold it, such as one made for all tenants.

        The held runs become due, and `tick` or a worker checks each afresh before it writes.

        Args:
            workflow: The workflow, or its name.
            caller: An operator. They end only the pauses that were made with the same tenant as theirs.
            reason: Why, for the record.
            effect: End only the pause of this one effect.

        Raises:
            InvalidInput: If the workflow or the effect is unknown.
            NotAllowed: If the caller is not an operator.
        """
        name, effect = self._to_pause(workflow, effect, caller, reason)
        await pauses.unpause(self._open(), name, effect, caller, reason)
        await self._intake.wake_freed()
        return await self.pauses(caller=caller, workflow=name)

    async def pauses(
        self, *, caller: Caller, workflow: str | None = None, ended: bool = False, limit: int = 100
    ) -> builtins.list[Pause]:
        """List the pauses that are in force, newest first.

        Args:
            caller: An operator. One with a tenant sees the pauses that hold that tenant.
            workflow: Only those of the workflow of this name.
            ended: Also list those that have ended.
            limit: The most to return, up to 1,000.

        Raises:
            InvalidInput: If the name or the limit is not valid.
            NotAllowed: If the caller is not an operator.
        """
        require_operator(caller, "list pauses")
        if workflow is not None:
            require_name("A workflow's name", workflow)
        return await pauses.listed(self._open(), caller.tenant, workflow, ended=ended, limit=_count("limit", limit))

    async def caps(self, *, caller: Caller, scope: str | None = None, limit: int = 20) -> builtins.list[CapUse]:
        """Say how much of each cap is used. For a cap that is counted separately for many, the fullest come first.

        Args:
            caller: An operator. One with a tenant does not see the caps that all tenants share.
            scope: Only what is counted for the caller of this id, or for this value of a `per` function.
            limit: The most to return for each cap, up to 1,000.

        Raises:
            InvalidInput: If the scope or the limit is not valid.
            NotAllowed: If the caller is not an operator.
        """
        require_operator(caller, "read caps")
        if scope is not None:
            require_name("A scope", scope)
        read = partial(caps.usage, self._open(), tenant=caller.tenant, scope=scope, limit=_count("limit", limit))
        return [use for cap in self._caps.values() for use in await read(cap)]

    async def reconcile(
        self,
        *,
        caller: Caller,
        since: timedelta | datetime = RECENT,
        workflow: Workflow[Any, Any] | str | None = None,
        operation: str | None = None,
        dry_run: bool = False,
        per_second: float = 20,
        progress: Callable[[int], object] | None = None,
    ) -> Reconciled:
        """Look recent writes up at their providers, and correct the runs that disagree. It is safe beside live runs.

        Args:
            caller: An operator. The runs that they can list are checked.
            since: How far back to look, or from when.
            workflow: Check only this workflow.
            operation: Check only the operation with this id or provider's reference, however old it is.
            dry_run: Only report the differences.
            per_second: The most lookups to start in a second.
            progress: Is called after each lookup, with the number of operations checked so far.

        Raises:
            InvalidInput: If an argument is not valid.
            NotFound: If `operation` names none.
            NotAllowed: If the caller is not an operator.
        """
        require_operator(caller, "reconcile")
        name = None if workflow is None else setup.find(self._runtime.workflows, workflow).name
        if not (isinstance(per_second, int | float) and per_second > 0):
            raise InvalidInput("`per_second` must be a number above zero.")
        now = await self._open().clock()
        age = checked_age(now - since if isinstance(since, datetime) and since.utcoffset() is not None else since)
        if operation is not None:
            require_name("An operation's id or reference", operation)
            if not await runs.search(self._db, caller, workflow=name, operation=operation, limit=1):
                raise NotFound(f"No run has an operation with the id or reference {operation!r}. Check it.")
        start = now - age if operation is None else None
        return await Reconciler(self._intake, self._give, caller, start, dry_run, per_second, progress).run(
            name, operation
        )

    async def prune(self, *, older_than: timedelta, caller: Caller, dry_run: bool = False) -> Pruned:
        """Delete finished runs, among those that the operator can list.

        Args:
            older_than: How long ago a run must have last changed.
            caller: An operator.
            dry_run: Only report what would be done.

        Raises:
            InvalidInput: If the age is not a duration from zero to 100 years.
            NotAllowed: If the caller is not an operator.
        """
        return await retention.prune(self._open(), caller, older_than, dry_run=dry_run)

    async def erase(
        self, caller_id: str, *, caller: Caller, reason: str | None = None, dry_run: bool = False
    ) -> Erased:
        """Remove the text and payloads of one person's runs, and end those runs for good.

        Args:
            caller_id: The person, in the operator's tenant.
            caller: An operator.
            reason: Why, for the journal.
            dry_run: Only report what would be done.

        Raises:
            InvalidInput: If the id or the reason is not valid.
            NotAllowed: If the caller is not an operator.
        """
        require_name("A caller's id", caller_id)
        require_reason(reason)
        return await retention.erase(self._open(), caller_id, caller, reason, dry_run=dry_run)

    async def stranded(self, *, caller: Caller, workflow: str | None = None) -> builtins.list[Stranded]:
        """List the unfinished runs that this code cannot continue. Call it before a deploy.

        Args:
            caller: Only the runs that this caller can list are looked at.
            workflow: Look only at the runs of the workflow of this name.
        """
        self._open()
        return [run async for run in self._runtime.sweep.stranded(caller, workflow)]

    # Reading

    async def get(self, run_id: str, *, caller: Caller) -> Run:
        """Return a run as of its last commit.

        Args:
            run_id: The run's id.
            caller: The run's own caller, an operator, or someone with the role of one of its approvals.

        Raises:
            NotFound: If there is no such run, as far as this caller may know.
        """
        joined = self._intake.joined and await self._intake.joined()
        return (await self._row(run_id, caller, joined if joined and not joined.closed else None)).view()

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
        where: Mapping[str, object] | None = None,
        parent: str | None = None,
        flagged: bool = False,
        before: Run | None = None,
        limit: int = 100,
    ) -> builtins.list[Run]:
        """List runs, newest first.

        Args:
            caller: An ordinary caller gets their own runs. An operator gets all those of their tenant, or with no
                tenant those of every tenant.
            status: Only runs with this status, or one of these.
            workflow: Only runs of the workflow of this name.
            version: Only runs at this version of their workflow.
            caller_id: Only the runs that this person started.
            older_than: Only runs that started longer ago than this.
            newer_than: Only runs that started within this time.
            where: Only runs whose `index` gave all these values. "reference" also finds the run that made a write.
            parent: Only the children of the run of this id.
            flagged: Only runs that call for a person, as after a hand-off, and that nobody has closed.
            before: The last run of the previous page.
            limit: The most to return, up to 1,000.

        Raises:
            InvalidInput: If a filter or the limit is not valid.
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
            flagged=flagged,
            where=setup.where(where),
            parent=None if parent is None else access.thread(caller, parent),
            before=None if before is None else (before.created_at, thread_of(before.tenant, before.id)),
            limit=_count("limit", limit),
        )
        return [row.listed() for row in found]

    async def approvals(
        self, *, caller: Caller, limit: int = 100, after: Approval | str | None = None
    ) -> builtins.list[Approval]:
        """List the open approvals that the caller may decide, oldest first.

        Args:
            caller: Their roles and tenant choose the approvals.
            limit: The most to return, up to 1,000.
            after: The last approval of the previous page, or its id.

        Raises:
            InvalidInput: If the limit is out of range.
            NotFound: If `after` is the id of no approval for the caller's roles.
        """
        if isinstance(after, str):
            after = await self._approval(after, caller)
            if after.role not in caller.roles:
                raise admission.no_such_approval(after.id)
        return await approvals.inbox(self._open(), caller, after=after, limit=_count("limit", limit))

    async def events(
        self, run_id: str, *, caller: Caller, after: int = 0, follow: bool = False, deltas: bool = False
    ) -> AsyncIterator[Event]:
        """Read a run's journal. It holds the state and the results of tools, so do not show it to customers as it is.

        Args:
            run_id: The run's id.
            caller: Someone who may `get` the run.
            after: Begin after the event with this `seq`.
            follow: Go on until the run stops, whichever process is advancing it.
            deltas: While following, also give the `delta` and `discard` events of a reply, if the Engine that
                advances the run has `stream=True`.

        Raises:
            NotFound: If there is no such run, as far as this caller may know.
        """
        journal = self._driver.followers.read(partial(self._row, run_id, caller), after, follow=follow, deltas=deltas)
        async with aclosing(journal):
            async for event in journal:
                yield event

    async def file(self, run_id: str, file_id: str, *, caller: Caller) -> File:
        """Read a file that came with a message.

        Args:
            run_id: The run's id.
            file_id: The `id` of one of the `files` in a `message` event.
            caller: Someone who may `get` the run.

        Raises:
            NotFound: If there is no such run or file, as far as this caller may know.
        """
        row = await self._row(run_id, caller)
        for found in await stored_files.read(self._db, row.thread, [file_id] if is_name(file_id) else []):
            return found
        raise NotFound(f"Run {run_id} has no file {str(file_id)[:80]!r}. Its `message` events list those that it has.")

    @staticmethod
    @contextmanager
    def watch(callback: Watcher, *, deltas: bool = False) -> Iterator[None]:
        """Be told of each event as it is committed, for the runs that calls in this `with` block advance.

        Args:
            callback: Takes an Event. If it fails, that is logged and the run goes on.
            deltas: Also be told of the `delta` and `discard` events of a reply that is being streamed.
        """
        token = watcher.set((callback, deltas))
        try:
            yield
        finally:
            watcher.reset(token)

    def graph(self, workflow: Workflow[Any, Any] | str) -> "Graph":
        """Return the compiled LangGraph graph, for reading. A run's thread id is its id, or `tenant/id`.

        Args:
            workflow: The workflow, or its name.

        Raises:
            InvalidInput: If the workflow is unknown.
        """
        return self._driver.graph(blueprint_of(setup.find(self._runtime.workflows, workflow)))

    def node(
        self,
        workflow: Workflow[Any, Any] | str,
        *,
        caller: "Caller | Callable[[RunnableConfig], Caller | Awaitable[Caller]]",
        input: Callable[[Any], object] | None = None,
        output: Callable[[Run], object] | None = None,
    ) -> Callable[..., Awaitable[Any]]:
        """Return a node for your own LangGraph graph, which gives the graph's last human message to a run.

        Each thread of the graph continues one run for as long as that takes messages, and then starts another.
        The node adds the reply to `messages`, with the run's id and status in its `response_metadata`.

        Args:
            workflow: The workflow, or its name.
            caller: Who the run belongs to, or a function that finds them in the graph's config.
            input: Reads the graph's state in place of `messages`. It returns a message, or a state to start from.
            output: Turns the Run into the node's update, in place of the reply.

        Raises:
            InvalidInput: If the workflow is unknown.
        """
        from phasegate.engine.node import make_node

        return make_node(self, self._db, setup.find(self.workflows, workflow).name, caller, input, output)

    # Shared by the above

    def _open(self) -> Database:
        if not self._opened:
            raise InvalidInput("The Engine is not open. Use it inside `async with engine:`.")
        return self._db

    def _to_pause(
        self, workflow: Workflow[Any, Any] | str, effect: str | None, caller: Caller, reason: str | None
    ) -> tuple[str, str | None]:
        require_operator(caller, "pause or unpause writes")
        require_reason(reason)
        name = setup.find(self._runtime.workflows, workflow).name
        return name, setup.effect(self._intake.blueprints[name], effect)

    async def _do(self, work: Coroutine[Any, Any, Run], config: "RunnableConfig | None") -> Run:
        try:
            self._open()
            token = host_config.set(setup.trace_config(config))
        except InvalidInput:
            work.close()
            raise
        try:
            return await (work if self._intake.joined else self._driver.own(work))
        finally:
            host_config.reset(token)

    async def _give(
        self,
        run_id: str,
        arrival: admission.Arrival,
        request_id: str | None,
        background: bool,
        config: "RunnableConfig | None" = None,
    ) -> Run:
        return await self._do(self._intake.give(run_id, arrival, request_id, background), config)

    async def _approval(self, approval_id: str, caller: Caller) -> Approval:
        async with self._open().connect() as connection:
            found = is_name(approval_id) and await approvals.find(self._db, connection, approval_id, caller.tenant)
        if not found:
            raise admission.no_such_approval(approval_id)
        return found

    async def _row(self, run_id: str, caller: Caller, within: AsyncConnection | None = None) -> Row:
        if (row := await runs.find(self._open(), access.thread(caller, run_id), within)) is None:
            raise access.no_such_run(run_id)
        access.require_reader(row, caller)
        return row


def runtime_of(engine: Engine) -> Runtime:
    return engine._runtime  # noqa: SLF001 - as an attribute it would be a public name, kept for good


def _count(name: str, given: int) -> int:
    if not (isinstance(given, int) and 0 < given <= MAX_PAGE):
        raise InvalidInput(f"`{name}` must be a whole number from 1 to {MAX_PAGE:,}.")
    return given
