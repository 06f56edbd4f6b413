"""Judges a product's words against the recipient: their interests, their age, and what is ruled out."""

import re
from collections.abc import Iterable
from functools import lru_cache

from phasegate.graphs.gifts.catalog import terms
from phasegate.graphs.gifts.catalog.text import plain
from phasegate.graphs.gifts.profile import Profile
from phasegate.graphs.gifts.reading import exclusion_words, search_words, topics
from phasegate.graphs.gifts.state import MAX_DESCRIPTION, Candidate
from phasegate.graphs.gifts.store import Product

# A fit is a word's weight times a field's. A shop's own category says more than a title: "Dog Puzzle Toy" is no puzzle.
_OWN_WORD, _TOPIC, _NEIGHBOUR = 10, 8, 4
_CATEGORY, _TITLE, _DESCRIPTION = 4, 3, 1
GOOD_FIT = _TOPIC * _TITLE

_ADULT_AGE = 18
_NOT_FOR_CHILDREN = (
    *exclusion_words("alcohol"),
    *(
        "vin",
        "vino",
        "vinho",
        "bière",
        "birra",
        "cerveja",
        "ワイン",
        "ビール",
        "酒",
        "corkscrew",
        "hip flask",
        "shot glass",
    ),
    *("drinking game", "cigar", "tobacco", "vape", "cannabis", "knife", "erotic", "sex", "sexy", "lingerie", "nsfw"),
)
_FOR_ADULTS = ("adult",)
_FOR_CHILDREN = ("kid", "child", "boy", "girl", "toddler", "baby", "preschool")
_FOR_INFANTS = ("toddler", "baby", "infant", "preschool", "pegged")
_FOR_PETS = ("pet", "dog toy", "cat toy")
_FOR_GENDER = {"female": ("woman", "lady", "girl"), "male": ("man", "boy")}
_MAY_BE_YOUNG = {None, "son", "daughter", "nephew", "niece", "grandson", "granddaughter", "child", "grandchild"}
_FROM_AGE = re.compile(r"\bages?:? (\d\d?)(?: ?\+|(?: years)? (?:and|&) (?:up|over|older))|\b(18|21)\+", re.I)


class Text:
    """Words, stemmed as the search stems them."""

    def __init__(self, *parts: str) -> None:
        self._parts = [f" {' '.join(terms(part))} " for part in parts]

    def mentions(self, phrase: str) -> bool:
        wanted = _needles(phrase)
        return bool(wanted) and any(all(needle in part for needle in wanted) for part in self._parts)

    def mentions_any(self, phrases: Iterable[str]) -> bool:
        return any(map(self.mentions, phrases))


@lru_cache(maxsize=2_000)
def _needles(phrase: str) -> tuple[str, ...]:
    """A phrase's terms stand together, except in Japanese, where they overlap."""
    found = terms(phrase)
    together = found and all(term < "\u3000" for term in found)
    return (f" {' '.join(found)} ",) if together else tuple(f" {term} " for term in found)


class Judge:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._words = {interest: _weighted_words(interest) for interest in profile.interests}
        self._unwanted = [word for avoided in profile.avoid for word in exclusion_words(avoided)]
        self._has_pets = any(topics(interest) & {"dog", "cat", "animal", "bird"} for interest in profile.interests)

    def candidate(self, store: str, product: Product) -> Candidate | None:
        """None if the product suits no interest, or must not go to a child."""
        title, categories, description = Text(product.title), Text(*product.categories), Text(product.description)
        fits = {interest: _fit(words, title, categories, description) for interest, words in self._words.items()}
        if not any(fits.values()):
            return None
        label = Text(product.title, *product.categories)
        if not (suits := self._suits(product, label)):
            return None
        short = {"description": plain(product.description, MAX_DESCRIPTION, any_tag=True), "categories": ()}
        return Candidate(
            store=store,
            product=product.model_copy(update=short),
            fit={interest: round(fit * suits) for interest, fit in fits.items() if fit},
            unwanted=label.mentions_any(self._unwanted) or description.mentions_any(self._unwanted),
        )

    def _suits(self, product: Product, label: Text) -> float:
        """A factor for whom the product is meant for: 0 bars it, and under 1 makes it a last resort."""
        age, gender = self._profile.age, self._profile.gender
        for_children = label.mentions_any(_FOR_CHILDREN)
        if age is not None and age < _ADULT_AGE:
            stated = _FROM_AGE.search(f"{product.title} {product.description}")
            from_age = int(stated[1] or stated[2]) if stated else 0
            adult = from_age >= _ADULT_AGE or (label.mentions_any(_FOR_ADULTS) and not for_children)
            if adult or label.mentions_any(_NOT_FOR_CHILDREN):
                return 0
            wrong_age = from_age > age or (age > 5 and label.mentions_any(_FOR_INFANTS))
        else:
            wrong_age = for_children and (age is not None or self._profile.relationship not in _MAY_BE_YOUNG)
        genders = [each for each, words in _FOR_GENDER.items() if label.mentions_any(words)]
        wrong_gender = gender and genders and gender not in genders
        if wrong_age or wrong_gender or (label.mentions_any(_FOR_PETS) and not self._has_pets):
            return 0.5
        return 1.2 if for_children and age is not None and age < 13 else 1


def _weighted_words(interest: str) -> dict[str, int]:
    own, *neighbours = search_words(interest) or [interest]
    return dict.fromkeys(neighbours, _NEIGHBOUR) | dict.fromkeys(topics(interest), _TOPIC) | {own: _OWN_WORD}


def _fit(words: dict[str, int], title: Text, categories: Text, description: Text) -> int:
    def best(text: Text) -> int:
        return max((weight for word, weight in words.items() if text.mentions(word)), default=0)

    if labelled := best(title) * _TITLE + best(categories) * _CATEGORY:
        return labelled
    in_passing = best(description)
    return in_passing * _DESCRIPTION if in_passing > _NEIGHBOUR else 0
