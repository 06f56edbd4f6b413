"""Turns what a tool returns into a value for the phase's code, and into text for the model."""

import dataclasses
import inspect
import json
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Set
from itertools import islice
from typing import Any

from pydantic import BaseModel, TypeAdapter
from pydantic_core import PydanticSerializationError, to_jsonable_python

from phasegate.core.errors import ToolError
from phasegate.core.jsontext import jsonable

MAX_ITEMS = 10_000


@dataclasses.dataclass(frozen=True)
class ToolOutput:
    """The result of a tool that gives the phase's code something other than what it gives the model."""

    value: Any
    text: str
    artifact: Any = None

    @classmethod
    def of(cls, value: object) -> "ToolOutput":
        return value if isinstance(value, ToolOutput) else cls(value, as_text(value))


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(as_json(value), ensure_ascii=False, separators=(",", ":"))


def as_json(value: object) -> Any:
    """Convert a value to JSON data, even if it holds a Pydantic model that cannot write itself as JSON."""
    try:
        return jsonable(value)
    except (PydanticSerializationError, UnicodeError):
        if isinstance(value, BaseModel) or (dataclasses.is_dataclass(value) and not isinstance(value, type)):
            # A model writes its bytes as UTF-8 by default, which fails for a picture. An object with no JSON form
            # is shown as its type alone, because its repr could hold a secret.
            data = TypeAdapter(Any).dump_python(value, by_alias=True)
            return to_jsonable_python(
                data, inf_nan_mode="null", bytes_mode="base64", fallback=lambda part: f"<{type(part).__name__}>"
            )
        if isinstance(value, Mapping):
            return jsonable({key: as_json(item) for key, item in value.items()})
        if isinstance(value, list | tuple | Set):
            return [as_json(item) for item in value]
        raise


def collecting(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a function so that a generator's items come back as a list, read while the tool's deps are still open."""

    def call(*context: object, **arguments: object) -> Any:
        result = function(*context, **arguments)
        return _collect_later(result) if inspect.isawaitable(result) else _collect(result)

    async def call_async(*context: object, **arguments: object) -> Any:
        return await _collect_later(function(*context, **arguments))

    return call_async if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function) else call


def _collect(result: Any) -> Any:
    if isinstance(result, AsyncIterator):
        return _collect_later(result)
    return _within_limit([*islice(result, MAX_ITEMS + 1)]) if isinstance(result, Iterator) else result


async def _collect_later(result: Any) -> Any:
    while inspect.isawaitable(result):
        result = await result
    if not isinstance(result, AsyncIterator):
        return _collect(result)
    items = []
    async for item in result:
        items.append(item)
        _within_limit(items)
    return items


def _within_limit(items: list[Any]) -> list[Any]:
    if len(items) > MAX_ITEMS:
        raise ToolError(f"The tool gave more than {MAX_ITEMS:,} items. Ask for fewer.")
    return items
