"""Reads the `name=value` filters that the command line and HTTP take for a workflow's index."""

from collections.abc import Iterable

from phasegate.core.errors import InvalidInput
from phasegate.core.text import clip


def where(given: Iterable[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for each in given:
        name, equals, value = each.partition("=")
        if not equals:
            raise InvalidInput(f"`where` takes name=value, such as reference=re_123, and not {clip(each, 60)!r}.")
        if found.setdefault(name, value) != value:
            raise InvalidInput(f"`where` has two values for {clip(name, 60)!r}. Give each name once.")
    return found
