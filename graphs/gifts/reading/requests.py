"""Reads what a later message asks for: other gifts, news of one, a new recipient or one condition fewer."""

import re
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import Literal, Protocol

from phasegate.graphs.gifts.catalog.stemming import terms
from phasegate.graphs.gifts.profile import Profile
from phasegate.graphs.gifts.reading.amounts import find_amounts
from phasegate.graphs.gifts.reading.dates import read_date
from phasegate.graphs.gifts.reading.lexicon import find_terms
from phasegate.graphs.gifts.reading.recipient import is_addressed
from phasegate.graphs.gifts.reading.text import CLAUSE_END, LETTER
from phasegate.graphs.gifts.reading.vocabulary import cues, names

Waiver = Literal["no_date", "no_country", "no_minimum"]
Asked = Literal["others", "cheaper", "again", "another_person", "same_budget", "no_idea", "thanks"]
Request = Asked | Waiver | Literal["about", "not_that"]

_ANY_KIND = (None, "child", "grandchild", "partner")  # A later message may name such a person more exactly.


class Shown(Protocol):
    @property
    def title(self) -> str: ...
    @property
    def price(self) -> Decimal: ...


def read_waiver(clause: str, profile: Profile, today: date) -> Waiver | None:
    if cues("requests.no_hurry").search(clause):
        return "no_date"
    if not cues("requests.waiver").search(clause):
        return None
    if cues("requests.no_date").search(clause) or (profile.event_date and read_date(f"by {clause}", today)):
        return "no_date"
    if cues("requests.no_country").search(clause) or names("places.countries").first(clause) == (profile.country or ""):
        return "no_country"
    is_day = profile.event_date and names("dates.weekdays").first(clause)
    return "no_date" if is_day else "no_minimum" if cues("requests.no_minimum").search(clause) else None


def turns_to_another(person: re.Match[str], held: str | None, language: str) -> bool:
    """Whether naming this person starts on a new recipient. "My dad says she likes tea" does not."""
    folded, before = person.string, person.string[: person.start()]
    if cues("requests.other_one").before(before):
        return True
    is_next = bool(cues("requests.next").search(folded))
    if not is_next and (held in _ANY_KIND or cues("money.correction").search(before)):
        return False
    if names("recipient.relationships").of(person) == held or folded.startswith("'s", person.end()):
        return False
    after = folded[person.end() :][:40]
    is_subject = len(before.split()) <= 4 and not cues("requests.not_for").search(after)
    is_alone = (is_next or "about" in before) and not LETTER.search(CLAUSE_END.split(after)[0])  # "And now my dad."
    is_described = cues("tastes.likes", language).search(after) or re.search("[0-9]", after[:8])
    return is_addressed(person) or bool(is_subject and held and (is_alone or is_described or language == "ja"))


def cards_priced(folded: str, cards: Sequence[Shown]) -> list[int]:
    sums = {amount.value for amount in find_amounts(folded) if amount.currency or not amount.number.in_words}
    return [place for place, card in enumerate(cards) if card.price in sums]


def cards_placed(folded: str, cards: Sequence[Shown]) -> list[int]:
    """Find the card that is named by its place in the list, or as the cheapest or dearest."""
    place, places = names("requests.places").first(folded), range(len(cards))
    if place in ("low", "high"):
        return [(min if place == "low" else max)(places, key=lambda each: cards[each].price)]
    return [places[int(place) - 1]] if place and int(place) <= len(cards) else []


def cards_named(folded: str, cards: Sequence[Shown], language: str) -> list[int]:
    """Find the cards whose titles share the most words with the message."""
    words = {*terms(" ".join([folded, *(term.catalogue[0] for term, _ in find_terms(folded, language))]))}
    shared = [len(words.intersection(terms(card.title))) for card in cards]
    return [place for place, count in enumerate(shared) if count == max(shared) > 0]
