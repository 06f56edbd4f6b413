"""The gate, which decides whether a call may run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from phasegate.core.errors import ToolError
from phasegate.core.jsontext import dumps
from phasegate.core.text import clip, listed, redact
from phasegate.gating.calls import Call, Result, UnreadableCall, exact_arguments
from phasegate.gating.grounding import Grounds
from phasegate.gating.tools import FunctionTool, RunnableTool, name_for_models


@dataclass(frozen=True)
class Admitted:
    call: Call
    tool: RunnableTool
    function: Callable[..., Any]
    takes_context: bool
    sources: Sequence[dict[str, Any]] = ()
    """Where each grounded argument came from."""


def admit(
    calls: Sequence[Call], shown: Mapping[str, RunnableTool], limit: int, grounds: Grounds | None = None
) -> list[Admitted | Result]:
    """Admit or refuse each call. One refusal stands for all that are over the limit."""
    verdicts = [_admit(call, shown, grounds or Grounds()) for call in calls[:limit]]
    if over := calls[limit:]:
        verdicts.append(_refuse(over[0], f"A step may make {limit} calls, so the last {len(over)} did not run."))
    return verdicts


def _admit(call: Call, shown: Mapping[str, RunnableTool], grounds: Grounds) -> Admitted | Result:
    # An MCP server's descriptions refer to its tools by their own names, such as `orders.search`.
    tool = shown.get(name_for_models(call.tool))
    if tool is None:  # The words are the same whether or not another phase has such a tool.
        return _refuse(call, f"There is no such tool here. The tools that you can use: {listed(shown)}.")
    if isinstance(call, UnreadableCall):
        return _refuse(call, f"{call.fault} Call the tool again.")
    arguments = exact_arguments(call) if isinstance(tool, FunctionTool) else call.arguments
    try:
        with grounds.checking() as found:
            bound = tool.bind(arguments)
        sources = {dumps(each): each | {"argument": tool.argument_name(each["argument"])} for each in found}
        return Admitted(call, tool, *bound, [*sources.values()])
    except ToolError as error:
        fault = clip(redact(str(error)), 1_000).rstrip(".")
        return _refuse(call, f"Wrong arguments. {fault}. Correct them and call the tool again.")
    except Exception as error:  # A bug in one of the tool's validators fails this call, like a bug in its body.
        return Admitted(call, tool, partial(_fail, error), takes_context=False)


async def _fail(error: Exception) -> None:
    raise error


def _refuse(call: Call, reason: str) -> Result:
    return Result(call.tool, call.arguments, "refused", reason)
