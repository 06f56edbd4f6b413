"""The text of an effect's key, which must be the same in every process."""

import re
from collections.abc import Mapping, Set
from dataclasses import fields, is_dataclass
from decimal import Decimal
from operator import is_

from pydantic import BaseModel

from phasegate.core.errors import WorkflowError

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]{6,16}[>,;]")


def key_text(owner: str, key: object, option: str = "key") -> str:
    text = str(_normal(key))
    if _ADDRESS.search(text):
        raise WorkflowError(
            f"Nothing was written: the `{option}` of {owner!r} gave a value whose text holds a memory "
            "address, so it would differ in every run. Return a str, a number or a tuple of those."
        )
    return text


def _normal(key: object) -> object:
    """Make equal keys print alike. One that already does is left as it is, so that older processes agree on it."""
    if isinstance(key, Set) and len(key) > 1:
        return sorted(repr(_normal(member)) for member in key)
    if isinstance(key, Decimal):
        return Decimal(f"{key.normalize():f}")
    if isinstance(key, Mapping):
        return {name: _normal(key[name]) for name in sorted(key, key=repr)}
    if isinstance(key, tuple | list):
        parts = [*key]
    else:
        parts = [getattr(key, each.name) for each in fields(key)] if is_dataclass(key) else []
        parts += [value for _, value in key] if isinstance(key, BaseModel) else []
    normal = [*map(_normal, parts)]
    return key if all(map(is_, normal, parts)) else normal if isinstance(key, list) else tuple(normal)
