"""Parses the durations and JSON values in command-line arguments and in cases."""

import re
from datetime import timedelta
from typing import Any

from phasegate.core.errors import InvalidInput

MAX_JSON_CHARS = 100_000

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_LONGEST = timedelta(days=36_500)


def duration(option: str, text: str) -> timedelta:
    found = re.fullmatch(r"(\d{1,8}(?:\.\d{1,6})?) ?(s|m|h|d|w|(?:second|minute|hour|day|week)s?)", text.strip())
    if not found or (length := timedelta(**{_UNITS[found[2][0]]: float(found[1])})) > _LONGEST:
        raise InvalidInput(f"{option} takes a number and a unit, up to 100 years: 90s, 15m, 12h, 30d or 2w.")
    return length


def json_value(what: str, text: str | None) -> Any:
    from phasegate.core.jsontext import parse

    if text is None:
        return None
    if len(text) > MAX_JSON_CHARS:
        raise InvalidInput(f"{what} is over the limit of {MAX_JSON_CHARS:,} characters. Shorten it.")
    try:
        return parse(text)
    except ValueError as error:
        raise InvalidInput(f"""{what} is not valid JSON ({error}). Quote it for the shell: '{{"a": 1}}'.""") from None
