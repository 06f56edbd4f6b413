"""Scores how well a product's text suits the recipient's interests and age, and checks it against exclusions."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from phasegate.graphs.gifts.catalog.stemming import terms
from phasegate.graphs.gifts.catalog.text import plain
from phasegate.graphs.gifts.keywords import keywords, shared_out
from phasegate.graphs.gifts.profile import ADULT_AGE
from phasegate.graphs.gifts.reading import exclusion_words, search_words, topics
from phasegate.graphs.gifts.state import MAX_DESCRIPTION, Candidate, State
from phasegate.graphs.gifts.store import Product

# A product's "fit" is the weight of the matching word times the weight of the field that it is in. A shop's own
# category counts for more than a title, because a "Dog Puzzle Toy" is not a puzzle.
_OWN_WORD, _TOPIC, _NEIGHBOUR = 10, 8, 4
_CATEGORY, _TITLE, _DESCRIPTION = 4, 3, 1
GOOD_FIT = _TOPIC * _TITLE
FAIR_FIT = _NEIGHBOUR * _TITLE

_USUAL_CHILD_AGE = 8
_ALCOHOL = (
    *exclusion_words("alcohol"),
    *("vin", "vino", "vinho", "wein", "bière", "birra", "cerveja", "bier", "cerveza", "ワイン", "ビール", "酒"),
)
_NOT_FOR_CHILDREN = (
    *_ALCOHOL,
    *("scotch", "cognac", "lager", "corkscrew", "decanter", "hip flask", "shot glass", "barware", "drinking game"),
    *("cigar", "cigarette", "tobacco", "ashtray", "hookah", "vape", "cannabis", "knife", "dagger"),
    *("erotic", "sex", "sexy", "lingerie", "nsfw"),
)
_FOR_ADULTS = ("adult",)
_FOR_CHILDREN = ("kid", "child", "boy", "girl", "toddler", "baby", "preschool")
_FOR_INFANTS = ("toddler", "baby", "infant", "preschool", "pegged", "swaddle")
_FOR_PETS = ("pet", "dog toy", "cat toy")
_PETS = {"dog", "cat", "animal", "bird"}
_FOR_GENDER = {"female": ("woman", "lady", "girl"), "male": ("man", "boy")}
_MAY_BE_YOUNG = {None, "son", "daughter", "nephew", "niece", "grandson", "granddaughter", "child", "grandchild"}
_FROM_AGE = re.compile(r"\bages?:? (\d\d?)(?: ?\+|(?: years)? (?:and|&) (?:up|over|older))|\b(18|21)\+", re.I)
_PIECES = re.compile(r"\b(\d,?\d{0,3})[ -]?(?:piece|pc)", re.I)
_GAMING = re.compile(r"\bgaming\b", re.I)


class Text:
    """Text that can be searched for phrases, stemmed in the same way as the catalogue's index."""

    def __init__(self, *parts: str) -> None:
        self._parts = [f" {' '.join(_terms(part))} " for part in parts]

    def mentions(self, phrase: str) -> bool:
        wanted = _needles(phrase)
        return bool(wanted) and any(all(needle in part for needle in wanted) for part in self._parts)

    def mentions_any(self, phrases: Iterable[str]) -> bool:
        return any(map(self.mentions, phrases))


def _terms(text: str) -> list[str]:
    return terms(_GAMING.sub("gamer", text))  # Once stemmed, "gaming" would match every game.


@lru_cache(maxsize=2_000)
def _needles(phrase: str) -> tuple[str, ...]:
    """Return the strings that a text must contain. A phrase's terms must be adjacent, except in Japanese."""
    found = _terms(phrase)
    together = found and all(term < "\u3000" for term in found)
    return (f" {' '.join(found)} ",) if together else tuple(f" {term} " for term in found)


