"""Hooks that simulate a crash of the Engine's process, just before or after any commit or write."""

import inspect
from collections.abc import Awaitable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from phasegate.checkpoints.hooks import Commit
from phasegate.core import events
from phasegate.core.errors import Halt
from phasegate.core.jsontext import digest
from phasegate.core.run import Run
from phasegate.engine.hooks import Hooks
from phasegate.nodes.calling import Function, is_async
from phasegate.nodes.chat.messages import Answer, Request, Transport
from phasegate.nodes.chat.models import Models


class Killed(Halt):
    """The test has killed the process."""


@dataclass
class Trial:
    """One execution of a sweep's scenario. Every Harness that the scenario makes takes part."""

    seed: str
    cut: int | None = None
    """The number of the point to die at, counting from 1."""
    points: list[str] = field(default_factory=list)
    runs: dict[tuple[str | None, str], Run] = field(default_factory=dict)
    """Each run, as the scenario last saw it."""
    starts: int = 0


@dataclass
class EngineCall:
    """One call that the test made to the Engine."""

    landed: bool = False
    """Whether its input has been committed."""
    heard: list[Answer | Exception] = field(default_factory=list)
    """What the model has said since the last commit."""
    to_repeat: list[Answer | Exception] = field(default_factory=list)


trial: ContextVar[Trial | None] = ContextVar("trial", default=None)
engine_call: ContextVar[EngineCall] = ContextVar("engine_call")


class Process(Hooks):
    """Names each point that a run reaches, and simulates a crash there if the test or its sweep asked for one."""

    syncs_to_disk = False

    def __init__(self) -> None:
        self.trial, self.is_dead = trial.get(), False
        self.crashes: list[str] = []
        """The points at which the test has asked for a crash that has not happened yet."""

    def reach(self, point: str) -> None:
        if self.is_dead:
            raise Killed
        if self.trial is not None:
            self.trial.points.append(point)
        if is_asked := point in self.crashes:
            self.crashes.remove(point)
        if is_asked or (self.trial is not None and self.trial.cut == len(self.trial.points)):
            self.is_dead = True
            raise Killed

    async def before_commit(self, commit: Commit) -> None:
        self.reach(f"before {_in_words(commit)}")

    def after_commit(self, commit: Commit, *, landed: bool = True) -> None:
        if (current := engine_call.get(None)) is not None:
            current.landed, current.heard = True, []
        self.reach(f"after {_in_words(commit)}")

    def seed(self, thread: str) -> str:
        """Operations get the same ids in every trial, so that writes which hold them can be compared."""
        return super().seed(thread) if self.trial is None else digest(self.trial.seed, thread)

    def models(self, configured: Models) -> Models:
        configured.wrap_transports(_Repeating)
        return configured

    def stand_in(self, phase: str, option: str, given: Any) -> Any:
        what = {"send": call_of(phase), "record": f"the `record` of {phase!r}"}.get(option)
        return given if what is None else self._on_both_sides(given, what)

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


def _in_words(commit: Commit) -> str:
    match events.typed(commit.events[-1]) if commit.events else commit.of:
        case "start":
            return "the commit of the run's start"
        case "input":
            return "the commit of an input"
        case events.Moved() as moved:
            return f"the commit that moves from {moved.from_!r} to {moved.to!r}"
        case events.Stopped(status=status):
            return f"the commit that stops in {commit.phase!r} as {status}"
        case events.OperationChanged(status=status):
            return f"the commit that marks the write of {commit.phase!r} as {'sent' if status == 'unknown' else status}"
    return f"the commit of a step in {commit.phase!r}"


@dataclass
class _Repeating:
    """Gives a step that is repeated after a crash the same answers again, so a model's script can ignore crashes."""

    transport: Transport

    async def send(self, request: Request, max_tokens: int) -> Answer:
        current = engine_call.get(EngineCall())
        try:
            answer = current.to_repeat.pop(0) if current.to_repeat else await self.transport.send(request, max_tokens)
        except Exception as failure:
            answer = failure
        current.heard.append(answer)
        if isinstance(answer, Exception):
            raise answer
        return answer
