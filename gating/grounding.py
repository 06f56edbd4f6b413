"""Tying a tool's argument to the host's records or the caller's words, so that the model cannot make it up.

Each marker is a Pydantic validator, so it sees the very value that the tool would get, however deep that lies. It
does nothing outside the gate, which lets the same type be used in a state.
"""

import json
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler
from pydantic_core import CoreSchema, PydanticCustomError, core_schema

from phasegate.core.errors import WorkflowError
from phasegate.core.jsontext import dumps
from phasegate.core.text import clip
from phasegate.gating.quoting import find_quotation, normal
from phasegate.gating.schemas import Schema
from phasegate.gating.tool_values import as_json, as_text

MAX_VALUES = 10_000
MAX_LABEL = 200
MAX_EXCERPT = 300

ONE_OF, QUOTED = "x-one-of", "x-quoted"
"""The keys that mark a grounded argument in a tool's schema. A model is never shown them."""

Options = list[tuple[Any, str | None]]
"""Each value as JSON data, with its label."""
Markers = dict[str, "OneOf | Quoted"]

_markers: ContextVar[Markers | None] = ContextVar("markers", default=None)
_checking: ContextVar["tuple[Grounds, list[dict[str, Any]]] | None"] = ContextVar("checking", default=None)


class _Marker:
    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.with_info_after_validator_function(self._validate, handler(source))

    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: GetJsonSchemaHandler) -> Schema:
        if (markers := _markers.get()) is None:
            return handler(schema)
        if isinstance(self, OneOf):
            own = getattr(self.values, "__name__", type(self.values).__name__)
            names = (own + "'" * number for number in range(len(markers) + 1))
            name = next(name for name in names if markers.setdefault(name, self) is self)
            return handler(schema) | {ONE_OF: name}
        markers[QUOTED] = Quoted()
        return handler(schema) | {QUOTED: True}

    def _validate(self, value: Any, info: core_schema.ValidationInfo) -> Any:
        if (checking := _checking.get()) is not None:
            grounds, sources = checking
            for each in _single_values(value):
                found = grounds.option(self, each) if isinstance(self, OneOf) else grounds.quotation(each)
                sources.append({"argument": info.field_name or "", "value": as_json(each), **found})
        return value


@dataclass(frozen=True, eq=False)
class OneOf(_Marker):
    """Marks a tool's argument that must be one of some values, as in `Annotated[str, OneOf(orders)]`.

    The model is shown the values and their labels, and the gate refuses any other. While there are none, the tool is
    not shown, or if the argument is optional, the argument is not.

    Args:
        values: A function of the context, which is called before each of the model's moves. It returns a dict from
            each value to its label, or a list of values.

    Raises:
        WorkflowError: If `values` is not a function.
    """

    values: Callable[[Any], Iterable[object] | Awaitable[Iterable[object]]]

    def __post_init__(self) -> None:
        if not callable(self.values):
            raise WorkflowError("OneOf takes a function of the context. For values that never change, use Literal.")


@dataclass(frozen=True)
class Quoted(_Marker):
    """Marks a tool's argument that must be the caller's own words, as in `Annotated[str, Quoted()]`.

    Case and spacing may differ, but the words must be whole: "5" is no quotation of "$50". Your code then reads the
    quotation, so the model never converts an amount or a date.
    """


@dataclass
class Grounds:
    """What arguments can be tied to in one step."""

    options: Mapping[object, Options] = field(default_factory=dict)
    """By the function that gave them."""
    messages: Sequence[tuple[int, str]] = ()
    """The caller's messages, each with the number of its event."""

    @contextmanager
    def checking(self) -> Iterator[list[dict[str, Any]]]:
        """Make the markers check what is validated in this block. The list takes the source of each value."""
        token = _checking.set((self, sources := list[dict[str, Any]]()))
        try:
            yield sources
        finally:
            _checking.reset(token)

    def option(self, marker: OneOf, value: object) -> dict[str, Any]:
        options = self.options.get(marker.values, [])
        if (text := self._labels.get((marker.values, _compared(as_json(value))))) is not None:
            return {"origin": getattr(marker.values, "__name__", "records"), "text": text}
        raise _refusal(f"Use one of these values: {in_words(options[:20])}. If none is meant, ask the user")

    def quotation(self, value: object) -> dict[str, Any]:
        text = normal(repr(value).removesuffix(".0") if isinstance(value, float) else as_text(as_json(value)))
        for seq, message, plain in reversed(self._plain):
            if (place := find_quotation(text, plain)) is not None:
                start = 0 if len(message) <= MAX_EXCERPT else max(place - MAX_EXCERPT // 3, 0)
                return {"origin": "caller", "text": message[start : start + MAX_EXCERPT], "message": seq}
        raise _refusal(
            "These are not the user's own words. Copy them exactly as the user wrote them, whole and unconverted. "
            "If the user has not said, leave this out if it is optional, and otherwise ask the user"
        )

    @cached_property
    def _labels(self) -> dict[tuple[object, str], str]:
        return {
            (source, _compared(value)): label or as_text(value)
            for source, options in self.options.items()
            for value, label in reversed(options)
        }

    @cached_property
    def _plain(self) -> list[tuple[int, str, str]]:
        return [(seq, text, normal(text)) for seq, text in self.messages]


@contextmanager
def finding_markers() -> Iterator[Markers]:
    """Make the markers show in the JSON Schemas that are generated in this block. The dict takes each, by its name."""
    token = _markers.set(found := Markers())
    try:
        yield found
    finally:
        _markers.reset(token)


def require_no_iterable(tool: str, schema: object) -> None:
    """Pydantic validates the items of an Iterable as the tool reads them, by which time the gate has let them in."""
    if isinstance(schema, dict) and schema.get("type") == "generator":
        raise WorkflowError(f"Tool {tool!r} uses OneOf or Quoted, so it cannot take an Iterable. Make that a list.")
    for part in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list | tuple) else ():
        require_no_iterable(tool, part)


def read_options(name: str, given: object) -> Options:
    if not isinstance(given, Iterable) or isinstance(given, str | bytes):
        raise WorkflowError(f"`{name}` returned {type(given).__name__}. For OneOf, return a dict or a list of values.")
    if len(values := [*islice(given, MAX_VALUES + 1)]) > MAX_VALUES:
        raise WorkflowError(f"`{name}` gave over {MAX_VALUES:,} values, which is the limit for OneOf. Return fewer.")
    labels = given if isinstance(given, Mapping) else None
    options = [(as_json(each), None if labels is None else clip(as_text(labels[each]), MAX_LABEL)) for each in values]
    return sorted(options, key=lambda option: dumps(option[0])) if isinstance(given, Set) else options


def in_words(options: Options) -> str:
    """Labels are written as JSON too, since a record may hold anyone's text."""
    return ", ".join(_json(value) + (f" ({_json(label)})" if label else "") for value, label in options)


def _compared(data: object) -> str:
    """A float argument reads 7 as 7.0."""
    return dumps(int(data) if isinstance(data, float) and data.is_integer() else data)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _single_values(value: object) -> Iterator[object]:
    if isinstance(value, list | tuple | Set):
        for item in value:
            yield from _single_values(item)
    elif value is not None:
        yield value


def _refusal(remedy: str) -> PydanticCustomError:
    return PydanticCustomError("not_grounded", "{remedy}", {"remedy": remedy})