class RelevanceScorer:
    def __init__(self, state: State) -> None:
        self._profile = profile = state.profile
        self._age = _age_of(state)
        suitable = [each for each in profile.interests if not (self.is_for_a_minor and is_for_adults(each))]
        self._words = {interest: _weighted_words(interest) for interest in suitable}
        self._unwanted = [word for avoided in profile.avoid for word in exclusion_words(avoided)]
        self._has_pets = any(topics(interest) & _PETS for interest in profile.interests)

    @property
    def is_for_a_minor(self) -> bool:
        return self._age is not None and self._age < ADULT_AGE

    def count_query(self, query: str, interests: Sequence[str]) -> None:
        """Let a model's query speak for these interests, which their own words find too little for."""
        main, rest = keywords(query, self._profile, [each for each in self._words if each not in interests])
        self._has_pets |= bool(_PETS.intersection(main))
        shares = shared_out(main, interests)
        for interest, own in ((each, shares[each]) for each in interests if each in self._words):
            self._words[interest] = dict.fromkeys(rest, _NEIGHBOUR) | self._words[interest] | dict.fromkeys(own, _TOPIC)

    def candidate(self, store: str, product: Product) -> Candidate | None:
        """Score a product. Return None if it suits no interest, or if it is for adults and the recipient is a child."""
        fields = [
            (Text(product.title), _TITLE),
            (Text(*product.categories), _CATEGORY),
            (Text(*product.categories[:1]), _CATEGORY),  # The main category counts twice.
        ]
        description, label = Text(product.description), Text(product.title, *product.categories)
        fits = {name: fit for name, words in self._words.items() if (fit := _fit(words, fields, description))}
        if not fits or self.is_barred(product):
            return None
        if self._is_for_another_age(product, label) or self._is_for_someone_else(label):
            fits = {name: min(fit, FAIR_FIT - 1) for name, fit in fits.items()}
        elif self._age is not None and self._age < 13 and label.mentions_any(_FOR_CHILDREN):
            fits = {name: fit + fit // 5 for name, fit in fits.items()}
        short = {"description": plain(product.description, MAX_DESCRIPTION, any_tag=True), "categories": ()}
        unwanted = label.mentions_any(self._unwanted) or description.mentions_any(self._unwanted)
        return Candidate(store=store, product=product.model_copy(update=short), fit=fits, unwanted=unwanted)

    def is_barred(self, product: Product) -> bool:
        if not self.is_for_a_minor:
            return False
        label = Text(product.title, *product.categories)
        adults_only = label.mentions_any(_FOR_ADULTS) and not label.mentions_any(_FOR_CHILDREN)
        is_unfit = label.mentions_any(_NOT_FOR_CHILDREN) or Text(product.description).mentions_any(_ALCOHOL)
        return adults_only or is_unfit or _from_age(product) >= ADULT_AGE

    def _is_for_another_age(self, product: Product, label: Text) -> bool:
        if self._age is None and self._profile.relationship in _MAY_BE_YOUNG:
            return False
        age = ADULT_AGE if self._age is None else min(self._age, ADULT_AGE)
        pieces = _PIECES.search(product.title) if label.mentions_any(("jigsaw", "puzzle")) else None
        # A jigsaw's piece count implies an age. For example, 32 to 384 pieces suit a child of 8.
        if pieces and not age**2 / 2 <= int(pieces[1].replace(",", "")) <= (6 * age**2 if age < 14 else 10_000):
            return True
        outgrown = _FOR_CHILDREN if age >= 16 else _FOR_INFANTS if age > 4 else ()
        return _from_age(product) > age or (label.mentions_any(outgrown) and not label.mentions_any(_FOR_ADULTS))

    def _is_for_someone_else(self, label: Text) -> bool:
        genders = [gender for gender, words in _FOR_GENDER.items() if label.mentions_any(words)]
        if genders and self._profile.gender not in (None, *genders):
            return True
        return label.mentions_any(_FOR_PETS) and not self._has_pets


def _age_of(state: State) -> int | None:
    """Return the stated age, or guess one: "a girl" is a child, but "a girl who likes wine" is not."""
    profile = state.profile
    if profile.age is not None or state.young_age or profile.relationship != "child":
        return state.young_age if profile.age is None else profile.age
    return None if any(map(is_for_adults, profile.interests)) else _USUAL_CHILD_AGE


def is_for_adults(interest: str) -> bool:
    return Text(*search_words(interest)).mentions_any(_NOT_FOR_CHILDREN)


def _from_age(product: Product) -> int:
    stated = _FROM_AGE.search(f"{product.title} {product.description}")
    return int(stated[1] or stated[2]) if stated else 0


def _weighted_words(interest: str) -> dict[str, int]:
    own, *neighbours = search_words(interest) or [interest]
    return dict.fromkeys(neighbours, _NEIGHBOUR) | dict.fromkeys(topics(interest), _TOPIC) | {own: _OWN_WORD}


def _fit(words: dict[str, int], fields: list[tuple[Text, int]], description: Text) -> int:
    def best(text: Text) -> int:
        return max((weight for word, weight in words.items() if text.mentions(word)), default=0)

    found = [(best(text), weight) for text, weight in fields]
    fit = sum(word * field for word, field in found)
    if any(word > _NEIGHBOUR for word, _ in found):
        return fit
    in_passing = best(description)
    return min(fit + (in_passing * _DESCRIPTION if in_passing > _NEIGHBOUR else 0), GOOD_FIT - 1)
