"""Pure functions that filter and rank the candidate products, to pick the few that go on cards."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import partial
from itertools import zip_longest

from phasegate.graphs.gifts.catalog.stemming import terms
from phasegate.graphs.gifts.reading import exclusion_words
from phasegate.graphs.gifts.relevance import FAIR_FIT, GOOD_FIT, Text
from phasegate.graphs.gifts.requirements import Obstacle, Requirements, identity
from phasegate.graphs.gifts.state import FEWEST_CARDS, MOST_CARDS, Candidate, Search

MOST_KEPT = 10

_ALIKE = 0.6  # Two titles are near-duplicates if they share more than this fraction of their words.


def choose(
    candidates: Iterable[Candidate], requirements: Requirements, prefer: Sequence[str] = (), avoid: Sequence[str] = ()
) -> list[Candidate]:
    """Pick up to five candidates that meet every requirement.

    `prefer` and `avoid` are hints from a model. They change the choice, but can never leave it empty.
    """
    allowed = _distinct(candidate for candidate in candidates if not requirements.obstacles(candidate))
    disliked = [word for phrase in avoid for word in exclusion_words(phrase)]
    liked = [candidate for candidate in allowed if not _text(candidate).mentions_any(disliked)]
    good, passable = _ranked(liked if len(liked) >= FEWEST_CARDS else allowed, requirements, prefer)
    return good[:MOST_CARDS] + passable[: max(FEWEST_CARDS - len(good), 0)]


def candidates_to_keep(candidates: Iterable[Candidate], requirements: Requirements) -> list[Candidate]:
    """Select the candidates to keep in the state: the best of those that meet every requirement.

    If there are too few, some near misses are kept too, so that the reply can say what change would help.
    """
    found = [*candidates]
    good, passable = _ranked(_distinct(each for each in found if not requirements.obstacles(each)), requirements)
    kept = [*good, *passable][:MOST_KEPT]
    if len(kept) >= FEWEST_CARDS:
        return kept
    return kept + [each for group in near_misses(found, requirements).values() for each in group[:FEWEST_CARDS]]


def near_misses(
    candidates: Iterable[Candidate], requirements: Requirements
) -> dict[tuple[Obstacle, ...], list[Candidate]]:
    """Group the candidates that miss a requirement by which ones they miss, cheapest first.

    A candidate is left out if another copy of the same product meets every requirement.
    """
    found = sorted(candidates, key=requirements.share)
    allowed = {_identity(candidate) for candidate in found if not requirements.obstacles(candidate)}
    groups: dict[tuple[Obstacle, ...], list[Candidate]] = {}
    for candidate in found:
        if _identity(candidate) not in allowed:
            groups.setdefault(tuple(requirements.obstacles(candidate)), []).append(candidate)
    return {obstacles: _distinct(groups[obstacles]) for obstacles in sorted(groups, key=len)[:6]}


def unmatched_interests(search: Search, interests: Iterable[str]) -> list[str]:
    """List the interests for which no fair match was found and no card is shown."""
    shown = {card.purchase_url for card in search.cards}
    matched = {
        interest
        for candidate in search.candidates
        for interest, fit in candidate.fit.items()
        if fit >= FAIR_FIT or candidate.product.purchase_url in shown
    }
    return [interest for interest in interests if interest not in matched]


def _ranked(
    candidates: Sequence[Candidate], requirements: Requirements, prefer: Sequence[str] = ()
) -> tuple[list[Candidate], list[Candidate]]:
    """Return the good matches, alternating between the interests, and the weaker ones that can fill any gap."""

    def score(interest: str, candidate: Candidate) -> Decimal:
        if requirements.thrifty:
            return -requirements.share(candidate)
        other_interests = sum(fit >= GOOD_FIT for name, fit in candidate.fit.items() if name != interest)
        preferred = bool(prefer) and _text(candidate).mentions_any(prefer)
        return candidate.fit[interest] + 15 * other_interests + 20 * preferred + 20 * requirements.share(candidate)

    queues = [
        sorted(_suited(candidates, each), key=partial(score, each), reverse=True) for each in requirements.interests
    ]
    good: list[Candidate] = []
    for turn in zip_longest(*queues):
        for candidate in filter(None, turn):
            if len(good) < MOST_KEPT and not any(_alike(candidate, other) for other in good):
                good.append(candidate)
    rest = [candidate for candidate in candidates if candidate not in good]
    return good, sorted(rest, key=lambda candidate: max(candidate.fit.values()), reverse=True)


def _suited(candidates: Sequence[Candidate], interest: str) -> list[Candidate]:
    """Return the candidates that fit an interest nearly as well as the best. With no good match, return a fair one."""
    best = max((candidate.fit.get(interest, 0) for candidate in candidates), default=0)
    if best < GOOD_FIT:
        return [each for each in candidates if each.fit.get(interest) == best >= FAIR_FIT][:1]
    return [each for each in candidates if each.fit.get(interest, 0) >= max(GOOD_FIT, best / 3)]


def _distinct(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Keep one of each product across stores, sizes and colours. Where the currencies match, keep the cheapest."""
    kept: dict[str, Candidate] = {}
    for candidate in candidates:
        new, old = candidate.product, kept.setdefault(_identity(candidate), candidate).product
        if new.currency == old.currency and new.price < old.price:
            kept[_identity(candidate)] = candidate
    return [*{(candidate.store, candidate.product.id): candidate for candidate in kept.values()}.values()]


def _identity(candidate: Candidate) -> str:
    return identity(candidate.product.title)


def _alike(one: Candidate, other: Candidate) -> bool:
    words, others = set(terms(one.product.title)), set(terms(other.product.title))
    return one is other or len(words & others) > _ALIKE * len(words | others)


def _text(candidate: Candidate) -> Text:
    return Text(candidate.product.title, candidate.product.description)
