"""Maps everyday interests in seven languages to the English words that a catalogue uses for them.

words/topics.csv has one row for each topic. It gives the words to search a catalogue for, the words to exclude if the
customer rules the topic out, and the topic's terms in each language.

A term marked "~" has other senses ("in the car"), so it counts only when the customer says that it is liked or
disliked.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from phasegate.graphs.gifts.profile import LANGUAGES, MAX_TERM_LENGTH
from phasegate.graphs.gifts.reading.text import JAPANESE, clean, fold
from phasegate.graphs.gifts.reading.vocabulary import Phrases, read_words

_PLURALS = ("", "s", "x", "es", "fan", "liebhaber", "liebhaberin")  # German joins "fan" to its noun.


@dataclass(frozen=True)
class Term:
    word: str
    language: str
    loose: bool
    usual: str  # The topic's main term in this language.
    catalogue: tuple[str, ...]
    covers: tuple[str, ...]


def search_words(interest: str) -> tuple[str, ...]:
    """List the words and phrases to search for: first the interest as given, then English words for it."""
    words = [_tidy(interest)]
    for term in terms_in(interest):
        words += [term.word, *term.catalogue] + ([] if term.language == "en" else [term.usual])
    return _distinct(words)


def exclusion_words(avoided: str) -> tuple[str, ...]:
    """List the words that mark a product as ruled out. Match them as whole words, singular or plural.

    Ruling out a category excludes its members, but not the reverse: "alcohol" rules out beer, while "jazz" allows other
    music.
    """
    words = [_tidy(avoided)]
    for term in terms_in(avoided):
        if not _is_head(term, fold(words[0])):
            continue
        words += [term.word, *term.covers]
        if term.language != "en" or term.word == term.usual:
            words.append(term.catalogue[0])
    return _distinct(words)


def _is_head(term: Term, folded: str) -> bool:
    """Whether the term is the phrase's head noun. Coffee is not the head of "coffee mugs" or "tazze da caffè"."""
    word = fold(term.word)
    if term.language in ("en", "de", "ja"):
        return folded.endswith(tuple(word + ending for ending in _PLURALS))
    return folded.startswith(word)


def terms_in(phrase: str) -> list[Term]:
    """Find the known terms in a short phrase whose language is unknown."""
    text = _tidy(phrase)  # This keeps the accent that separates "thé" from "the".
    folded = fold(text)
    for language in LANGUAGES:
        if (term := lookup(folded, language)) and text != "the":
            return [term]
    for language in LANGUAGES:
        found = [term for term, match in find_terms(folded, language) if text[slice(*match.span())] != "the"]
        if found:
            return found
    return []


def translated(interest: str, language: str) -> str:
    """Give an English interest's usual name in another language, if the lexicon has one."""
    known, terms = lookup(interest, "en"), _terms(language) if language in LANGUAGES and language != "en" else {}
    return next((term.usual for term in terms.values() if known and term.catalogue == known.catalogue), interest)


def find_terms(folded: str, language: str) -> Iterator[tuple[Term, re.Match[str]]]:
    for match in _phrases(language).all(folded):
        if term := lookup(match[0], language):
            yield term, match


def lookup(folded: str, language: str) -> Term | None:
    terms = _terms(language)
    return next((terms[stem] for ending in _PLURALS if (stem := folded.removesuffix(ending)) in terms), None)


@cache
def _terms(language: str) -> dict[str, Term]:
    terms: dict[str, Term] = {}
    for row in csv.DictReader(read_words("topics.csv").splitlines()):
        catalogue, covers, words = (
            tuple(filter(None, row[key].split("|"))) for key in ("catalogue", "covers", language)
        )
        for marked in words:
            word = marked.lstrip("~")
            terms.setdefault(fold(word), Term(word, language, word != marked, words[0].lstrip("~"), catalogue, covers))
    return terms


@cache
def _phrases(language: str) -> Phrases:
    return Phrases(_pattern(word, language) for word in _terms(language))


def _pattern(word: str, language: str) -> str:
    if not JAPANESE.search(word):
        plural = "e?s" if word.endswith(("ch", "sh", "s", "o", "r", "l")) else "[sx]"
        return f"{re.escape(word)}(?:{'fan|liebhaber|liebhaberin|s' if language == 'de' else plural})?"
    if len(word) == 1:
        return f"{word}(?<![一-鿿].)(?!(?!好)[一-鿿])"  # 本, but not in 日本 or 本当
    if re.fullmatch("[ァ-ー]{2,3}", word):
        return f"{word}(?<![ァ-ー]{word})(?![ァ-ー])"  # ロック, but not in ブロック
    return re.escape(word)


def _tidy(phrase: str) -> str:
    return " ".join(clean(phrase[:MAX_TERM_LENGTH]).lower().split())


def _distinct(words: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, words)))
