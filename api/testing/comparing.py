"""Comparing two executions of the same run."""

import json
import re
from typing import Any

from phasegate.core.jsontext import jsonable
from phasegate.core.text import clip

_FLEETING = re.compile(r"\bop-[0-9a-f]{32}|\bap-[0-9a-f]{16}|\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?")


def lasting(value: object) -> Any:
    """The value as JSON data, without the times and random ids that differ in every execution."""
    return json.loads(_FLEETING.sub("...", json.dumps(jsonable(value))))


def first_difference(name: str, found: Any, wanted: Any) -> str | None:
    """Describe the first difference between two JSON values, with the path to it. None if they are equal."""
    if found == wanted:
        return None
    if isinstance(found, dict) and isinstance(wanted, dict) and found.keys() == wanted.keys():
        key = next(key for key in found if found[key] != wanted[key])
        return first_difference(f"{name}.{key}", found[key], wanted[key])
    if isinstance(found, list) and isinstance(wanted, list) and len(found) == len(wanted):
        place = next(place for place in range(len(found)) if found[place] != wanted[place])
        return first_difference(f"{name}[{place}]", found[place], wanted[place])
    return f"{name} is {shown(found)}, not {shown(wanted)}"


def shown(value: object) -> str:
    return clip(repr(value), 500)
