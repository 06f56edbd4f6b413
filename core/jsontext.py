"""All that is stored is ASCII-escaped JSON text: JSONB refuses NUL, and binary encoders fail on a lone surrogate."""

import hashlib
import json
import math
from collections.abc import Mapping, Set
from decimal import MAX_PREC, Context, Decimal
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import to_jsonable_python

from phasegate.core.text import encodable

MAX_DEPTH = 64
_EXACT = Context(prec=MAX_PREC)

dumps = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


def escaped(text: str) -> str:
    """Text from outside, as a column holds it."""
    return dumps(text)[1:-1]


def unescaped(text: str | None) -> str | None:
    return text and json.loads(f'"{text}"')


def jsonable(value: object) -> Any:
    return to_jsonable_python(value, inf_nan_mode="null", bytes_mode="base64")


def parse(text: str) -> Any:
    """Read JSON from outside. Raises ValueError for anything that could not be stored and read back."""
    try:
        value = json.loads(text, strict=False)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    _require_storable(value, MAX_DEPTH)
    return value


def _require_storable(value: object, depth: int) -> None:
    if depth < 0:
        raise ValueError("it is nested too deeply")
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("a number is not finite")
    if isinstance(value, dict) and any(key != encodable(key) for key in value):
        raise ValueError("a key holds a lone surrogate")
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        _require_storable(item, depth - 1)


def digest(*values: object) -> str:
    """A hash that is the same for equal values, in any process."""
    return hashlib.sha256(_canonical(values).encode()).hexdigest()[:32]


def _canonical(value: object) -> str:
    if isinstance(value, BaseModel):
        # Defaults are left out, so that a deploy which adds an optional field changes no operation's id.
        fields = type(value).model_fields
        value = {name: item for name, item in value if name not in fields or item != fields[name].default}
    match value:
        case Mapping():
            return "{" + ",".join(sorted(f"{_canonical(key)}:{_canonical(item)}" for key, item in value.items())) + "}"
        case Set():
            return "[" + ",".join(sorted(map(_canonical, value))) + "]"
        case list() | tuple():
            return "[" + ",".join(map(_canonical, value)) + "]"
        case Decimal():
            return str(value.normalize(_EXACT))
        case _:
            return dumps(to_jsonable_python(value, inf_nan_mode="null", bytes_mode="base64", fallback=lambda _: None))


def problems(error: ValidationError) -> str:
    """Each field and its broken rule, without the values."""
    found = error.errors(include_url=False, include_input=False)
    return "; ".join(f"{'.'.join(map(str, item['loc'])) or 'value'}: {item['msg']}" for item in found[:10])
