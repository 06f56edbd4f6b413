"""Tells the five languages apart by their commonest words."""

from phasegate.graphs.gifts.profile import Language
from phasegate.graphs.gifts.reading.text import JAPANESE, WORD
from phasegate.graphs.gifts.reading.vocabulary import cues

_LATIN: tuple[Language, ...] = ("en", "fr", "it", "pt")


def detect_language(folded: str, so_far: Language | None) -> Language:
    """The message's language. A conversation that has one changes only on clear evidence, not on "ok, max 50"."""
    if len(JAPANESE.findall(folded)) > len(WORD.findall(folded)):
        return "ja"
    scores = {code: len({word[0] for word in cues("language.common", code).all(folded)}) for code in _LATIN}
    best = max(_LATIN, key=scores.__getitem__)
    if so_far and scores[best] < scores.get(so_far, 0) + 2:
        return so_far
    return best
