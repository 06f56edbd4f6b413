"""Runs a suite under each spec (a set of settings to compare), and under a baseline model that does nothing."""

import json
import platform
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from phasegate.core.errors import InvalidInput
from phasegate.core.jsontext import digest
from phasegate.core.limits import Price
from phasegate.engine.workflow import blueprint_of
from phasegate.hosts.cases.format import Suite
from phasegate.hosts.evaluation.report import Json, summarise
from phasegate.hosts.evaluation.runner import Attempt, Runner, open_runner
from phasegate.hosts.settings import Settings
from phasegate.hosts.shipped import SHIPPED

BASELINE = "do-nothing"
_PACKAGES = ("phasegate", "langgraph", "langchain-core", "langchain-openai")


@dataclass(frozen=True)
class Spec:
    name: str | None
    """None if neither a file nor a model's name tells it apart."""
    settings: Settings
    model: BaseChatModel | None
    """The model that the settings name. Without one, the user's own Engine keeps its model."""


class IdleModel(BaseChatModel):
    """The baseline model, which chats and never calls a tool."""

    model_name: str = BASELINE

    def bind_tools(self, tools: Sequence[Any], **_: Any) -> "IdleModel":
        return self

    @property
    def _llm_type(self) -> str:
        return BASELINE

    def _generate(self, *_: Any, **__: Any) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=AIMessage("Thank you for writing. How can I help?"))])


async def compare(
    suite: Suite,
    specs: Sequence[Spec],
    *,
    repeats: int = 1,
    fallbacks: bool = True,
    real_effects: bool = False,
    folder: Path | None = None,
    progress: Callable[[Spec, Attempt], object] = lambda spec, attempt: None,
) -> Json:
    """Run the suite and return the report. With `folder`, also save it as report.json with each attempt's trace."""
    async with AsyncExitStack() as stack:
        opened = (open_runner(suite, spec.settings, real_effects=real_effects) for spec in specs)
        runners = [await stack.enter_async_context(each) for each in opened]
        models = [spec.model or runner.subject.model for spec, runner in zip(specs, runners, strict=True)]
        if not fallbacks and not all(map(Runner.has_model, runners, models)):
            raise InvalidInput(
                "With no model and no fallbacks, nothing can run. Set PHASEGATE_MODEL, or allow fallbacks."
            )
        if folder is not None:
            _prepare(folder)
        attempts: list[list[Attempt]] = [[] for _ in specs]
        for repeat in range(1, repeats + 1):
            for case in suite.cases:  # The specs take turns, so that a slow minute at a provider affects them equally.
                for number, (spec, runner, model) in enumerate(zip(specs, runners, models, strict=True)):
                    trace = folder and folder / f"spec-{number + 1}" / f"{case.id}.{repeat}.json"
                    attempts[number].append(await runner.play(case, model, fallbacks=fallbacks, trace=trace))
                    progress(spec, attempts[number][-1])
        baseline = await _do_nothing(suite, runners[0])
    results = [
        _describe(spec, suite, runner) | summarise(made)
        for spec, runner, made in zip(specs, runners, attempts, strict=True)
    ]
    report = {
        "passed": sum(each["passed"] for each in results),
        "total": sum(each["total"] for each in results),
        "workflow": runners[0].flow.name,
        "effects": "sandbox" if runners[0].subject.is_shipped else "real" if real_effects else "simulated",
        "repeats": repeats,
        "fallbacks": fallbacks,
        "specs": results,
        "baseline": {"name": BASELINE} | summarise(baseline),
        "versions": _versions(suite, runners[0]),
        "finished_at": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    if folder is not None:
        _keep(report, suite, folder)
    return report


async def _do_nothing(suite: Suite, runner: Runner) -> list[Attempt]:
    """The baseline never makes a real write."""
    options = {"mode": "tools", "prices": {**runner.subject.options["prices"], BASELINE: Price(0, 0)}}
    idle = Runner(replace(runner.subject, options=options), is_baseline=True)
    return [await idle.play(case, IdleModel(), fallbacks=False) for case in suite.cases]


def _describe(spec: Spec, suite: Suite, runner: Runner) -> Json:
    name, subject = runner.flow.name, runner.subject
    unused = {name: SHIPPED[name].unused_settings(sample=suite.sample)} if subject.is_shipped else {}
    used = spec.settings.model_dump(mode="json", include={"model", *(unused or ["app"])}, exclude=unused)
    return {
        "name": spec.name or ("the app's model" if runner.has_model(subject.model) else "no model"),
        "settings": used,
    }


def _versions(suite: Suite, runner: Runner) -> Json:
    return {name: version(name) for name in _PACKAGES} | {
        "python": platform.python_version(),
        "workflow": runner.flow.version,
        "workflow_shape": blueprint_of(runner.flow).shape,
        "cases": digest(suite.model_dump(mode="json", exclude_defaults=True))[:12],
    }


def _prepare(folder: Path) -> None:
    """Check the output folder before any model call costs money, and refuse to overwrite an earlier report."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise InvalidInput(f"{folder} is not empty. Name a new folder for the output.")
        (folder / "spec-1").mkdir()
    except OSError as error:
        raise InvalidInput(f"{folder} cannot be written: {error.strerror}. Name another folder.") from None


def _keep(report: Json, suite: Suite, folder: Path) -> None:
    (folder / "report.json").write_text(json.dumps(report, indent=1) + "\n")
    (folder / "cases.json").write_text(json.dumps(suite.model_dump(mode="json", exclude_unset=True), indent=1) + "\n")
