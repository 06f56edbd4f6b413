"""Tool calls and their results."""

import base64
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, overload

from pydantic import BaseModel

from phasegate.core.jsontext import parse
from phasegate.core.text import MAX_MESSAGE
from phasegate.gating.tool_values import as_json
from phasegate.gating.tools import Tool, name_for_models

R = TypeVar("R")


class Call:
    """A request to run a tool, as a fallback or a scripted model makes it: `Call(search, query="tea")`.

    It passes through the same gate as a real model's call, so a wrong name or argument is refused there.

    Args:
        tool: The tool, or its name.
        arguments: The tool's arguments. They are kept as JSON data, so a Pydantic model becomes a dict.

    Attributes:
        tool: The tool's name.
        arguments: The arguments, as JSON data.
    """

    def __init__(self, tool: Tool[Any, Any] | str, /, **arguments: object) -> None:
        self.tool = tool if isinstance(tool, str) else tool.name
        self.arguments: dict[str, Any] = {
            name: _encoded(value, tool, name) if isinstance(value, bytes) else as_json(value)
            for name, value in arguments.items()
        }
        self._binary = {
            name: value
            for name, value in arguments.items()
            if _holds_bytes(value) and (not isinstance(value, bytes) or _format(tool, name) == "binary")
        }

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Call) and _compared(self) == _compared(other)

    def __repr__(self) -> str:
        return f"Call({', '.join([repr(self.tool), *(f'{k}={v!r}' for k, v in self.arguments.items())])})"


def exact_arguments(call: Call) -> dict[str, Any]:
    """The call's arguments, with the original of each one that holds bytes, since JSON may have changed those."""
    return call.arguments | deepcopy(call._binary)  # noqa: SLF001 - it is private to keep it out of the public names


def _compared(call: Call) -> dict[str, Any]:
    return {name: value for name, value in vars(call).items() if name != "_binary"}


def _holds_bytes(value: object) -> bool:
    if isinstance(value, BaseModel | Mapping):
        return any(map(_holds_bytes, dict(value).values()))
    return any(map(_holds_bytes, value)) if isinstance(value, list | tuple | Set) else isinstance(value, bytes)


def _encoded(data: bytes, tool: Tool[Any, Any] | str, name: str) -> Any:
    """Write bytes as the tool's schema asks for them, which is what a model would do."""
    wanted = _format(tool, name)
    if wanted == "binary":
        with suppress(UnicodeError):
            return data.decode()
    return base64.b64encode(data).decode() if wanted == "base64" else as_json(data)


def _format(tool: Tool[Any, Any] | str, name: str) -> str | None:
    schema = None if isinstance(tool, str) else tool.parameters
    rule = (schema or {}).get("properties", {}).get(name)
    return rule.get("format") if isinstance(rule, dict) else None


class UnreadableCall(Call):
    """A model's call whose arguments could not be read. The gate refuses it, and tells the model the `fault`."""

    def __init__(self, tool: str, fault: str) -> None:
        super().__init__(tool)
        self.fault = fault


def read_call(name: object, text: str) -> Call:
    """A model's call, whatever it wrote as the name and the arguments."""
    call = Call(str(name or "")[:64])
    try:
        if len(text) > MAX_MESSAGE:
            raise ValueError(f"they are longer than {MAX_MESSAGE:,} characters")
        arguments = parse(text) if text.strip() else None
        if isinstance(arguments, str) and arguments.lstrip().startswith("{"):  # Some servers encode them twice.
            arguments = parse(arguments)
        if not isinstance(arguments, dict | None):
            raise ValueError("they are not an object")
    except ValueError as error:
        return UnreadableCall(call.tool, f"The arguments are not valid JSON: {error}.")
    call.arguments = arguments or {}
    return call


@dataclass(frozen=True)
class Result:
    """The result of one tool call.

    Attributes:
        tool: The tool's name.
        arguments: The arguments as the model wrote them.
        outcome: `ok`; `refused` if the gate did not let it run; `failed` if it raised; or `late` if it timed out.
        text: What the model is shown, which is the value as text or else the error.
        value: What the tool returned, if the outcome is `ok`.
        artifact: A LangChain tool's artifact, which the model never sees, or an MCP tool's structured content.
    """

    tool: str
    arguments: dict[str, Any]
    outcome: Literal["ok", "refused", "failed", "late"]
    text: str
    value: Any = None
    artifact: Any = None


class Results:
    """The results of one step's tool calls, which the engine gives to a model phase's function.

    Iterating over it gives each call's result in the order of the calls, with its `tool`, `arguments`, `outcome`,
    `text`, `value` and `artifact`.

    Args:
        results: The result of each call.
    """

    def __init__(self, results: Sequence[Result]) -> None:
        self._results = results

    def __iter__(self) -> Iterator[Result]:
        return iter(self._results)

    @overload
    def of(self, tool: Tool[Any, R]) -> list[R]: ...
    @overload
    def of(self, tool: str) -> list[Any]: ...
    def of(self, tool: Tool[Any, Any] | str) -> list[Any]:
        """Return what a tool returned, for each of its calls that succeeded. The list is empty if none did.

        Args:
            tool: The tool, or its name. With the tool itself, a type checker knows the type of the values.
        """
        return [result.value for result in self._of(tool) if result.outcome == "ok"]

    def failed(self, tool: Tool[Any, Any] | str) -> list[Result]:
        """Return a tool's calls that were refused, failed or timed out. Each has `arguments`, `outcome` and `text`.

        Args:
            tool: The tool, or its name.
        """
        return [result for result in self._of(tool) if result.outcome != "ok"]

    def _of(self, tool: Tool[Any, Any] | str) -> list[Result]:
        name = tool if isinstance(tool, str) else tool.name
        return [result for result in self._results if result.tool in (name, name_for_models(name))]
