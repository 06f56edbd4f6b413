"""The gate, which decides whether a call may run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from phasegate.core.errors import ToolError
from phasegate.core.text import clip, listed
from phasegate.gating.calls import Call, Result, UnreadableCall
from phasegate.gating.tools import RunnableTool


@dataclass(frozen=True)
class Admitted:
    call: Call
    tool: RunnableTool
    function: Callable[..., Any]
    takes_context: bool


def admit(calls: Sequence[Call], shown: Mapping[str, RunnableTool], limit: int) -> list[Admitted | Result]:
    """Admit or refuse each call. One refusal stands for all that are over the limit."""
    verdicts = [_admit(call, shown) for call in calls[:limit]]
    if over := calls[limit:]:
        verdicts.append(_refuse(over[0], f"A step may make {limit} calls, so the last {len(over)} did not run."))
    return verdicts


def _admit(call: Call, shown: Mapping[str, RunnableTool]) -> Admitted | Result:
    tool = shown.get(call.tool)
    if tool is None:  # the same words whether or not another phase has such a tool
        return _refuse(call, f"There is no such tool here. The tools that you can use: {listed(shown)}.")
    if isinstance(call, UnreadableCall):
        return _refuse(call, f"{call.fault} Call the tool again.")
    try:
        return Admitted(call, tool, *tool.bind(call.arguments))
    except ToolError as error:
        return _refuse(call, f"Wrong arguments. {clip(str(error), 1_000)}. Correct them and call the tool again.")


def _refuse(call: Call, reason: str) -> Result:
    return Result(call.tool, call.arguments, "refused", reason)
