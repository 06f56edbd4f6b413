"""Reads likes and dislikes in Japanese, where the verb comes last: "XとYが好き", "Zは苦手"."""

import re

from phasegate.graphs.gifts.reading.lexicon import find_terms
from phasegate.graphs.gifts.reading.tastes import Tastes
from phasegate.graphs.gifts.reading.text import SENTENCE_END, fold
from phasegate.graphs.gifts.reading.vocabulary import cues, names

# Nouns are mostly written in kanji and katakana, and the hiragana between them are usually particles.
_WRITTEN = r"[おご]?[ァ-ー一-鿿々A-Za-z][ァ-ー一-鿿々A-Za-z0-9 ]{0,19}+(?:[りみびきれ][一-鿿]?)?"
_SPELLED = r"(?<![^はと、])(?:(?![はがとものをでにや])[ぁ-ん]){2,5}"  # うさぎ, or the start of けん玉
_NOUN = rf"(?:{_SPELLED}(?:{_WRITTEN})?|{_WRITTEN})"
_AND = r"とか|と|や|、|,|も"
_LIST = rf"{_NOUN}(?:(?:{_AND}){_NOUN}){{0,6}}"
_LIST_BEFORE_VERB = re.compile(rf"({_LIST})(?:など|とか|系|類)?(?:を?[ぁ-ん一-鿿]{{1,3}}(?:の|こと))?[がはもにを]?\Z")
_LIST_AT_START = re.compile(_LIST)
_REACH = 60


def read_japanese_tastes(text: str, *, asked: bool) -> Tastes:
    tastes = Tastes()
    for sentence in SENTENCE_END.split(text):
        folded, start = fold(sentence), 0
        for verb in names("tastes.japanese_verbs").phrases.all(folded):
            liked = names("tastes.japanese_verbs").of(verb) == "likes"
            things, rest = _things_before(sentence[start : verb.start()])
            (tastes.liked if liked else tastes.avoided).extend(things)
            tastes.mentioned += _known_in(rest)
            start = verb.end()
        tastes.mentioned += _known_in(sentence[start:])
        hobby = cues("tastes.japanese_hobby").search(folded)
        listed = _LIST_AT_START.match(sentence, hobby.end() if hobby else 0)
        if listed and (hobby or (asked and cues("tastes.japanese_ending").spells(sentence[listed.end() :]))):
            tastes.liked += _split(listed[0])
    return tastes


def _things_before(text: str) -> tuple[list[str], str]:
    """Given the text before a verb, return the things that the verb is about, and the text before them."""
    while adverb := cues("tastes.japanese_adverb").before(text):
        text = text[: adverb.start()]
    listed = _LIST_BEFORE_VERB.search(text, max(0, len(text) - _REACH))
    if listed and (things := _split(listed[1])):
        return things, text[: listed.start()]
    rest, _, clause = text.rpartition("、")
    return _known_in(clause), rest


def _split(listed: str) -> list[str]:
    things = []
    for noun in re.split(_AND, listed):
        folded = fold(noun)
        is_person = names("recipient.relationships").phrases.search(folded)
        if is_person or cues("tastes.japanese_not_things").search(folded):
            things += _known_in(noun)
        elif noun:
            things.append(noun)
    return things


def _known_in(text: str) -> list[str]:
    return [text[slice(*match.span())] for term, match in find_terms(fold(text), "ja") if not term.loose]
