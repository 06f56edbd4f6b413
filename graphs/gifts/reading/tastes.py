"""Reads likes and dislikes in the languages where the verb comes first: "loves X and Y", "pas de Z"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from phasegate.graphs.gifts.reading.lexicon import find_terms, terms_in
from phasegate.graphs.gifts.reading.text import CLAUSE_END, SENTENCE_END, fold
from phasegate.graphs.gifts.reading.vocabulary import cues

_LONGEST_ITEM = 4  # words
_NAME = re.compile(r"[^\W\d_](?:[\w'&+ -]*\w)?")


@dataclass
class Tastes:
    """Likes and dislikes, in the words that the customer wrote."""

    liked: list[str] = field(default_factory=list)
    mentioned: list[str] = field(default_factory=list)  # Known interests that came up in passing.
    avoided: list[str] = field(default_factory=list)


def read_tastes(text: str, language: str, *, asked: bool) -> Tastes:
    """Find likes and dislikes. Set `asked` if the last reply asked for interests, so that a bare list counts."""
    tastes = Tastes()
    for sentence in SENTENCE_END.split(text):
        folded = fold(sentence)
        marks = _find_cues(folded, language)
        starts = [*(mark.start() for _, mark in marks), len(sentence)]
        opening = sentence[: starts[0]]
        if asked and not marks:
            answers, opening = _take_list(opening, language)
            tastes.liked += answers
        _read_in_passing(opening, language, tastes)
        for (kind, mark), end in zip(marks, starts[1:], strict=True):
            _read_after_cue(kind, sentence[mark.end() : end], language, tastes)
    return tastes


def _find_cues(folded: str, language: str) -> list[tuple[str, re.Match[str]]]:
    """Find the cues in order. If two overlap, the earlier and longer one wins, so "doesn't like" hides "like"."""
    kinds = ("idiom", "dislikes", "had", "likes", "does")
    found = [(kind, mark) for kind in kinds for mark in cues(f"tastes.{kind}", language).all(folded)]
    marks: list[tuple[str, re.Match[str]]] = []
    for kind, mark in sorted(found, key=lambda pair: (pair[1].start(), -pair[1].end())):
        end = marks[-1][1].end() if marks else -1
        follows = marks and folded[end : mark.start()] in (" ", " to ")  # "hates playing golf"
        if mark.start() >= end and not (follows and kind in ("does", "likes")):
            marks.append((kind, mark))
    return marks


def _read_after_cue(kind: str, scope: str, language: str, tastes: Tastes) -> None:
    if kind != "idiom":
        items, scope = _take_list(scope, language)
        if kind in ("had", "does"):  # These verbs are so common that only words in the lexicon count after them.
            items = [item for item in items if terms_in(item)]
        if cues("tastes.not_after", language).after(scope):  # "mag Kaffee nicht"
            kind = "dislikes"
        (tastes.liked if kind in ("likes", "does") else tastes.avoided).extend(items)
        if kind in ("dislikes", "had"):
            scope = scope.partition(",")[2]  # The rest of a negative clause must not count as an interest.
    _read_in_passing(scope, language, tastes)


def _take_list(scope: str, language: str) -> tuple[list[str], str]:
    """Split the text into the things listed at its start, and the remainder."""
    folded = fold(scope)
    known = [match.span() for _, match in find_terms(folded, language)]
    inside_term = {position for start, end in known for position in range(start + 1, end)}
    commas = [mark for mark in cues("tastes.and", language).all(folded) if mark.start() not in inside_term]
    items: list[str] = []
    start = taken = 0
    for end, following in [*(mark.span() for mark in commas), (len(scope), len(scope))]:
        part = folded[start:end]
        if start and _is_clause(scope[start:end], language):
            break
        protected = {offset for offset in range(len(part)) if start + offset in inside_term}
        first, last = _thing_in(part, language, protected)
        item = scope[start + first : start + last].strip(' "')
        if _NAME.fullmatch(item) and len(item.split()) <= _LONGEST_ITEM:
            items.append(item)
        elif part.strip():
            break
        if part[last:].strip(' "') and not cues("tastes.aside", language).after(part, last):
            return items, scope[start + last :]
        items += _known_in(scope[start + last : end], language)
        start, taken = following, end
    return items, scope[taken:]


def _is_clause(part: str, language: str) -> bool:
    """Whether this is a new clause and not a list item, like "coffee is her thing" or "talks about trains"."""
    folded = fold(part)
    first, last = _thing_in(folded, language, protected=set())
    if cues("tastes.verb", language).after(folded, last):
        return True
    word, _, rest = part.strip().partition(" ")
    if first or not rest or not word.islower() or cues("tastes.stop", language).after(fold(rest)):
        return False
    starts_known = any(match.start() <= 1 for _, match in find_terms(folded, language))
    return not starts_known and (language != "en" or word.endswith("s"))


def _thing_in(part: str, language: str, protected: set[int]) -> tuple[int, int]:
    """Find the span of the noun phrase that opens this part, such as "jazz" in "really good jazz from Cuba"."""
    first = 0
    while filler := cues("tastes.filler", language).after(part, first):
        if filler.end() in protected:
            break
        first = filler.end()
    ends = (
        mark.start()
        for path in ("tastes.stop", "tastes.verb", "tastes.aside")
        for mark in cues(path, language).all(part)
        if mark.start() >= first and mark.start() not in protected and mark.end() not in protected
    )
    symbol = re.search(r"[^\w'&+\" -]|(?<!\w)[0-9]| - |(?: de)? r\$", part[first:])
    return first, min([*ends, first + symbol.start() if symbol else len(part)])


def _known_in(text: str, language: str) -> list[str]:
    return [text[slice(*match.span())] for term, match in find_terms(fold(text), language) if not term.loose]


def _read_in_passing(text: str, language: str, tastes: Tastes) -> None:
    for clause in re.split(r"[,()]| (?:but|mais|ma|mas|pero|aber) ", text):
        folded = fold(clause)
        if cues("tastes.ruled_out", language).search(folded):
            tastes.avoided += [clause[slice(*match.span())] for _, match in find_terms(folded, language)]
        else:
            negation = cues("tastes.negation", language).search(folded)
            affirmed = clause[: negation and negation.start()]
            tastes.mentioned += _known_in(affirmed, language)
            tastes.liked += _fan_of(affirmed, language)


def _fan_of(clause: str, language: str) -> list[str]:
    """Find what someone is a fan of, such as "Arsenal" in "a huge Arsenal fan"."""
    folded = fold(clause)
    fan = cues("tastes.fan", language).search(folded)
    if not fan:
        return []
    openers = list(cues("tastes.fan_opener", language).all(folded[: fan.start()]))
    item = clause[openers[-1].end() if openers else 0 : fan.start()].strip(" -")
    return [item] if _NAME.fullmatch(item) and len(item.split()) < _LONGEST_ITEM else []


def starts_over(folded: str, interests: Sequence[str]) -> bool:
    """Whether one of `interests` replaces the earlier ones, as in "coffee instead" but not "$40 instead"."""
    clauses = (clause for clause in CLAUSE_END.split(folded) if cues("tastes.instead").search(clause))
    return any(fold(interest) in clause for clause in clauses for interest in interests)


def implied_exclusions(folded: str) -> list[str]:
    """Find what is ruled out without being named, such as alcohol for someone who doesn't drink."""
    return [kind for kind in ("alcohol", "clothes") if cues(f"tastes.rules_out_{kind}").search(folded)]
