"""The text of an effect's key, which must be the same in every process."""

import re
from collections.abc import Set

from phasegate.core.errors import WorkflowError

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]{6,16}[>,;]")


def key_text(effect: str, key: object) -> str:
    text = str(_in_order(key))
    if _ADDRESS.search(text):
        raise WorkflowError(
            f"Nothing was written: the `key` of {effect!r} gave a value whose text holds a memory "
            "address, so it would differ in every run. Return a str, a number or a tuple of those."
        )
    return text


def _in_order(key: object) -> object:
    """A set prints in another order in each process."""
    if isinstance(key, Set) and len(key) > 1:
        return sorted(repr(_in_order(member)) for member in key)
    if type(key) in (tuple, list) and isinstance(key, tuple | list):
        return type(key)(map(_in_order, key))
    return key
