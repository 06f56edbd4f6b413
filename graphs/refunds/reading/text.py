"""Normalises text, so that each rule has to match only one spelling."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

WriteKind = Literal["refund", "address", "preference"]

MAX_CHARS = 32_000

_LOOKALIKES = str.maketrans("’‘ʼ‐‑−\r\u2028\u2029", "'''---\n\n\n")
_ACCENTS = re.compile("[\u0300-\u036f]")


def tidy(text: str) -> str:
    """Collapse spaces, turn full-width forms into ASCII and unprintable ones into U+FFFD. Keep case and accents."""
    lines = "".join(map(_tidy_character, text.translate(_LOOKALIKES))).split("\n")
    return "\n".join(" ".join(words) for line in lines if (words := line.split()))


def fold(text: str) -> str:
    """Apply `tidy`, and also put the text in lower case without accents."""
    return "".join(map(_fold_character, tidy(text)))


def any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


# One character at a time, because normalising a long run of combining marks takes quadratic time.
@lru_cache(maxsize=4096)
def _tidy_character(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Cf":
        return ""
    if category in ("Cc", "Cs") and not character.isspace():
        return "\ufffd"
    return unicodedata.normalize("NFKC", character) if "\uff00" <= character <= "\uffef" else character


@lru_cache(maxsize=4096)
def _fold_character(character: str) -> str:
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", character.casefold())))
