"""Loads the tables in words/.

An entry is a comma-separated list of phrases, each a small regular expression, or one such list per language.
Phrases match whole words of folded text, so accents and case in the tables are only for the reader.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from typing import Any

import yaml

from phasegate.graphs.gifts.reading.text import fold

EDGE = r"(?!(?<=[a-z])[a-z])"  # A word boundary. Unlike \b, it also matches between Japanese words and next to digits.
_WINDOW = 48


def read_words(filename: str) -> str:
    return (files(__package__) / "words" / filename).read_text(encoding="utf-8")


def split(entry: str) -> list[str]:
    return [fold(phrase) for phrase in re.split(r",\s+", entry.strip()) if phrase]


class Phrases:
    """A set of phrases to look for in folded text."""

    def __init__(self, phrases: Iterable[str]) -> None:
        longest_first = "|".join(sorted(phrases, key=len, reverse=True)) or "(?!)"
        # \w is narrowed to letters for speed. A run of letters has one boundary and is scanned once, but a run of
        # digits or kanji has a boundary at every character.
        self.pattern = f"{EDGE}(?:{longest_first}){EDGE}".replace(r"\w", "[a-z]")
        self._anywhere = re.compile(self.pattern)

    def search(self, text: str) -> re.Match[str] | None:
        return self._anywhere.search(text)

    def all(self, text: str) -> Iterator[re.Match[str]]:
        return self._anywhere.finditer(text)

    def blank(self, text: str) -> str:
        """Replace each of the phrases with a comma."""
        return self._anywhere.sub(",", text)

    def spells(self, text: str) -> bool:
        """Whether the text is one of the phrases and nothing else."""
        return bool(self._anywhere.fullmatch(text.strip()))

    def after(self, text: str, position: int = 0) -> re.Match[str] | None:
        """Match a phrase that starts at this position, or after one space."""
        return self._anywhere.match(text, position + text.startswith(" ", position))

    def before(self, text: str, position: int | None = None) -> re.Match[str] | None:
        """Match a phrase that ends at this position (by default the end of the text), or one space before it."""
        end = len(text) if position is None else position
        end -= text.endswith(" ", 0, end)
        return _at_end(self.pattern).search(text, max(0, end - _WINDOW), end)


@cache
def _at_end(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern + r"\Z")


@cache
def table(name: str) -> dict[str, Any]:
    # BaseLoader keeps "no" and "on" as strings, where other loaders would make them booleans.
    loaded: dict[str, Any] = yaml.load(read_words(f"{name}.yaml"), getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    return loaded


@cache
def cues(path: str, language: str | None = None) -> Phrases:
    """Load the phrases at `path`, written as "file.key", in one language or in all of them."""
    name, key = path.split(".")
    entry = table(name)[key]
    if isinstance(entry, dict):
        entry = entry.get(language, "") if language else ", ".join(entry.values())
    return Phrases(split(entry))


class Names:
    """Maps phrases to the names that they stand for, such as "quid" to GBP. They must not use regex lookaround."""

    def __init__(self, entries: dict[str, str]) -> None:
        self._by_name = {name: Phrases(split(entry)) for name, entry in entries.items()}
        self.phrases = Phrases(phrase for entry in entries.values() for phrase in split(entry))

    def of(self, found: re.Match[str]) -> str:
        """The name that a match of `phrases` stands for."""
        return next(name for name, phrases in self._by_name.items() if phrases.spells(found[0]))

    def first(self, text: str) -> str | None:
        found = self.phrases.search(text)
        return self.of(found) if found else None


@cache
def names(path: str) -> Names:
    """Load the names at `path`, written as "file.key"."""
    name, key = path.split(".")
    return Names(table(name)[key])
