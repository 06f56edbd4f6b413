"""Reads the recipient's relationship, gender and age, the occasion, and the country for delivery."""

import re
from collections.abc import Collection

from phasegate.graphs.gifts.profile import MAX_AGE, Gender
from phasegate.graphs.gifts.reading.amounts import Amount, find_amounts
from phasegate.graphs.gifts.reading.vocabulary import cues, names, table

_GENDERS: tuple[Gender, ...] = ("female", "male")


def people_in(folded: str, language: str) -> list[re.Match[str]]:
    """Find the people named. Those after "for" come first, as in "my wife and I want something for our son"."""
    people = names("recipient.relationships").phrases
    found = [each for each in people.all(folded) if each[0] != "son" or language == "en"][:20]  # "Son" is also French.
    # In "my kid brother", the first word only describes the second.
    found = [each for each in found if language == "ja" or not people.after(folded, each.end())]
    return sorted(found, key=lambda each: (folded.startswith("'s", each.end()), not is_addressed(each)))


def is_addressed(person: re.Match[str]) -> bool:
    folded = person.string
    return bool(
        cues("recipient.for").before(folded, person.start()) or cues("recipient.for_after").after(folded, person.end())
    )


def guess_young_age(folded: str, people: Collection[str]) -> int | None:
    """Give a typical age for words such as "teenager", unless everyone named is an adult by their role."""
    age = names("recipient.young").first(folded)
    return int(age) if age and not (people and all(map(is_adult, people))) else None


def is_adult(relationship: str | None) -> bool:
    return relationship in table("recipient")["adults"]


def read_gender(folded: str, relationship: str | None, language: str) -> Gender | None:
    for gender in _GENDERS:
        if relationship in table("recipient")["genders"][gender]:
            return gender
    spoken_of = [gender for gender in _GENDERS if cues(f"recipient.{gender}", language).search(folded)]
    return spoken_of[0] if len(spoken_of) == 1 else None


def read_occasion(folded: str) -> str | None:
    """Find the occasion. If there are several, the table's order decides, so a birthday beats a past Christmas."""
    occasions = names("recipient.occasions")
    named = {occasions.of(found) for found in occasions.phrases.all(folded)}
    return next((name for name in table("recipient")["occasions"] if name in named), None)


def read_age(folded: str) -> int | None:
    for amount in find_amounts(folded):
        age = amount.low or amount.value
        if amount.currency or age is None or age > MAX_AGE:
            continue
        if cues("recipient.months_old").after(folded, amount.end):
            return int(age) // 12
        if is_age(folded, amount):
            return int(age)
    return None


def is_age(folded: str, amount: Amount) -> bool:
    before, after = folded[max(0, amount.start - 32) : amount.start], folded[amount.end : amount.end + 32]
    if cues("recipient.not_age").before(before) or cues("recipient.not_age_after").after(after):
        return False
    if cues("recipient.age_after").after(after):
        return True
    if cues("money.unit").after(after) or cues("money.ceiling_after").after(after):
        return False
    if amount.number.in_words and (amount.value or 0) < 2:
        return False
    people = names("recipient.relationships").phrases
    link = cues("recipient.age_link").before(before)  # "my nephew, 8, who", "Grandpa is 91"
    if link and people.before(before, link.start()):
        return True
    person = people.before(folded, amount.start)  # "son 10 loves lego", but not "get my son 2 games"
    if person and cues("recipient.introduces").before(folded, person.start()):
        return True
    return bool(cues("recipient.age_before").before(before))


def read_country(folded: str) -> str | None:
    """Find the country to deliver to, ignoring any that the recipient only likes or has visited."""
    countries = names("places.countries")
    found = list(countries.phrases.all(folded))[:20]
    for cue in ("places.delivery", "places.residence", "places.home"):
        for country in found:
            if cues(cue).before(folded, country.start()) or cues(f"{cue}_after").after(folded, country.end()):
                return countries.of(country)
    return None
