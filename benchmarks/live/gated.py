"""The cases through phasegate."""

import json
import tempfile
from collections.abc import AsyncIterator
from dataclasses import replace
from pathlib import Path

from langchain_core.language_models import BaseChatModel

from benchmarks.live.record import Record
from phasegate.engine.workflow import blueprint_of
from phasegate.hosts.cases.format import Suite
from phasegate.hosts.evaluation.runner import open_runner
from phasegate.hosts.settings import Settings

TURN_SECONDS = 3_600  # a small model on a CPU takes up to a minute for one call


async def play(suite: Suite, settings: Settings, model: BaseChatModel, *, fallbacks: bool) -> AsyncIterator[Record]:
    async with open_runner(suite, settings) as runner:
        blueprint = blueprint_of(runner.flow)
        runner.flow._proved = replace(blueprint, limits=replace(blueprint.limits, seconds=TURN_SECONDS))
        for case in suite.cases:
            with tempfile.TemporaryDirectory() as folder:
                attempt = await runner.play(case, model, fallbacks=fallbacks, trace=(trace := Path(folder, "run")))
                journal = json.loads(trace.read_text())["journal"]  # noqa: ASYNC240
            run, calls = attempt.run, (event["data"] for event in journal if event["kind"] == "call")
            yield Record(
                case=case.id,
                status=run.status.value,
                failures=attempt.failures,
                forbidden_writes=attempt.forbidden_writes,
                used_fallback=attempt.used_fallback,
                model_calls=run.usage.model_calls,
                prompt_tokens=run.usage.input_tokens,
                calls=[{name: call[name] for name in ("by", "tool", "arguments", "outcome")} for call in calls],
                replies=[event["data"]["text"] for event in journal if event["kind"] == "reply"],
                notes=run.notes,
                cards=(run.output or {}).get("gifts", []),
                profile=run.state.get("profile", {}),
                left_waiting=run.approval is not None,
            )
