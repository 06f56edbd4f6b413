"""An Engine on a throwaway database, with a clock to move and a process to kill."""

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
from phasegate.core.run import Event, Run
from phasegate.core.text import listed
from phasegate.engine.admission import Arrival, Resume
from phasegate.engine.engine import Engine
from phasegate.engine.workflow import Workflow
from phasegate.testing.process import EngineCall, Killed, Process, Trial, call_of, engine_call

_empty_databases: list[bytes] = []  # copying one is many times quicker than migrating


class Harness(Engine):
    """An Engine whose database is made for it, and deleted when it closes. It takes Engine's options.

    The database is a temporary SQLite file or, given the URL of a Postgres database, a temporary schema in that.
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
        """Move the clock on, as in `advance(days=2)`. Returns the runs that fell due, once they have stopped again."""
        if (delta := timedelta(**time)) < timedelta(0):
            raise InvalidInput("The clock only moves forward.")
        self._process.clock_ahead += delta
        return await self.tick()

    def crash(self, *, before: str | None = None, after: str | None = None) -> None:
        """Kill the process just `before` or `after` the named effect's next call. The run is then resumed."""
        effects = [write.phase for blueprint in self._intake.blueprints.values() for write in blueprint.writes]
        if (before is None) == (after is None) or (effect := before or after or "") not in effects:
            raise InvalidInput(f"Name one effect, as `before` or `after`. The effects: {listed(effects)}.")
        self._process.crashes.append(f"{'before' if before else 'after'} {call_of(effect)}")

    async def journal(self, run: Run, *kinds: str) -> Sequence[Event]:
        """The run's events: all of them, or those of the given kinds."""
        events = self.events(run.id, caller=_operator(run.tenant))
        return [each async for each in events if not kinds or each.kind in kinds]

    async def save(self, run: Run, file: str | Path) -> None:
        """Write the run and its journal as JSON, for `replay`."""
        latest = await self.get(run.id, caller=_operator(run.tenant))
        _write(Path(file), latest.model_dump(mode="json") | {"journal": jsonable(await self.journal(run))})

    # Each way of moving a run outlives a crash.

    async def start(self, workflow: Any, text: str | None = None, *, caller: Caller, **options: Any) -> Run:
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
        """After a crash the caller repeats an input that was lost, and another process takes up one that was not."""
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
        """Wait until all that the dead process was doing has stopped, and let its leases lapse."""
        await self._driver.wait_until_idle(unless=lambda: not self._process.is_dead)
        if self._process.is_dead:  # or another call has restarted it meanwhile
            self._process.is_dead = False
            self._process.clock_ahead += timedelta(seconds=self._driver.leases.seconds)

    async def _take_up(self, run_id: str, operator: Caller) -> Run:
        run = await self.get(run_id, caller=operator)
        return run if run.holder is None else await super()._give(run_id, Resume(operator, None), None, False)

    async def _delete(self) -> None:
        self._folder.cleanup()
        if self._db.schema is not None:
            async with self._db.connect() as connection:
                await connection.execute(DropSchema(self._db.schema, cascade=True, if_exists=True))
            await self._db.close()


class HarnessOn(Harness):
    """A Harness with hooks of the caller's own, for replays and evaluations."""

    def __init__(self, process: Process, *workflows: Workflow[Any, Any], **options: Any) -> None:
        self._process = process
        super().__init__(*workflows, **options)

    def _make_hooks(self) -> Process:
        return self._process


def _operator(tenant: str | None) -> Caller:
    return Caller.operator("harness", tenant=tenant)


def _next_id(playing: Trial) -> str:
    playing.starts += 1
    return f"run-{playing.starts}"


def _write(file: Path, data: object) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(data, indent=1) + "\n")
