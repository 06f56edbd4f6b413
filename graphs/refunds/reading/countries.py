"""Tells a country from whatever else a customer writes at the end of an address."""

import json
import re
from functools import cache
from pathlib import Path

from phasegate.graphs.refunds.reading.text import fold

_LONGEST_NAME_WORDS = 8


def country_in(text: str) -> str | None:
    """Return the country that the text begins with, as it is written there: "UK" for "UK from Monday"."""
    names, codes = _known()
    for word in reversed([*re.finditer(r"[^\W\d]+", text[:200])][:_LONGEST_NAME_WORDS]):
        start = text[: word.end()].strip()
        # Many codes are also words, such as "IN" and "TO", so one counts only alone and in capitals.
        if _plain(start) in names or (start in codes and start == text.strip(" .!")):
            return start
    return None


@cache
def _known() -> tuple[set[str], set[str]]:
    listed = json.loads(Path(__file__).with_suffix(".json").read_text(encoding="utf-8"))
    return {_plain(name) for line in listed["names"] for name in line.split(", ")}, {*" ".join(listed["codes"]).split()}


def _plain(name: str) -> str:
    return re.sub(r"^the |\band\b|[\W_]", "", fold(name)).replace("saint", "st")
