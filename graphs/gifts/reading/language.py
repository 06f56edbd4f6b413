"""Detects a message's language from its script and its commonest words. In doubt it names none."""

import re
from functools import cache

from phasegate.graphs.gifts.profile import LANGUAGES
from phasegate.graphs.gifts.reading.lexicon import lookup
from phasegate.graphs.gifts.reading.text import JAPANESE, fold
from phasegate.graphs.gifts.reading.vocabulary import table

_WORD = re.compile(r"[^\W\d_ぁ-ヿ一-鿿]+")
_OUR_LETTERS = re.compile("[a-zàáâãäçèéêëìíîïñòóôõöùúûüßœÿ]+")
_GIVEAWAY = 3  # A word that only another language has outweighs this many common words.


def detect_language(text: str, so_far: str | None) -> str | None:
    """Give an ISO 639-1 code, or None. It differs from `so_far` only on clear evidence, which "ok, max 50" is not."""
    words = _WORD.findall(text[:2_000].lower())
    if len(JAPANESE.findall(text[:2_000])) > len(words):
        is_japanese = re.search("[ぁ-ヿ円予]", text) or (so_far == "ja" and not re.search("[的我她们們欢歡预預]", text))
        return "ja" if is_japanese else "zh"
    folded = {fold(word) for word in words}
    scores: dict[str | None, int] = {
        code: sum(word in common_words(code) or bool(lookup(word, code)) for word in folded)
        for code in table("language")["common"]
    }
    scores |= {code: _GIVEAWAY * len(folded & common_words(code)) for code in table("language")["neighbours"]}
    scores[None] = _GIVEAWAY * len({word for word in words if not _OUR_LETTERS.fullmatch(word)})
    best, second = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    if so_far and scores[best] < scores.get(so_far, 0) + (2 if so_far in LANGUAGES else 4):
        return so_far
    # A few hits can be chance, as "do" and "pro" are in Czech. For English that does no harm.
    share = 8 if best == "en" else 4 if scores[best] > 3 else 3
    if len(folded) > 3 and scores[best] < len(folded) / share:
        return None if so_far in (None, "en") else so_far
    return best if best == "en" or scores[best] > max(scores[second], 1) else so_far


@cache
def common_words(language: str) -> frozenset[str]:
    lists = table("language")["common"] | table("language")["neighbours"]
    return frozenset(fold(lists.get(language, "")).split())
