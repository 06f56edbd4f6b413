"""Compares a value from a run with what a case expects of it."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import TypeVar

from phasegate.core.text import clip, did_you_mean

W = TypeVar("W")
F = TypeVar("F")


def difference(name: str, wanted: object, found: object) -> str | None:
    """Say how `found` differs, or return None. Only the keys that `wanted` lists count, at any depth."""
    if isinstance(wanted, dict) and isinstance(found, dict):
        for key in wanted:
            if key not in found:
                return f"{name} has no {key!r}.{did_you_mean(key, found)}"
        parts = [(f"{name}.{key}", value, found[key]) for key, value in wanted.items()]
    elif isinstance(wanted, list) and isinstance(found, list) and len(wanted) == len(found):
        parts = [(f"{name}.{place}", *pair) for place, pair in enumerate(zip(wanted, found, strict=True), 1)]
    else:
        return None if _is_same(wanted, found) else f"{name} is {shown(found)}, not {shown(wanted)}."
    return next(filter(None, (difference(*part) for part in parts)), None)


def pair_off(wanted: Sequence[W], found: Sequence[F], fits: Callable[[W, F], bool]) -> tuple[list[W], list[F]]:
    """Pair as many as possible, one to one, and return those that are left on each side."""
    options = [[place for place, each in enumerate(found) if fits(one, each)] for one in wanted]
    partner: dict[int, int] = {}

    def seat(one: int, tried: set[int]) -> bool:
        # A loose expectation gives its partner up to a stricter one, if it can find another.
        for place in options[one]:
            if place not in tried:
                tried.add(place)
                if place not in partner or seat(partner[place], tried):
                    partner[place] = one
                    return True
        return False

    unmet = [one for number, one in enumerate(wanted) if not seat(number, set())]
    return unmet, [each for place, each in enumerate(found) if place not in partner]


def shown(value: object) -> str:
    return clip(json.dumps(value, ensure_ascii=False), 300)


def _is_same(wanted: object, found: object) -> bool:
    if isinstance(wanted, bool) or isinstance(found, bool):
        return wanted is found
    if isinstance(wanted, int | float) and isinstance(found, str):  # A Decimal is stored as text.
        with suppress(InvalidOperation):
            return Decimal(str(wanted)) == Decimal(found)
    return wanted == found
