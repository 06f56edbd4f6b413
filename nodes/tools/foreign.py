"""Tools that were not declared with `@tool`, whose arguments are checked against their JSON Schema."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from phasegate.core.errors import ToolError
from phasegate.core.threads import in_thread
from phasegate.gating.schemas import Schema, simplify
from phasegate.gating.tools import RunnableTool

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool


@dataclass(eq=False, kw_only=True)
class ForeignTool(RunnableTool):
    invoke: Callable[[dict[str, Any]], Any]
    schema: Schema | None = None

    @property
    def parameters(self) -> Schema | None:
        return self.schema

    def bind(self, arguments: dict[str, Any]) -> tuple[Callable[..., Any], bool]:
        from jsonschema import Draft202012Validator
        from referencing import Registry

        if self.schema is None:
            return _unavailable, False
        required = self.schema.get("required", ())
        given = {name: value for name, value in arguments.items() if value is not None or name in required}
        closed = {"additionalProperties": False} | self.schema
        # An empty registry, so that a `$ref` in someone else's schema fetches nothing.
        errors = Draft202012Validator(closed, registry=Registry()).iter_errors(given)
        if found := [f"{'.'.join(map(str, error.path)) or 'arguments'}: {error.message}" for error in errors]:
            raise ToolError("; ".join(found[:10]))
        return partial(self.invoke, given), False


async def _unavailable() -> None:
    raise ToolError("The tool is not available now.")


def from_langchain(tool: "BaseTool") -> RunnableTool:
    from langchain_core.tools import BaseTool, ToolException
    from langchain_core.utils.function_calling import convert_to_openai_tool

    # LangChain would run a sync tool in the event loop's own pool, where one that hangs keeps the process alive.
    # Its guide has an async subclass define `_arun`.
    defines_async = any("_arun" in vars(kind) for kind in type(tool).__mro__ if kind is not BaseTool)
    is_sync = getattr(tool, "coroutine", True) is None or not defines_async

    async def invoke(arguments: dict[str, Any]) -> Any:
        try:
            return await (in_thread(partial(tool.invoke, arguments)) if is_sync else tool.ainvoke(arguments))
        except ToolException as error:
            raise ToolError(str(error)) from None

    schema = simplify(convert_to_openai_tool(tool)["function"]["parameters"])
    return ForeignTool(name=tool.name, description=tool.description, invoke=invoke, schema=schema)
