"""An Engine on a temporary database, whose clock a test can move and whose process it can crash."""

import json
import secrets
import tempfile
from collections.abc import Awaitable, Callable, Sequence
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any, Self

from sqlalchemy.schema import DropSchema

from phasegate.core.caller import Caller
from phasegate.core.errors import InvalidInput
from phasegate.core.jsontext import jsonable
from phasegate.core.run import Event, Run, Status
from phasegate.core.text import listed
from phasegate.engine.admission import Arrival, Resume
from phasegate.engine.engine import Engine
from phasegate.engine.workflow import Workflow
from phasegate.testing.process import EngineCall, Killed, Process, Trial, call_of, engine_call

_empty_databases: list[bytes] = []  # copying one is many times quicker than migrating


class Harness(Engine):
    """An Engine for tests. Its database is made when it opens and deleted when it closes.

    It has all of Engine's methods. Its clock can be moved forward, and its process can be made to crash.

    Args:
        workflows: The workflows to run.
        postgres: The URL of a Postgres database in which to make a temporary schema. Without it, the database is a
            temporary SQLite file.
        options: Other arguments for Engine, such as `model` and `deps`.

    Raises:
        InvalidInput: If no workflow is given, or if a Harness on SQLite is opened again after it has closed.
        AssertionError: On closing, if a crash was asked for and no run reached that point.
    """

    def __init__(self, *workflows: Workflow[Any, Any], postgres: str | None = None, **options: Any) -> None:
        if not workflows or not all(isinstance(flow, Workflow) for flow in workflows):
            raise InvalidInput("Give the Harness one or more workflows: Harness(flow, model=..., deps=...).")
        self._folder = tempfile.TemporaryDirectory(prefix="phasegate-")
        self._file = Path(self._folder.name, "runs.db")
        schema = None if postgres is None else f"phasegate_test_{secrets.token_hex(8)}"
        try:
            super().__init__(postgres or f"sqlite:///{self._file}", workflows, schema=schema, migrate=True, **options)
        except BaseException:
            self._folder.cleanup()
            raise

    def _make_hooks(self) -> Process:
        self._process = Process()
        return self._process

    async def __aenter__(self) -> Self:
        if self._opened or self._db.is_postgres:
            return await super().__aenter__()
        if not self._file.parent.exists():
            raise InvalidInput("This Harness was closed, and its database deleted. Make a new one.")
        if not _empty_databases:
            await super().__aenter__()
            await super().__aexit__(None)
            _empty_databases.append(self._file.read_bytes())
        self._file.write_bytes(_empty_databases[0])
        return await super().__aenter__()

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            await super().__aexit__(kind)
        finally:
            if not self._opened:
                await self._delete()
        if kind is None and self._process.crashes and not self._opened:
            raise AssertionError(f"A crash was asked for {self._process.crashes[0]}, and no run got there.")

    async def advance(self, **time: float) -> Sequence[Run]:
        """Move the clock forward, and advance the runs that become due. Return those runs once they have stopped.

        Args:
            time: Arguments for `timedelta`, as in `advance(days=2)`.

        Raises:
            InvalidInput: If the time is negative.
        """
        if (delta := timedelta(**time)) < timedelta(0):
            raise InvalidInput("The clock only moves forward.")
        self._process.clock_ahead += delta
        return await self.tick()

    def crash(self, *, before: str | None = None, after: str | None = None) -> None:
        """Simulate the death of the process at an effect's next call. The run is then resumed, as if by a new process.

        Args:
            before: The name of the effect, to crash just before it is called. An undo is named as in "undo:hotel".
            after: The name of the effect, to crash just after the call and before its result is stored.

        Raises:
            InvalidInput: Unless exactly one argument is given, and it names an effect.
        """
        effects = [name for blueprint in self._intake.blueprints.values() for name in blueprint.providers]
        if (before is None) == (after is None) or (effect := before or after or "") not in effects:
            raise InvalidInput(f"Name one effect, as `before` or `after`. The effects: {listed(effects)}.")
        self._process.crashes.append(f"{'before' if before else 'after'} {call_of(effect)}")

    async def journal(self, run: Run, *kinds: str) -> Sequence[Event]:
        """Return a run's events, oldest first.

        Args:
            run: The run.
            kinds: The kinds of event to return. With none, all are returned.

        Raises:
            NotFound: If this Harness has no such run.
        """
        events = self.events(run.id, caller=_operator(run.tenant))
        return [each async for each in events if not kinds or each.kind in kinds]

    async def save(self, run: Run, file: str | Path) -> None:
        """Write a run and its journal as JSON, for `replay`.

        Args:
            run: The run. It is read again, so the file has its latest state.
            file: Where to write. Missing folders are made.

        Raises:
            NotFound: If this Harness has no such run.
        """
        latest = await self.get(run.id, caller=_operator(run.tenant))
        _write(Path(file), latest.model_dump(mode="json") | {"journal": jsonable(await self.journal(run))})

    # Every method that gives a run an input goes through one of these two, so each recovers from a crash.

    async def start(self, workflow: Any, text: str | None = None, *, caller: Caller, **options: Any) -> Run:
        """Start a run as `Engine.start` does, and resume it if the test makes the process crash.

        Args:
            workflow: The workflow, or its name.
            text: The caller's first message.
            caller: Who the run belongs to.
            options: The other arguments of `Engine.start`.
        """
        if options.get("id") is None:
            options["id"] = secrets.token_hex(8) if self._process.trial is None else _next_id(self._process.trial)
        return await self._survive(
            options["id"], caller, partial(super().start, workflow, text, **options, caller=caller)
        )

    async def _give(
        self, run_id: str, arrival: Arrival, request_id: str | None, background: bool, config: Any = None
    ) -> Run:
        give = partial(super()._give, run_id, arrival, request_id, background, config)
        return await self._survive(run_id, arrival.caller, give)

    async def _survive(self, run_id: str, caller: Caller, call: Callable[[], Awaitable[Run]]) -> Run:
        """Make a call and recover from any crash in it: repeat an input that was lost, or resume after a stored one."""
        token = engine_call.set(current := EngineCall())
        try:
            while True:
                try:
                    run = await (self._take_up(run_id, _operator(caller.tenant)) if current.landed else call())
                    break
                except Killed:
                    current.to_repeat, current.heard = current.heard, []
                    await self._restart()
        finally:
            engine_call.reset(token)
        if self._process.trial is not None:
            self._process.trial.runs[run.tenant, run.id] = run
        return run

    async def _restart(self) -> None:
        """Wait until the crashed process's work has stopped, then move the clock on so that its leases lapse."""
        await self._driver.wait_until_idle(unless=lambda: not self._process.is_dead)
        if self._process.is_dead:  # or another call has restarted it meanwhile
            self._process.is_dead = False
            self._process.clock_ahead += timedelta(seconds=self._driver.leases.seconds)

    async def _take_up(self, run_id: str, operator: Caller) -> Run:
        run = await self.get(run_id, caller=operator)
        is_at_rest = run.holder is None and not (run.status is Status.WAITING and run.phase_kind == "children")
        return run if is_at_rest else await super()._give(run_id, Resume(operator, None), None, False)

    async def _delete(self) -> None:
        self._folder.cleanup()
        if self._db.schema is not None:
            async with self._db.connect() as connection:
                await connection.execute(DropSchema(self._db.schema, cascade=True, if_exists=True))
            await self._db.close()


class HarnessOn(Harness):
    """A Harness that uses the given hooks. Replays and evaluations use it to put in their stand-ins."""

    def __init__(self, process: Process, *workflows: Workflow[Any, Any], **options: Any) -> None:
        self._process = process
        super().__init__(*workflows, **options)

    def _make_hooks(self) -> Process:
        return self._process


def _operator(tenant: str | None) -> Caller:
    return Caller.operator("harness", tenant=tenant)


def _next_id(trial: Trial) -> str:
    trial.starts += 1
    return f"run-{trial.starts}"


def _write(file: Path, data: object) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(data, indent=1) + "\n")
