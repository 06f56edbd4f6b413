"""Tools: functions that a model may call. A tool reads or proposes, so it is safe to repeat."""

import inspect
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Annotated, Any, Concatenate, Generic, Protocol, TypeVar, get_origin, get_type_hints, overload

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, ValidationError, create_model

from phasegate.core.context import Context
from phasegate.core.errors import ToolError, WorkflowError
from phasegate.core.jsontext import problems
from phasegate.gating.schemas import Schema, simplify

C_contra = TypeVar("C_contra", contravariant=True)
R_co = TypeVar("R_co", covariant=True)
C = TypeVar("C", bound=Context[Any, Any])
R = TypeVar("R")

_annotated: Any = Annotated  # subscripted with values, which a type checker would take for types

When = Callable[[Any], bool | Awaitable[bool]]


@dataclass(eq=False, kw_only=True)
class Tool(ABC, Generic[C_contra, R_co]):
    """Made by `@tool` or `McpServer.tool`. Its type names the context that it takes and the result that it gives."""

    name: str
    description: str
    timeout: float = 30
    retries: int = 1
    when: When | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", self.name):
            raise WorkflowError(f"Tool {self.name!r} needs a name of up to 64 letters, digits, `_` and `-`.")
        if not (0 < self.timeout < math.inf and 0 <= self.retries <= 10):
            raise WorkflowError(f"Tool {self.name!r} needs a timeout above zero, and from 0 to 10 retries.")

    @property
    @abstractmethod
    def parameters(self) -> Schema | None:
        """The JSON Schema of the arguments. It is None for a tool on a server, until a run has asked the server."""


@dataclass(eq=False, kw_only=True)
class RunnableTool(Tool[Any, Any]):
    """What the engine needs of every tool. It is apart from `Tool` so that these methods are not public."""

    is_remote: bool = False

    @abstractmethod
    def bind(self, arguments: dict[str, Any]) -> tuple[Callable[..., Any], bool]:
        """The call to make, and whether it takes a context. Raises ToolError for wrong arguments."""

    async def load(self, seconds: float) -> None:
        """Fetch the description of a tool that lives elsewhere."""

    async def close(self) -> None:
        """Let go of what `load` opened."""


@dataclass(eq=False, kw_only=True)
class FunctionTool(RunnableTool):
    function: Callable[..., Any]

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            self._takes_context, self._arguments = _read_signature(self.function)
            self._parameters = simplify(self._arguments.model_json_schema())
        except (NameError, PydanticUserError) as error:
            cause = str(error).partition("\n")[0]
            raise WorkflowError(f"Tool {self.name!r} has an argument that JSON cannot carry: {cause}") from None

    @property
    def parameters(self) -> Schema:
        return self._parameters

    def bind(self, arguments: dict[str, Any]) -> tuple[Callable[..., Any], bool]:
        # Models write null for an argument that they mean to leave out.
        given = {name: value for name, value in arguments.items() if value is not None or name not in self._optional}
        try:
            valid = self._arguments.model_validate(given)
        except ValidationError as error:
            raise ToolError(problems(error)) from None
        fields = self._arguments.model_fields
        return partial(self.function, **{str(fields[key].alias): value for key, value in valid}), self._takes_context

    @cached_property
    def _optional(self) -> set[str | None]:
        return {field.alias for field in self._arguments.model_fields.values() if not field.is_required()}


def _read_signature(function: Callable[..., Any]) -> tuple[bool, type[BaseModel]]:
    hints = get_type_hints(function, include_extras=True)
    parameters = list(inspect.signature(function).parameters.values())
    first = hints.get(parameters[0].name, Context if parameters[0].name == "ctx" else None) if parameters else None
    takes_context = (get_origin(first) or first) is Context
    fields: dict[str, Any] = {}
    for number, parameter in enumerate(parameters[takes_context:]):
        if parameter.name not in hints or parameter.kind not in (
            parameter.POSITIONAL_OR_KEYWORD,
            parameter.KEYWORD_ONLY,
        ):
            raise WorkflowError(f"Tool {function.__name__!r}: make `{parameter.name}` a named argument with a type.")
        # Aliased, so that an argument may have a name that BaseModel uses, such as `json` or `copy`.
        hint = _annotated[hints[parameter.name], Field(alias=parameter.name)]
        fields[f"argument_{number}"] = (hint, ... if parameter.default is parameter.empty else parameter.default)
    return takes_context, create_model("Arguments", __config__=ConfigDict(extra="forbid"), **fields)


class Decorator(Protocol):
    @overload
    def __call__(self, function: Callable[Concatenate[C, ...], Awaitable[R]], /) -> Tool[C, R]: ...
    @overload
    def __call__(self, function: Callable[Concatenate[C, ...], R], /) -> Tool[C, R]: ...
    @overload
    def __call__(self, function: Callable[..., Awaitable[R]], /) -> Tool[Any, R]: ...
    @overload
    def __call__(self, function: Callable[..., R], /) -> Tool[Any, R]: ...


@overload
def tool(function: Callable[Concatenate[C, ...], Awaitable[R]], /) -> Tool[C, R]: ...
@overload
def tool(function: Callable[Concatenate[C, ...], R], /) -> Tool[C, R]: ...
@overload
def tool(function: Callable[..., Awaitable[R]], /) -> Tool[Any, R]: ...
@overload
def tool(function: Callable[..., R], /) -> Tool[Any, R]: ...
@overload
def tool(*, name: str | None = None, timeout: float = 30, retries: int = 1, when: When | None = None) -> Decorator: ...
def tool(
    function: Callable[..., Any] | None = None,
    /,
    *,
    name: str | None = None,
    timeout: float = 30,
    retries: int = 1,
    when: When | None = None,
) -> Any:
    """Make a function a tool. The model sees its name, docstring and arguments, less a leading `ctx`.

    An exception is retried `retries` times, all within `timeout` seconds. It is hidden while `when(ctx)` is false.
    """

    def declare(function: Callable[..., Any]) -> Tool[Any, Any]:
        return FunctionTool(
            name=name or function.__name__,
            description=inspect.getdoc(function) or "",
            timeout=timeout,
            retries=retries,
            when=when,
            function=function,
        )

    return declare if function is None else declare(function)
