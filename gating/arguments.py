"""Reads the arguments that a model wrote, forgiving the mistakes whose meaning is clear."""

from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from phasegate.core.jsontext import dumps, parse
from phasegate.gating.schemas import Schema, referenced

M = TypeVar("M", bound=BaseModel)


def validate(model: type[M], arguments: dict[str, Any]) -> M:
    """Validate arguments that came as JSON. Raises ValidationError."""
    try:
        return model.model_validate(deepcopy(arguments))  # A validator may change its input, which is journalled.
    except ValidationError as error:
        # A strict model takes a date, a tuple or an enum only as that very object, or else from JSON text.
        try:
            return model.model_validate_json(dumps(arguments))
        except ValidationError as from_json:
            raise error if from_json.errors()[0]["type"] == "json_invalid" else from_json from None
        except TypeError:
            raise error from None


def without_nulls(arguments: dict[str, Any], schema: Schema) -> dict[str, Any]:
    """Drop the optional arguments that are null, since models write null for one that they mean to leave out."""
    required = schema.get("required")
    return {k: v for k, v in arguments.items() if v is not None or (isinstance(required, list) and k in required)}


def decode_json_strings(arguments: dict[str, Any], schema: Schema) -> dict[str, Any]:
    """Decode each list or object that arrived as a JSON string, at any depth. Text that may be text is left alone."""
    decoded: dict[str, Any] = _decode(arguments, [schema], schema)
    return decoded


def _decode(value: Any, schemas: list[Any], root: Schema) -> Any:
    options = [option for schema in schemas for option in _alternatives(schema, root, set())]
    if isinstance(value, str):
        types = {kind for option in options for kind in _as_list(option.get("type")) if isinstance(kind, str)}
        if types & {"array", "object"} and "string" not in types:
            with suppress(ValueError):
                value = found if isinstance(found := parse(value), list | dict | None) else value
    if not options:
        return value
    if isinstance(value, dict):
        return {name: _decode(item, [_property(each, name) for each in options], root) for name, item in value.items()}
    if isinstance(value, list):
        return [_decode(item, [_item(each, place) for each in options], root) for place, item in enumerate(value)]
    return value


def _alternatives(schema: Any, root: Schema, seen: set[int]) -> Iterator[Schema]:
    if isinstance(schema, dict) and id(schema) not in seen:
        seen.add(id(schema))
        yield schema
        parts = [part for key in ("anyOf", "oneOf", "allOf") for part in _as_list(schema.get(key))]
        for part in (*parts, referenced(schema, root)):
            yield from _alternatives(part, root, seen)


def _property(schema: Schema, name: str) -> Any:
    known = schema.get("properties")
    return known[name] if isinstance(known, dict) and name in known else schema.get("additionalProperties")


def _item(schema: Schema, place: int) -> Any:
    first = _as_list(schema.get("prefixItems"))
    return first[place] if place < len(first) else schema.get("items")


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
