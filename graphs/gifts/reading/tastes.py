"""Reads likes and dislikes in the languages where the verb comes first: "loves X and Y", "pas de Z"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from phasegate.graphs.gifts.reading.lexicon import find_terms, terms_in
from phasegate.graphs.gifts.reading.text import CLAUSE_END, SENTENCE_END, fold
from phasegate.graphs.gifts.reading.vocabulary import cues

_LONGEST_ITEM = 4  # words
_SYMBOL = re.compile(r"[^\w'&+\" -]|(?<!\w)[0-9]| - |(?: de)? r\$")
_FAN = re.compile(  # "a huge Arsenal fan"
    r"(?:^|\b(?:an?|is|my|for|huge|big|massive|total|real|avid|keen|and|the) ){1,3}"
    r"((?:(?!(?:an?|is|huge|big) )[a-z]+ )?[a-z]+)[ -]"
    r"(?:fans?|lovers?|nerd|geek|buff|enthusiast|addict|fanatic|collector|obsessed|supporter)\b"
)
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
        is_last = kind == "had" and re.match("[,.]|$", folded[mark.end() :])  # "Calcetines no" looks back.
        if mark.start() >= end and not is_last and not (follows and kind in ("does", "likes")):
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
    for _, term in find_terms(folded, language):  # The "and" of "Dungeons and Dragons" does not end an item.
        folded = folded[: term.start()] + "x" * len(term[0]) + folded[term.end() :]
    items: list[str] = []
    start = taken = 0
    for end, following in [*(mark.span() for mark in cues("tastes.and", language).all(folded)), (len(scope), 0)]:
        first = start
        while (filler := cues("tastes.filler", language).after(folded, first)) and filler.end() <= end:
            first = filler.end()
        marks = (cues(path, language).search(folded[first:end]) for path in ("tastes.stop", "tastes.verb"))
        stop, verb, symbol = *marks, _SYMBOL.search(folded[first:end])
        last = min([end, *(first + mark.start() for mark in (stop, verb, symbol) if mark)])
        item = scope[first:last].strip(' "')
        # A later part may be a new clause, like "coffee is her thing" or "talks about trains".
        may_be_verb = first == start and " " in item and item.islower() and "xx" not in folded[first : first + 3]
        is_verb = may_be_verb and (language != "en" or item.split()[0].endswith("s"))
        is_item = _NAME.fullmatch(item) and len(item.split()) <= _LONGEST_ITEM
        if (start and (is_verb or (verb and first + verb.start() == last))) or (
            not is_item and scope[start:end].strip()
        ):
            break
        items += [item] if is_item else []
        if scope[last:end].strip(' "'):
            return items, scope[last:]
        start, taken = following, end
    return items, scope[taken:]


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
            if fan := _FAN.search(fold(affirmed)):
                tastes.liked.append(affirmed[slice(*fan.span(1))])


def starts_over(folded: str, interests: Sequence[str]) -> bool:
    """Whether one of `interests` replaces the earlier ones, as in "coffee instead" but not "$40 instead"."""
    clauses = (clause for clause in CLAUSE_END.split(folded) if cues("tastes.instead").search(clause))
    return any(fold(interest) in clause for clause in clauses for interest in interests)


def implied_exclusions(folded: str) -> list[str]:
    """Find what is ruled out without being named, such as alcohol for someone who doesn't drink."""
    return [kind for kind in ("alcohol", "clothes") if cues(f"tastes.rules_out_{kind}").search(folded)]
