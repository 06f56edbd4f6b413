"""The shop's tools, declared to the engine with the benchmark's own names, descriptions and arguments."""

from collections.abc import Awaitable, Callable
from inspect import Parameter, Signature
from typing import Annotated, Any, TypeVar

from pydantic import Field

from benchmarks.tau.shop import ToolSpec
from phasegate import Call, Context, Tool, tool

C = TypeVar("C", bound=Context[Any, Any])
R = TypeVar("R")


def mirror(spec: ToolSpec, handle: Callable[[C, Call], Awaitable[R]]) -> Tool[C, R]:
    """A tool that looks like the shop's to the model, and hands each valid call to `handle`."""

    async def function(ctx: C, **arguments: object) -> R:
        return await handle(ctx, Call(spec.name, **arguments))

    hints: dict[str, Any] = {"ctx": Context}
    for name, field in spec.params.model_fields.items():
        hints[name] = Annotated[field.annotation, Field(description=field.description)]
    function.__doc__ = f"{spec.short_desc}\n\n{spec.long_desc}".strip()
    function.__annotations__ = hints
    vars(function)["__signature__"] = Signature([Parameter(name, Parameter.POSITIONAL_OR_KEYWORD) for name in hints])
    return tool(name=spec.name, retries=0)(function)
