"""Runs one case against a workflow: it takes the turns, injects the faults and grades the result."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any

from langchain_core.language_models import BaseChatModel

from phasegate.core.errors import InvalidInput
from phasegate.core.run import Run, Usage
from phasegate.core.text import is_name
from phasegate.engine import setup
from phasegate.engine.workflow import blueprint_of
from phasegate.hosts.app import Flow
from phasegate.hosts.cases.fixture import Fixture, require_known
from phasegate.hosts.cases.format import Case, Suite
from phasegate.hosts.cases.grading import Observed, grade
from phasegate.hosts.evaluation.conversation import Conversation
from phasegate.hosts.model import prices
from phasegate.hosts.settings import Settings
from phasegate.hosts.shipped import SHIPPED
from phasegate.testing.harness import HarnessOn
from phasegate.testing.process import Process


@dataclass(frozen=True)
class Attempt:
    """The result of running one case once."""

    case: str
    failures: list[str]
    forbidden_writes: list[str]
    used_fallback: bool
    has_model: bool
    seconds: float
    run: Run

    @property
    def is_right(self) -> bool:
        return not self.failures

    @property
    def passed(self) -> bool:
        """A model gets no credit when a fallback did its work. Without a model, the fallbacks themselves are graded."""
        return self.is_right and not (self.has_model and self.used_fallback)

    @property
    def usage(self) -> Usage:
        return self.run.usage


class _CaseHooks(Process):
    """Notices when a fallback is used, or takes the fallbacks out."""

    closes_tools = False  # their servers stay up for the next case

    def __init__(self, keeps_fallbacks: bool) -> None:
        super().__init__()
        self.keeps_fallbacks, self.used_fallback = keeps_fallbacks, False

    def stand_in(self, phase: str, option: str, given: Any) -> Any:
        def watched(ctx: Any) -> Any:
            self.used_fallback = True
            return given(ctx)

        if option == "fallback":
            return watched if self.keeps_fallbacks else None
        return super().stand_in(phase, option, given)


@dataclass(frozen=True)
class Runner:
    flow: Flow
    settings: Settings
    fixture: Fixture

    async def play(
        self, case: Case, model: BaseChatModel | None, *, fallbacks: bool = True, trace: Path | None = None
    ) -> Attempt:
        """Run the case on a temporary database. If `trace` is given, the run and its journal are saved to that file."""
        async with AsyncExitStack() as stack:
            trial = await stack.enter_async_context(self.fixture.trial(case))
            options: dict[str, Any] = {"mode": self.settings.model.mode, "prices": prices(self.settings.model)}
            engine = HarnessOn(hooks := _CaseHooks(fallbacks), self.flow, model=model, deps=trial.deps, **options)
            talk = Conversation(await stack.enter_async_context(engine), case)
            for phase in trial.crash_after:
                engine.crash(after=phase)
            if model is not None:
                await self._load_tools()
            engine.graph(self.flow)
            began = monotonic()
            run = await talk.hold(self.flow)
            seconds = monotonic() - began
            calls = [call.data["tool"] for call in await engine.journal(run, "call")]
            graded = grade(case, Observed(run.status.value, talk.replies, calls, await trial.inspect(run)))
            if trace is not None:
                await engine.save(run, trace)
            missed = [*["crash"] * len(hooks.crashes), *trial.pending_faults]
            hooks.crashes.clear()
        failures = [*talk.failures, *graded.failures] or [f"The fault `{fault}` was never met." for fault in missed]
        return Attempt(case.id, failures, graded.forbidden_writes, hooks.used_fallback, model is not None, seconds, run)

    async def _load_tools(self) -> None:
        """Start the tools' servers before the case is timed. If one fails to start, each run says so in its notes."""
        unloaded = (tool for tool in blueprint_of(self.flow).tools if tool.parameters is None)
        await asyncio.gather(*(tool.load(60) for tool in unloaded), return_exceptions=True)


@asynccontextmanager
async def open_runner(suite: Suite, settings: Settings) -> AsyncIterator[Runner]:
    """Build the suite's workflow from the settings, and check every case. The settings' `db` and `app` are not used."""
    shipped = SHIPPED[suite.workflow]
    flow = shipped.build(settings)
    async with AsyncExitStack() as stack:
        fixture = await stack.enter_async_context(shipped.open_fixture(settings, sample=suite.sample))
        for case in suite.cases:
            try:
                _check(case, flow, fixture)
            except InvalidInput as error:
                raise InvalidInput(f"Case {case.id!r}: {error}") from None
        stack.push_async_callback(setup.close_tools, [blueprint_of(flow)])
        yield Runner(flow, settings, fixture)


def _check(case: Case, flow: Flow, fixture: Fixture) -> None:
    tools = [*case.expect.not_called, *(tool for tools in case.expect.called for tool in tools)]
    require_known("tool", tools, [tool.name for tool in blueprint_of(flow).tools])
    if not is_name(case.customer):
        raise InvalidInput("`customer` has a character that cannot be printed. Remove it.")
    fixture.check(case)
