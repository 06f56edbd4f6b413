"""Detects which of the five languages a message is in, from their most common words."""

from phasegate.graphs.gifts.profile import Language
from phasegate.graphs.gifts.reading.text import JAPANESE, WORD
from phasegate.graphs.gifts.reading.vocabulary import cues

_LATIN: tuple[Language, ...] = ("en", "fr", "it", "pt")


def detect_language(folded: str, so_far: Language | None) -> Language:
    """Detect a message's language. It differs from `so_far` only on clear evidence, which "ok, max 50" is not."""
    if len(JAPANESE.findall(folded)) > len(WORD.findall(folded)):
        return "ja"
    scores = {code: len({word[0] for word in cues("language.common", code).all(folded)}) for code in _LATIN}
    best = max(_LATIN, key=scores.__getitem__)
    if so_far and scores[best] < scores.get(so_far, 0) + 2:
        return so_far
    return best
