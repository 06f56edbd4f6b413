"""Compares two versions of a tool's schema, to find where the new one accepts more."""

from collections.abc import Iterator
from typing import Any

from phasegate.gating.grounding import ONE_OF, QUOTED

_CEILINGS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_FLOORS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_EXACT = ("const", "pattern", "format", "multipleOf", "uniqueItems", "$ref", ONE_OF, QUOTED)
_CHOICES = ("enum", "type")


def widenings(old: Any, new: Any, at: str = "") -> Iterator[str]:
    """Describe each new argument and loosened rule. If two rules cannot be compared, the new one counts as looser."""
    if not (isinstance(old, dict) and isinstance(new, dict)) or old == new:
        return
    for rule in (*_CEILINGS, *_FLOORS, *_EXACT, *_CHOICES):
        if rule in old and _is_looser(rule, old[rule], new.get(rule)):
            yield f"argument `{at}` allows more ({rule})"
    for group in ("properties", "$defs"):
        was = old[group] if isinstance(old.get(group), dict) else {}
        for name, schema in new.get(group, {}).items():
            inner = f"{at}.{name}" if at else name
            yield from widenings(was[name], schema, inner) if name in was else [f"new argument `{inner}`"]
    for part in ("items", "additionalProperties"):
        yield from widenings(old.get(part), new.get(part, {}), at)
    for union in ("anyOf", "oneOf"):
        if isinstance(choices := old.get(union), list):
            for choice in new.get(union, [new]):
                if all(any(widenings(earlier, choice, at)) for earlier in choices):
                    yield f"argument `{at}` allows more"


def _is_looser(rule: str, old: Any, new: Any) -> bool:
    if isinstance(old, int | float) and isinstance(new, int | float) and rule not in _EXACT:
        return new > old if rule in _CEILINGS else new < old
    if rule in _CHOICES and isinstance(old, list) and new is not None:
        return any(choice not in old for choice in (new if isinstance(new, list) else [new]))
    return bool(old != new)
