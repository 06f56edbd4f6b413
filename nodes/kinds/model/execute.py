"""Runs the tool calls of one step."""

import asyncio
from collections.abc import Mapping, Sequence
from functools import partial
from time import monotonic
from typing import Any

from phasegate.core import events, telemetry
from phasegate.core.errors import ToolError
from phasegate.core.run import Source
from phasegate.core.text import clip, explain, redact
from phasegate.gating.calls import Call, Result
from phasegate.gating.gate import Admitted, admit
from phasegate.gating.grounding import Grounds
from phasegate.gating.tool_values import ToolOutput
from phasegate.gating.tools import RunnableTool
from phasegate.nodes import calling
from phasegate.nodes.step_context import StepContext
from phasegate.nodes.tools.callbacks import Finished, reported
from phasegate.nodes.tracebacks import where

RETRY_PAUSE_SECONDS = 0.1


async def execute(
    step: StepContext,
    calls: Sequence[Call],
    shown: Mapping[str, RunnableTool],
    grounds: Grounds,
    *,
    by: str,
    seconds: float,
    **beside: Any,
) -> list[Result]:
    """Put the calls through the gate, run those that it admits all at once, and journal each with its result.

    `beside` is what came with the calls in the model's answer. It is journalled with the first of them.
    """
    verdicts = admit(calls, shown, step.limits.calls, grounds)
    work = [_finish(step, verdict, seconds) for verdict in verdicts]
    finished = [await work[0]] if len(work) == 1 else await asyncio.gather(*work)
    finished[0][1].update(beside)
    for result, details in finished:
        details |= {"outcome": result.outcome, "result": result.text}
        step.work.record(events.ToolCalled(tool=result.tool, arguments=result.arguments, by=by, **details))
    worked = [(result, details) for result, details in finished if result.outcome == "ok"]
    sources = [Source(tool=result.tool, **each) for result, details in worked for each in details["sources"] or ()]
    step.work.keep_sources({result.tool for result, _ in worked}, sources)
    step.work.add_usage(tool_calls=sum(isinstance(verdict, Admitted) for verdict in verdicts))
    return [result for result, _ in finished]


async def _finish(step: StepContext, verdict: Admitted | Result, seconds: float) -> tuple[Result, dict[str, Any]]:
    """Return the call's result, and the details that go to the journal but not to the model."""
    if isinstance(verdict, Result):
        return verdict, {}
    name, began = verdict.tool.name, monotonic()
    about = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name}
    with telemetry.span(f"execute_tool {name}", about) as span:
        result, cause = await reported(verdict, partial(_run, step, verdict, seconds))
        telemetry.add_content(span, "gen_ai.tool.call.arguments", result.arguments)
        telemetry.add_content(span, "gen_ai.tool.call.result", result.text)
        if result.outcome != "ok":
            telemetry.fail(span, result.outcome)
    return result, {"ms": round((monotonic() - began) * 1000), "error": cause, "sources": [*verdict.sources] or None}


async def _run(step: StepContext, admitted: Admitted, seconds: float) -> Finished:
    tool, arguments, cause = admitted.tool, admitted.call.arguments, None
    room = step.limits.result_chars
    try:
        async with asyncio.timeout(allowed := min(tool.timeout, seconds)) as clock:
            value = await _with_retries(step, admitted)
        output = ToolOutput.of(value)
        result = Result(tool.name, arguments, "ok", clip(output.text, room), output.value, output.artifact)
    except ToolError as error:
        result = Result(tool.name, arguments, "failed", clip(redact(str(error)), room))
    except Exception as error:
        if clock.expired():
            result = Result(tool.name, arguments, "late", f"The tool did not answer within {allowed:.3g} seconds.")
        else:  # The exception's text is kept from the model, which might repeat it to anyone.
            result, cause = Result(tool.name, arguments, "failed", "The tool failed."), explain(error) + where(error)
    return result, cause


async def _with_retries(step: StepContext, admitted: Admitted) -> Any:
    for retry in range(admitted.tool.retries):
        try:
            return await _once(step, admitted)
        except ToolError:
            raise
        except Exception:
            await asyncio.sleep(RETRY_PAUSE_SECONDS * 2**retry)
    return await _once(step, admitted)


async def _once(step: StepContext, admitted: Admitted) -> Any:
    if admitted.takes_context:
        return await step.call(admitted.function, copy=True)
    return await calling.invoke(admitted.function)
