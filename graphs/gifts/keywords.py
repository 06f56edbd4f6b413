"""Turns the model's search query into the words that count as a match for each interest."""

import math
import re
from collections.abc import Sequence

from phasegate.graphs.gifts.catalog.stemming import phrases, terms
from phasegate.graphs.gifts.profile import Profile
from phasegate.graphs.gifts.reading import search_words
from phasegate.graphs.gifts.reading.lexicon import find_terms
from phasegate.graphs.gifts.reading.text import clean, fold
from phasegate.graphs.gifts.reading.vocabulary import names

# These would match products of every kind.
_VAGUE = "gift present idea set kit accessory item product gear supply equipment stuff lover fan themed best unique day"


def keywords(query: str, profile: Profile, served: Sequence[str]) -> tuple[list[str], list[str]]:
    """Split a query into its main words and the rest. In "gardening tools, coffee", the tools are not a main word.

    Args:
        query: The model's query.
        profile: The request, whose recipient and occasion name no product.
        served: The interests that have enough matches of their own, whose words are left out.
    """
    others = [profile.relationship or "", profile.occasion or "", *(w for each in served for w in search_words(each))]
    skipped, parts = {*terms(" ".join([_VAGUE, *others]))}, re.split("[,;、]", fold(clean(query)))
    is_one_each = len(parts) > 1 or len(profile.interests) == 1
    main: list[str] = []
    rest: list[str] = []
    for part in parts:
        part = names("recipient.occasions").phrases.blank(names("recipient.relationships").phrases.blank(part))
        known = [term.catalogue[0] for term, match in find_terms(part, "en") if not {*terms(match[0])} <= skipped]
        words = [word for word in re.findall(r"[^\W\d_]+", part) if phrases(word) and not {*terms(word)} <= skipped]
        main += (known[:1] if is_one_each else known) or words
        rest += [*known, *words]
    return [*dict.fromkeys(main)], [*dict.fromkeys(rest)]


def shared_out(words: Sequence[str], interests: Sequence[str]) -> dict[str, Sequence[str]]:
    """Give each interest its share of the words, in order, since a query names the interests one after another."""
    share = len(words) / len(interests)
    return {each: words[int(at * share) : math.ceil((at + 1) * share)] for at, each in enumerate(interests)}
