"""The values by which runs can be found."""

from collections.abc import Mapping, Set
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum
from uuid import UUID

from sqlalchemy import ColumnElement, Executable, delete, insert, select, union

from phasegate.checkpoints.tables import indexed, operations, runs
from phasegate.core.jsontext import escaped
from phasegate.core.text import MAX_NAME, clip, is_name

MAX_VALUES = 50
MAX_VALUE_CHARS = 200
REFERENCE = "reference"


def entries(given: object, *, is_query: bool = False) -> list[tuple[str, str]]:
    """Each name and value as text, so that `500` is found by "500". Raises ValueError past the limits."""
    if not isinstance(given, Mapping):
        raise ValueError(f"it is {type(given).__name__}, and must be a dict of names and values")
    found: set[tuple[str, str]] = set()
    for name, values in given.items():
        if not is_name(name):
            raise ValueError(f"a name must be text of 1 to {MAX_NAME} printable characters")
        several = values if isinstance(values, list | tuple | Set) and not is_query else [values]
        most = 500 if is_query and name == REFERENCE else MAX_VALUE_CHARS
        found |= {(name, _text(name, each, most)) for each in several if is_query or each is not None}
    if len(found) > MAX_VALUES:
        raise ValueError(f"it has {len(found):,} values, and the limit is {MAX_VALUES}")
    return sorted(found)


def _text(name: str, value: object, most: int) -> str:
    match value.value if isinstance(value, Enum) else value:
        case bool() as flag:
            text = str(flag).lower()
        case int() | float() | Decimal() as number if (exact := Decimal(str(number))).is_finite():
            text = f"{exact:f}" if abs(exact.adjusted()) < most else "0" * (most + 1)
            text = text.rstrip("0").rstrip(".") if "." in text else text
        case datetime() as moment:
            text = (moment.astimezone(UTC) if moment.tzinfo else moment).isoformat()
        case str() | date() | UUID() as plain:
            text = str(plain)
        case _:
            raise ValueError(f"{clip(name, 40)!r} is {type(value).__name__}, and must be text, a number or a date")
    if len(text) > most:
        raise ValueError(f"{clip(name, 40)!r} is longer than the limit of {most} characters")
    return escaped(text)


def store(thread: str, values: list[tuple[str, str]]) -> list[Executable]:
    rows = [{"thread": thread, "name": name, "value": value} for name, value in values]
    return [delete(indexed).where(indexed.c.thread == thread), *([insert(indexed).values(rows)] if rows else [])]


def matches(name: str, value: str) -> ColumnElement[bool]:
    own = select(indexed.c.thread).where(indexed.c.name == name, indexed.c.value == value)
    written = select(operations.c.thread).where(operations.c.reference == value)
    return runs.c.thread.in_(union(own, written) if name == REFERENCE else own)
