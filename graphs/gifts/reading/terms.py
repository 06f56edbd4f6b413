"""Keeps the profile's lists of interests and exclusions short, free of duplicates and consistent with each other."""

from collections.abc import Iterable

from phasegate.graphs.gifts.profile import MAX_TERM_LENGTH, MAX_TERMS
from phasegate.graphs.gifts.reading.lexicon import exclusion_words, terms_in
from phasegate.graphs.gifts.reading.text import clean, fold


def distinct(terms: Iterable[str]) -> list[str]:
    """Put terms in lower case and drop duplicates, up to the profile's limit. "Gardens" duplicates "garden"."""
    kept: dict[str, str] = {}
    for term in terms:
        words = " ".join(clean(term).lower().split())[:MAX_TERM_LENGTH].strip()
        if any(character.isalnum() for character in words):
            kept.setdefault(_key(words), words)
        if len(kept) == MAX_TERMS:
            break
    return list(kept.values())


def not_ruled_out(interests: Iterable[str], avoided: Iterable[str]) -> list[str]:
    barred = {_key(word) for term in avoided for word in exclusion_words(term)}
    return [interest for interest in interests if _key(interest) not in barred]


def without(terms: Iterable[str], others: Iterable[str]) -> list[str]:
    keys = set(map(_key, others))
    return [term for term in terms if _key(term) not in keys]


def topics(phrase: str) -> set[str]:
    """Return the English names of the topics that a phrase is about, whatever its language."""
    return {term.catalogue[0] for term in terms_in(phrase)}


def _key(term: str) -> str:
    return fold(term).removesuffix("s")
