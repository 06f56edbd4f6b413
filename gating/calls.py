"""Calls, and what came of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, overload

from phasegate.core.jsontext import jsonable, parse
from phasegate.core.text import MAX_MESSAGE
from phasegate.gating.tools import Tool

R = TypeVar("R")


class Call:
    """A request to run a tool, as a fallback or a scripted model makes it: `Call(search, query="tea")`."""

    def __init__(self, tool: Tool[Any, Any] | str, /, **arguments: object) -> None:
        self.tool = tool if isinstance(tool, str) else tool.name
        self.arguments: dict[str, Any] = jsonable(arguments)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Call) and vars(self) == vars(other)

    def __repr__(self) -> str:
        return f"Call({', '.join([repr(self.tool), *(f'{k}={v!r}' for k, v in self.arguments.items())])})"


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
        if not isinstance(arguments, dict | None):
            raise ValueError("they are not an object")
    except ValueError as error:
        return UnreadableCall(call.tool, f"The arguments are not valid JSON: {error}.")
    call.arguments = arguments or {}
    return call


@dataclass(frozen=True)
class Result:
    """What came of one call. `text` is what the model is shown: the value, or the error."""

    tool: str
    arguments: dict[str, Any]
    outcome: Literal["ok", "refused", "failed", "late"]
    text: str
    value: Any = None


class Results:
    """One step's calls, in the order in which they were made."""

    def __init__(self, results: Sequence[Result]) -> None:
        self._results = results

    def __iter__(self) -> Iterator[Result]:
        return iter(self._results)

    @overload
    def of(self, tool: Tool[Any, R]) -> list[R]: ...
    @overload
    def of(self, tool: str) -> list[Any]: ...
    def of(self, tool: Tool[Any, Any] | str) -> list[Any]:
        """What the tool returned, for each call that succeeded."""
        return [result.value for result in self._of(tool) if result.outcome == "ok"]

    def failed(self, tool: Tool[Any, Any] | str) -> list[Result]:
        """The tool's calls that were refused, failed or ran late, each with its `arguments`, `outcome` and `text`."""
        return [result for result in self._of(tool) if result.outcome != "ok"]

    def _of(self, tool: Tool[Any, Any] | str) -> list[Result]:
        name = tool if isinstance(tool, str) else tool.name
        return [result for result in self._results if result.tool == name]
