"""Finds the numbers in a value that are marked with `Money`."""

import dataclasses
from collections.abc import Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from types import UnionType
from typing import Annotated, Any, NamedTuple, NotRequired, Required, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel, RootModel
from pydantic_core import to_jsonable_python

from phasegate.core.money import Money

Path = tuple[str | int, ...]


class Amount(NamedTuple):
    path: Path
    """Where it is in the value's JSON."""
    number: Decimal
    money: Money
    holder: object
    """The model that has the field."""


def amounts(value: Any, hint: Any, holder: object, path: Path = (), money: Money | None = None) -> Iterator[Amount]:
    """A mark on a list or a dictionary applies to each of its numbers."""
    parts = [*_parts(hint)]
    money = next((part for part in parts if isinstance(part, Money)), money)
    if isinstance(value, int | float | Decimal) and not isinstance(value, bool):
        number = Decimal(repr(value)) if isinstance(value, float) else Decimal(value)
        if money is not None and number.is_finite() and abs(number.adjusted()) < 100:
            yield Amount(path, number, money, holder)
    elif isinstance(value, RootModel):
        yield from amounts(value.root, type(value).model_fields["root"].rebuild_annotation(), value, path, money)
    elif fields := _fields(value):
        for name, own in fields.items():
            yield from amounts(getattr(value, name, None), own, value, (*path, name))
    elif isinstance(value, Mapping):
        declared = {name: own for part in parts if _is_typed_dict(part) for name, own in _hints(part).items()}
        for key, item in value.items():
            own, where = declared.get(key, _element(parts, 1)), (*path, str(to_jsonable_python(key)))
            yield from amounts(item, own, value if declared else holder, where, money)
    elif isinstance(value, list | tuple):
        for place, item in enumerate(value):
            yield from amounts(item, _element(parts, place), holder, (*path, place), money)


def _parts(hint: Any) -> Iterator[Any]:
    """The types that a hint allows, and the marks on them."""
    if get_origin(hint) in (Annotated, Union, UnionType, Required, NotRequired):
        for part in get_args(hint):
            yield from _parts(part)
    elif type(hint).__name__ == "TypeAliasType":
        yield from _parts(hint.__value__)
    else:
        yield hint


def _fields(value: object) -> Mapping[str, Any]:
    if isinstance(value, BaseModel):
        return {name: field.rebuild_annotation() for name, field in type(value).model_fields.items()}
    return _hints(type(value)) if dataclasses.is_dataclass(value) else {}


def _hints(kind: type) -> Mapping[str, Any]:
    with suppress(NameError):  # a type that was defined inside a function
        return get_type_hints(kind, include_extras=True)
    return kind.__annotations__


def _is_typed_dict(hint: Any) -> bool:
    return isinstance(hint, type) and hasattr(hint, "__required_keys__")


def _element(parts: list[Any], place: int) -> Any:
    """The type of what a collection holds at this place."""
    for part in parts:
        if held := [each for each in get_args(part) if each is not Ellipsis]:
            return held[min(place, len(held) - 1)]
    return Any
