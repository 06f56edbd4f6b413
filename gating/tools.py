"""Tools: functions that a model may call. A tool reads or proposes, so it is safe to repeat."""

import inspect
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Concatenate, Generic, Protocol, TypeVar, overload

from pydantic import ValidationError

from phasegate.core.context import Context
from phasegate.core.errors import ToolError, WorkflowError
from phasegate.core.jsontext import digest, problems
from phasegate.gating.arguments import decode_json_strings, validate, without_nulls
from phasegate.gating.grounding import Markers
from phasegate.gating.schemas import Schema
from phasegate.gating.tool_signature import Arguments, ToolSignature, UndefinedType, innermost
from phasegate.gating.tool_values import collecting

C_contra = TypeVar("C_contra", contravariant=True)
R_co = TypeVar("R_co", covariant=True)
C = TypeVar("C", bound=Context[Any, Any])
R = TypeVar("R")

When = Callable[[Any], bool | Awaitable[bool]]


@dataclass(eq=False, kw_only=True)
class Tool(ABC, Generic[C_contra, R_co]):
    """A function that a model may call. Make one with `@tool` or `McpServer.tool`.

    In a type annotation, `Tool[Ctx, int]` is a tool that takes the context `Ctx` and returns an `int`.

    Attributes:
        name: The name by which the model calls it.
        description: What the model is told about it.
        timeout: The most seconds that a call may take, including its retries.
        retries: How many times a call is repeated after an exception other than ToolError.
        when: A function of the context. While it returns False, the tool is neither shown nor run.
    """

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
    has_artifact: bool = False
    reports_to_callbacks: bool = False
    """Whether the tool tells LangChain's callbacks of its calls by itself."""

    @property
    def markers(self) -> Markers:
        """What its arguments are tied to."""
        return {}

    def argument_name(self, field: str) -> str:
        """The model's name for a field of the arguments."""
        return field

    @abstractmethod
    def bind(self, arguments: dict[str, Any]) -> tuple[Callable[..., Any], bool]:
        """Return the call to make, and whether it takes a context. Raises ToolError for wrong arguments."""

    def check(self) -> None:
        """Raise WorkflowError if the tool is still unusable when its workflow is built."""

    async def load(self, seconds: float) -> None:
        """Fetch the description of a tool that lives elsewhere."""

    async def close(self) -> None:
        """Close whatever `load` opened."""


@dataclass(eq=False, kw_only=True)
class FunctionTool(RunnableTool):
    function: Callable[..., Any]

    def __post_init__(self) -> None:
        super().__post_init__()
        self.signature = ToolSignature(self.name, self.function)
        with suppress(UndefinedType):  # The type may be defined later. Building the workflow checks again.
            self.check()

    @property
    def parameters(self) -> Schema:
        return self._arguments.schema

    @property
    def markers(self) -> Markers:
        return self._arguments.markers

    def argument_name(self, field: str) -> str:
        return self._arguments.names.get(field, field)

    def check(self) -> None:
        _ = self._arguments

    def bind(self, arguments: dict[str, Any]) -> tuple[Callable[..., Any], bool]:
        model, schema = self._arguments.model, self._arguments.schema
        try:
            valid = validate(model, without_nulls(arguments, schema))
        except ValidationError as error:
            if (decoded := decode_json_strings(arguments, schema)) != arguments:
                return self.bind(decoded)
            raise ToolError(problems(error)) from None
        values = {self._arguments.names[key]: value for key, value in valid}
        return partial(collecting(self.function), **values), self.signature.takes_context

    @cached_property
    def _arguments(self) -> Arguments:
        return self.signature.arguments()


def name_for_models(name: str) -> str:
    """Respell a name from elsewhere, such as `orders.search`, in the 64 characters that every provider allows."""
    allowed = re.sub("[^A-Za-z0-9_-]", "__", name)
    return allowed if len(allowed) <= 64 and name.isascii() else f"{allowed[:55]}_{digest(name)[:8]}"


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
    """Make a function into a tool that a model may call. Write `@tool`, or `@tool(timeout=5)` to give options.

    The model sees the function's name, docstring and typed arguments. If the first argument is `ctx`, or has a
    `Context` type, the engine supplies it, with a copy of the state. A tool may be run more than once, so it should
    only read or propose. To tell the model why a call failed, raise ToolError. Other exceptions go to the journal only.

    Args:
        function: A function or generator, plain or async. A bound method, a partial or a callable object will do
            too. The items of a generator are collected into a list.
        name: The name that the model sees, of up to 64 letters, digits, `_` and `-`. The default is the function's.
        timeout: The most seconds that a call may take, including its retries.
        retries: How many times to repeat a call after an exception other than ToolError, from 0 to 10.
        when: A function of the context. While it returns False, the tool is neither shown nor run.

    Raises:
        WorkflowError: If an argument has no type, or one that JSON cannot carry; if the function is an unbound
            method; or if `name`, `timeout` or `retries` is out of range.
    """

    def declare(function: Callable[..., Any]) -> Tool[Any, Any]:
        function = function.__func__ if isinstance(function, classmethod | staticmethod) else function
        if not callable(function):
            raise WorkflowError('@tool takes a function. To give the tool a name, write @tool(name="...").')
        named = function if hasattr(function, "__name__") else innermost(function)
        described: Any = function if isinstance(function, partial) and "__doc__" in vars(function) else named
        if not (hasattr(described, "__name__") or described.__doc__):
            described = type(described).__call__
        return FunctionTool(
            name=name or getattr(named, "__name__", type(named).__name__),
            description=inspect.getdoc(described) or "",
            timeout=timeout,
            retries=retries,
            when=when,
            function=function,
        )

    return declare if function is None else declare(function)
