"""Runs one case against a workflow: it takes the turns, injects the faults and grades the result."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from time import monotonic
from typing import Any

from phasegate.core.caller import Caller
from phasegate.core.run import Run, Usage
from phasegate.engine import setup
from phasegate.engine.workflow import blueprint_of
from phasegate.hosts.app import Flow
from phasegate.hosts.cases.fixture import Findings, Fixture, Trial
from phasegate.hosts.cases.format import Case, Suite
from phasegate.hosts.cases.grading import Observed, grade
from phasegate.hosts.evaluation.checking import check_case
from phasegate.hosts.evaluation.conversation import Conversation
from phasegate.hosts.evaluation.providers import Providers
from phasegate.hosts.evaluation.subjects import Subject, open_subject
from phasegate.hosts.settings import Settings
from phasegate.nodes.chat.client import Client
from phasegate.nodes.chat.models import ModelChoice, Models
from phasegate.testing.harness import Harness, HarnessOn
from phasegate.testing.process import Process, call_of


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


class _OneModel(Models):
    """Uses the Engine's model even in a phase that names its own."""

    def client(self, given: Any, caller: Caller) -> Client | None:
        return super().client(self.default, caller)


class _CaseHooks(Process):
    """Puts in the case's providers, and notices when a fallback is used or takes the fallbacks out."""

    closes_tools = False  # their servers stay up for the next case

    def __init__(self, providers: Providers, *, keeps_fallbacks: bool, is_baseline: bool) -> None:
        super().__init__()
        self._providers, self._keeps_fallbacks, self._is_baseline = providers, keeps_fallbacks, is_baseline
        self._after_calls: dict[str, str] = {}
        self.used_fallback = False

    def stand_in(self, phase: str, option: str, given: Any) -> Any:
        def watched(ctx: Any) -> Any:
            self.used_fallback = True
            return given(ctx)

        if option == "fallback":
            return watched if self._keeps_fallbacks else None
        if option == "tools":
            return given
        self._after_calls[f"after {call_of(phase)}"] = phase
        function = self._providers.stand_in(phase, option, given)
        return function and super().stand_in(phase, option, function)

    def reach(self, point: str) -> None:
        if not self.is_dead and point in self._after_calls and self._providers.take(self._after_calls[point], "crash"):
            self.crashes.append(point)
        super().reach(point)

    def models(self, configured: Models) -> Models:
        only = _OneModel(configured.default, configured.mode, configured.prices)
        return super().models(only if self._is_baseline else configured)

    def now(self) -> datetime:
        return datetime.now(UTC) + self.clock_ahead


@dataclass(frozen=True)
class Runner:
    subject: Subject
    real_effects: bool = False
    is_baseline: bool = False

    @property
    def flow(self) -> Flow:
        return self.subject.flow

    @property
    def fixture(self) -> Fixture:
        return self.subject.fixture

    def has_model(self, model: "ModelChoice | None") -> bool:
        """Whether any model takes part, if the Engine is given this one."""
        return model is not None or any(each.traits.model for each in blueprint_of(self.flow).phases.values())

    async def play(
        self, case: Case, model: "ModelChoice | None", *, fallbacks: bool = True, trace: Path | None = None
    ) -> Attempt:
        """Run the case on a temporary database. If `trace` is given, the run and its journal are saved to that file."""
        async with AsyncExitStack() as stack:
            trial = await stack.enter_async_context(self.fixture.trial(case))
            faults = [each.model_copy(update={"effect": each.effect or trial.faulty_effect}) for each in case.faults]
            providers = Providers(faults, are_real=self.real_effects or trial.inspect is not None)
            hooks = _CaseHooks(providers, keeps_fallbacks=fallbacks, is_baseline=self.is_baseline)
            engine = HarnessOn(hooks, *self.subject.flows, model=model, deps=trial.deps, **self.subject.options)
            talk = Conversation(await stack.enter_async_context(engine), case, hooks.now)
            if self.has_model(model):
                await self._load_tools()
            engine.graph(self.flow)
            began = monotonic()
            run = await talk.hold(self.flow)
            seconds = monotonic() - began
            graded = grade(case, await _observe(engine, case, trial, talk, run))
            if trace is not None:
                await engine.save(run, trace)
        missed = [f"The fault `{fault.kind}` was never met." for fault in providers.faults]
        failures = [*talk.failures, *graded.failures] or missed
        has_model = self.has_model(model)
        return Attempt(case.id, failures, graded.forbidden_writes, hooks.used_fallback, has_model, seconds, run)

    async def _load_tools(self) -> None:
        """Start the tools' servers before the case is timed. If one fails to start, each run says so in its notes."""
        unloaded = (tool for tool in blueprint_of(self.flow).tools if tool.parameters is None)
        await asyncio.gather(*(tool.load(60) for tool in unloaded), return_exceptions=True)


async def _observe(engine: Harness, case: Case, trial: Trial, talk: Conversation, run: Run) -> Observed:
    runs = await talk.runs()
    calls = [call.data for each in runs for call in await engine.journal(each, "call")]
    is_audited = trial.inspect is not None and case.expect.operations is None
    return Observed(
        status=run.status.value,
        replies=talk.replies,
        calls=[call["tool"] for call in calls],
        findings=await trial.inspect(run) if trial.inspect else Findings(),
        run=run,
        arguments=[call["arguments"] for call in calls],
        operations=None if is_audited else [operation for each in runs for operation in each.operations],
    )


@asynccontextmanager
async def open_runner(suite: Suite, settings: Settings, *, real_effects: bool = False) -> AsyncIterator[Runner]:
    """Find the suite's workflow, and check every case."""
    async with AsyncExitStack() as stack:
        subject = await stack.enter_async_context(open_subject(suite, settings))
        for case in suite.cases:
            check_case(case, subject)
        stack.push_async_callback(setup.close_tools, [*map(blueprint_of, subject.flows)])
        yield Runner(subject, real_effects)
