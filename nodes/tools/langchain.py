"""Runs a LangChain tool as one of ours."""

import inspect
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, cast, get_args, get_origin, get_type_hints
from uuid import uuid4

from pydantic import BaseModel, ValidationError

from phasegate.core.errors import ToolError, WorkflowError
from phasegate.core.jsontext import problems
from phasegate.core.text import listed
from phasegate.core.threads import in_thread
from phasegate.gating.arguments import validate
from phasegate.gating.grounding import Markers, finding_markers, require_no_iterable
from phasegate.gating.tool_values import ToolOutput, as_text
from phasegate.gating.tools import RunnableTool, name_for_models
from phasegate.nodes.tools.foreign import ForeignTool

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool


def from_langchain(tool: "BaseTool") -> RunnableTool:
    """Raises WorkflowError if the tool needs an argument that only LangGraph's ToolNode can inject."""
    from langchain_core.tools import InjectedToolCallId
    from langchain_core.utils.function_calling import convert_to_openai_tool

    injected = [*_injected_arguments(tool)]
    call_ids = {name for name, marker, _ in injected if issubclass(marker, InjectedToolCallId)}
    if missing := {name for name, _, is_required in injected if is_required} - call_ids:
        raise WorkflowError(
            f"The LangChain tool {tool.name!r} needs {listed(f'`{name}`' for name in sorted(missing))} to be "
            "injected, which phasegate does not do. Declare the function with phasegate's @tool instead, give it "
            "`ctx` as its first argument, and read ctx.state, ctx.deps or ctx.caller."
        )
    ours = _LangChainTool(
        name=name_for_models(tool.name),
        description=tool.description,
        invoke=partial(_invoke, tool, needs_call_id=bool(call_ids)),
        has_artifact=tool.response_format == "content_and_artifact",
        tool=tool,
        call_ids=call_ids,
    )
    fresh = tool.model_copy(update={"description": tool.description})  # a tool remembers its schema until it changes
    with finding_markers() as ours.found_markers:
        ours.set_schema(convert_to_openai_tool(fresh)["function"]["parameters"])
    if ours.found_markers:
        require_no_iterable(tool.name, getattr(tool.args_schema, "__pydantic_core_schema__", None))
    return ours


@dataclass(eq=False, kw_only=True)
class _LangChainTool(ForeignTool):
    tool: "BaseTool" = field(repr=False)
    call_ids: set[str]
    reports_to_callbacks: bool = True
    found_markers: Markers = field(default_factory=dict)

    @property
    def markers(self) -> Markers:
        return self.found_markers

    def checked(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Apply the tool's own validators too, so that the model learns which argument broke which rule."""
        from langchain_core.tools import ToolException

        given = super().checked(arguments)
        model: Any = self.tool.args_schema
        if not isinstance(model, type):
            return given
        whole = given | dict.fromkeys(self.call_ids, "")
        try:
            if not issubclass(model, BaseModel):  # It is a model of Pydantic 1.
                cast("Any", model).parse_obj(whole)
                return given
            with suppress(ValidationError):
                model.model_validate(whole)
                return given
            # LangChain will validate again, and a strict model then needs a date where the model wrote a string.
            valid = validate(model, whole)
            return given | {name: value for name, value in valid if name in given}
        except ToolException as error:
            raise ToolError(_worded(self.tool.handle_tool_error, error, str(error))) from None
        except ValueError as error:
            plain = problems(error) if isinstance(error, ValidationError) else " ".join(str(error).split())
            raise ToolError(_worded(self.tool.handle_validation_error, error, plain)) from None


async def _invoke(tool: "BaseTool", arguments: dict[str, Any], *, needs_call_id: bool) -> Any:
    from langchain_core.messages import ToolMessage
    from langchain_core.tools import ToolException
    from langgraph.types import Command

    # With these options LangChain would drop the artifact, and report a handled error as a success.
    plain = {"response_format": "content", "handle_tool_error": False, "handle_validation_error": False}
    changes = {option: value for option, value in plain.items() if getattr(tool, option) not in (value, None)}
    runnable = tool.model_copy(update=changes) if changes and not needs_call_id else tool
    # A whole tool call gets its result back as text, so use that form only for a tool that needs the call's id.
    call = {"type": "tool_call", "name": tool.name, "args": arguments, "id": uuid4().hex}
    given = call if needs_call_id else arguments
    try:
        # LangChain would run a sync tool in the event loop's own pool, where one that hangs keeps the process alive.
        result = await (in_thread(partial(runnable.invoke, given)) if _is_sync(tool) else runnable.ainvoke(given))
    except ToolException as error:
        raise ToolError(_worded(tool.handle_tool_error, error, str(error))) from None
    except ValidationError as error:
        if not tool.handle_validation_error:
            raise
        raise ToolError(_worded(tool.handle_validation_error, error, problems(error))) from None
    if isinstance(result, Command):
        raise WorkflowError(
            f"The tool {tool.name!r} returned a LangGraph Command. Return a value, and change the state in the "
            "phase's function."
        )
    if isinstance(result, ToolMessage):
        if result.status == "error":
            raise ToolError(as_text(result.content))
        return ToolOutput(result.content, as_text(result.content), result.artifact)
    if tool.response_format != "content_and_artifact":
        return result
    if not (isinstance(result, tuple) and len(result) == 2):
        raise WorkflowError(f"The tool {tool.name!r} must return a tuple of its content and its artifact.")
    return ToolOutput(result[0], as_text(result[0]), result[1])


def _worded(handler: object, error: Exception, default: str) -> str:
    """Apply `handle_tool_error` or `handle_validation_error`, each of which is a flag, a text or a function."""
    return as_text(handler(error)) if callable(handler) else handler if isinstance(handler, str) else default


def _is_sync(tool: "BaseTool") -> bool:
    from langchain_core.tools import BaseTool

    # LangChain's guide has an async subclass define `_arun`.
    defines_async = any("_arun" in vars(kind) for kind in type(tool).__mro__ if kind is not BaseTool)
    return getattr(tool, "coroutine", True) is None or not defines_async


def _injected_arguments(tool: "BaseTool") -> Iterator[tuple[str, type, bool]]:
    """Each injected argument's name, the class that marks it, and whether it is required."""
    if isinstance(tool.args_schema, type) and issubclass(tool.args_schema, BaseModel):
        for name, info in tool.args_schema.model_fields.items():
            yield from ((name, marker, info.is_required()) for marker in _markers(info.rebuild_annotation()))
    # An explicit `args_schema` may leave them out, so read the function too.
    function = getattr(tool, "func", None) or getattr(tool, "coroutine", None) or tool._run  # noqa: SLF001
    with suppress(NameError, TypeError, ValueError):
        hints = get_type_hints(function, include_extras=True)
        for name, parameter in inspect.signature(function).parameters.items():
            yield from ((name, marker, parameter.default is parameter.empty) for marker in _markers(hints.get(name)))


def _markers(hint: Any) -> list[type]:
    from langchain_core.tools import InjectedToolArg

    parts = (get_origin(hint) or hint, *get_args(hint)[1:])
    classes = [part if isinstance(part, type) else type(part) for part in parts]
    # ToolRuntime is known by its name, because importing it would load all of LangGraph's prebuilt agents.
    return [
        kind
        for kind in classes
        if any(base is InjectedToolArg or base.__name__ == "ToolRuntime" for base in kind.__mro__)
    ]
