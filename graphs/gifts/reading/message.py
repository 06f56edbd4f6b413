"""Reads one message from the customer."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, Literal, get_args

from phasegate.graphs.gifts.profile import LANGUAGES, Profile
from phasegate.graphs.gifts.reading import recipient, requests
from phasegate.graphs.gifts.reading.amounts import is_ambiguous
from phasegate.graphs.gifts.reading.budget import Budget, read_budget
from phasegate.graphs.gifts.reading.dates import read_date
from phasegate.graphs.gifts.reading.language import detect_language
from phasegate.graphs.gifts.reading.requests import Asked, Request, Shown
from phasegate.graphs.gifts.reading.tastes import Tastes, implied_exclusions, read_tastes
from phasegate.graphs.gifts.reading.tastes_japanese import read_japanese_tastes
from phasegate.graphs.gifts.reading.text import CLAUSE_END, clean, fold
from phasegate.graphs.gifts.reading.vocabulary import cues, names

Question = Literal["budget", "interests"]

_SHORT_REPLY = 40  # characters


@dataclass
class Reading:
    """What one message says."""

    folded: str
    language: str | None
    budget: Budget
    tastes: Tastes = field(default_factory=Tastes)
    facts: dict[str, Any] = field(default_factory=dict)  # The profile's other fields, by name.
    young_age: int | None = None  # A guess, from a word such as "teenager".
    requests: set[Request] = field(default_factory=set)
    cards: list[int] = field(default_factory=list)  # The places of the shown cards that it may be about.
    allowed: list[str] = field(default_factory=list)  # The exclusions that it takes back.
    hints: list[str] = field(default_factory=list)  # Interests that are too uncertain to keep, but worth offering.


def read_message(
    text: str, profile: Profile, *, today: date, asked: Collection[Question] = (), shown: Sequence[Shown] = ()
) -> Reading:
    """Read a message.

    Args:
        text: Any string. Only its first 32,000 characters are read.
        profile: The profile before this message.
        today: The date from which phrases such as "next week" are counted.
        asked: What the last reply asked for, which gives a bare "40" or "falconry" its meaning.
        shown: The cards that the customer may speak of, starting with those on show.
    """
    folded, is_first = fold(text := clean(text)), profile == Profile()
    is_title = any(folded == fold(clean(card.title)) for card in shown)
    detected = profile.language if is_title else detect_language(text, None if is_first else profile.language)
    language = detected if detected in LANGUAGES else "en"
    expected = "budget" in asked or (profile.budget_max is not None and len(text) <= _SHORT_REPLY)
    budget = read_budget(folded, expected=expected, is_legible=detected == language or len(text) <= _SHORT_REPLY)
    reading = Reading(folded, detected, budget if budget != Budget() else _currency_alone(folded, profile))
    reading.requests = {name for name in get_args(Asked) if cues(f"requests.{name}").search(folded)}
    if shown:
        _find_cards(reading, shown, language, is_title=is_title)
    if is_title:
        return replace(reading, budget=Budget(), requests={"about"})
    text = _without_waivers(text, reading, profile, today)
    _read_recipient(fold(text), reading, profile, language, today)
    is_answer = "interests" in asked and not reading.requests - {"thanks", "about"} and not reading.cards
    is_japanese = language == "ja"
    tastes = (
        read_japanese_tastes(text, asked=is_answer) if is_japanese else read_tastes(text, language, asked=is_answer)
    )
    avoided = [term for term in tastes.avoided if not cues("requests.others").search(fold(term))]
    reading.tastes = replace(tastes, avoided=[*avoided, *implied_exclusions(folded)])
    return reading


def _currency_alone(folded: str, profile: Profile) -> Budget:
    """Read a reply that changes only the currency, such as "sorry, I meant euros"."""
    found = names("money.currencies").phrases.before(folded[:_SHORT_REPLY].rstrip(" .!です"))
    if not found or not profile.budget_max or any(map(str.isdigit, folded)):
        return Budget()
    lead, currency = folded[: found.start()], names("money.currencies").of(found)
    corrects = cues("money.correction").search(lead) or (not profile.currency and len(lead.split()) < 3)
    return (
        Budget(profile.budget_max, profile.budget_min, currency)
        if corrects and not is_ambiguous(currency)
        else Budget()
    )


def _find_cards(reading: Reading, shown: Sequence[Shown], language: str, *, is_title: bool) -> None:
    folded, budget = reading.folded, reading.budget
    named, priced = requests.cards_named(folded, shown, language), requests.cards_priced(folded, shown)
    both = [place for place in priced if place in named]
    is_pick = cues("requests.pick").search(folded)
    is_budget = budget.is_firm and (cues("money.budget").search(folded) or not (priced if is_pick else both))
    pointed = ([] if is_budget else both or priced) or requests.cards_placed(folded, shown)
    is_question = bool(cues("requests.question").search(folded))
    if not is_question and pointed and cues("requests.refusal").search(folded):
        reading.requests.add("not_that")
    elif pointed or is_question or is_pick:
        reading.requests.add("about")
    reading.cards = pointed or (named if is_title or reading.requests & {"about", "cheaper"} else [])
    if reading.cards and not is_budget:
        reading.budget = Budget()


def _without_waivers(text: str, reading: Reading, profile: Profile, today: date) -> str:
    """Note the conditions that are taken back, and remove those clauses, so that "forget the date" bans no dates."""
    for clause in CLAUSE_END.split(text)[:40]:
        folded = fold(clause)
        allowed = [term for term in profile.avoid if fold(term) in folded and cues("requests.allowed").search(folded)]
        if waiver := requests.read_waiver(folded, profile, today):
            reading.requests.add(waiver)
        if waiver == "no_minimum":
            reading.budget = reading.budget if reading.budget.is_firm else Budget()
        if allowed or (waiver and profile != Profile()) or cues("requests.same_budget").spells(folded):
            text, reading.allowed = text.replace(clause, " "), [*reading.allowed, *allowed]
    return text


def _read_recipient(folded: str, reading: Reading, profile: Profile, language: str, today: date) -> None:
    people = recipient.people_in(folded, language)
    kinds = [names("recipient.relationships").of(person) for person in people]
    if people and profile.interests and requests.turns_to_another(people[0], profile.relationship, language):
        reading.requests.add("another_person")
    is_open = "another_person" in reading.requests or not profile.relationship
    relationship = kinds[0] if people and (is_open or recipient.is_addressed(people[0])) else None
    found = {
        "relationship": relationship,
        "gender": recipient.read_gender(folded, relationship, language) if relationship or not profile.gender else None,
        "age": recipient.read_age(folded),
        "occasion": recipient.read_occasion(folded),
        "country": recipient.read_country(folded),
        "event_date": read_date(folded, today),
    }
    reading.facts = {name: value for name, value in found.items() if value is not None}
    reading.young_age = recipient.guess_young_age(folded, kinds)
