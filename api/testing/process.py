"""An Engine's process, made killable at each commit and on both sides of each write."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any

from phasegate.checkpoints.commit import Change
from phasegate.checkpoints.runs import Row
from phasegate.core.errors import Halt
from phasegate.core.run import Event
from phasegate.engine.engine import Engine
from phasegate.nodes.calling import is_async
from phasegate.nodes.effect import Effect
from phasegate.nodes.model.wire import Answer, Request, Wire
from phasegate.nodes.phase import Function, Phase


class Killed(Halt):
    """The test has killed the process."""


@dataclass
class Errand:
    """One call that the test made to the Engine."""

    landed: bool = False
    """Its input was committed."""
    heard: list[Answer | Exception] = field(default_factory=list)
    """What the model has said since the last commit."""
    to_repeat: list[Answer | Exception] = field(default_factory=list)


errand: ContextVar[Errand] = ContextVar("errand")
_INPUT = "the commit of an input"
_committing: ContextVar[str] = ContextVar("committing", default=_INPUT)


class Process:
    """Wraps one Engine's own parts. `dies_at` is told of each point, in words, and says whether this is the end."""

    def __init__(self, engine: Engine, dies_at: Callable[[str], bool]) -> None:
        self.dead = False
        self._engine, self._dies_at = engine, dies_at
        self._cut_commits()
        change_phases(engine, self._cut_effect)
        for client in engine._driver.models._clients.values():
            client.wire = _Repeating(client.wire)

    def reach(self, point: str) -> None:
        self.dead = self.dead or self._dies_at(point)
        if self.dead:
            raise Killed

    async def restart(self) -> bool:
        """Wait until all that the dead process was doing has stopped. False if another call has restarted it."""
        while self.dead and (tasks := self._engine._driver._tasks):
            await asyncio.wait(tasks)
        was_dead, self.dead = self.dead, False
        return was_dead

    def _cut_commits(self) -> None:
        db, writer = self._engine._db, self._engine._driver.leases.writer
        transaction, write, create, commit = db.transaction, db.write, writer.create, writer.commit

        @asynccontextmanager
        async def cut_transaction() -> AsyncIterator[Any]:
            async with transaction() as connection:
                yield connection
                self.reach(f"before {_committing.get()}")
            self._committed()

        async def cut_write(*statement: Any) -> Sequence[Any]:
            if _committing.get() == _INPUT:  # no step's commit: a lease being renewed or released
                return [] if self.dead else await write(*statement)
            self.reach(f"before {_committing.get()}")
            rows = await write(*statement)
            self._committed()
            return rows

        async def cut_create(*run: Any) -> Any:
            return await _named("the commit of the run's start", create(*run))

        async def cut_commit(row: Row, change: Change) -> Any:
            return await _named(_describe(row, change.events), commit(row, change))

        vars(db).update(transaction=cut_transaction, write=cut_write)
        vars(writer).update(create=cut_create, commit=cut_commit)

    def _committed(self) -> None:
        if (current := errand.get(None)) is not None:
            current.landed, current.heard = True, []
        self.reach(f"after {_committing.get()}")

    def _cut_effect(self, phase: Phase) -> Phase:
        if not isinstance(phase, Effect):
            return phase
        return replace(
            phase,
            function=self._on_both_sides(phase.function, call_of(phase.name)),
            record=phase.record and self._on_both_sides(phase.record, f"the `record` of {phase.name!r}"),
        )

    def _on_both_sides(self, function: Function, what: str) -> Function:
        async def finish(result: Awaitable[Any]) -> Any:
            try:
                return await result
            finally:
                self.reach(f"after {what}")

        async def cut_async(*arguments: Any) -> Any:
            self.reach(f"before {what}")
            return await finish(function(*arguments))

        def cut_sync(*arguments: Any) -> Any:
            self.reach(f"before {what}")
            result = None
            try:
                result = function(*arguments)
            finally:
                if not inspect.isawaitable(result):
                    self.reach(f"after {what}")
            return finish(result) if inspect.isawaitable(result) else result

        return cut_async if is_async(function) else cut_sync


def call_of(effect: str) -> str:
    return f"the call of {effect!r}"


def change_phases(engine: Engine, change: Callable[[Phase], Phase]) -> None:
    """Give this Engine altered copies of its phases. The Workflow, which others may share, is untouched."""
    blueprints = engine._intake.blueprints
    for name, blueprint in blueprints.items():
        blueprints[name] = replace(blueprint, phases={key: change(phase) for key, phase in blueprint.phases.items()})


async def _named(name: str, commit: Awaitable[Any]) -> Any:
    token = _committing.set(name)
    try:
        return await commit
    finally:
        _committing.reset(token)


def _describe(row: Row, events: Sequence[Event]) -> str:
    last = events[-1] if events else None
    if last is None or last.kind not in ("moved", "stopped", "operation"):
        return f"the commit of a step in {row.phase!r}"
    if last.kind == "moved":
        return f"the commit that moves from {last.data['from']!r} to {last.data['to']!r}"
    if last.kind == "stopped":
        return f"the commit that stops in {row.phase!r} as {last.data['status']}"
    status = "sent" if last.data["status"] == "unknown" else last.data["status"]
    return f"the commit that marks the write of {row.phase!r} as {status}"


@dataclass
class _Repeating:
    """A step that is taken again gets the answers that it got before, so a script need not allow for crashes."""

    wire: Wire

    async def send(self, request: Request, max_tokens: int) -> Answer:
        current = errand.get(Errand())
        try:
            answer = current.to_repeat.pop(0) if current.to_repeat else await self.wire.send(request, max_tokens)
        except Exception as failure:
            answer = failure
        current.heard.append(answer)
        if isinstance(answer, Exception):
            raise answer
        return answer
