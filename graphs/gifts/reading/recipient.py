"""Reads the recipient's relationship, gender and age, the occasion, and the country for delivery."""

from phasegate.graphs.gifts.profile import MAX_AGE, Gender, Language
from phasegate.graphs.gifts.reading.amounts import Amount, find_amounts
from phasegate.graphs.gifts.reading.vocabulary import cues, names, table

_GENDERS: tuple[Gender, ...] = ("female", "male")


def read_relationship(folded: str, language: Language) -> str | None:
    """Find the person after "for", as in "my wife and I want something for our son", or else the first one named."""
    people = names("recipient.relationships")
    # Outside English, "son" does not mean a person.
    found = [person for person in people.phrases.all(folded) if person[0] != "son" or language == "en"][:20]
    addressed = (
        person
        for person in found
        if cues("recipient.for").before(folded, person.start())
        or cues("recipient.for_after").after(folded, person.end())
    )
    person = next(addressed, found[0] if found else None)
    return people.of(person) if person else None


def read_gender(folded: str, relationship: str | None, language: Language) -> Gender | None:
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
        if _is_age(folded, amount):
            return int(age)
    return None


def _is_age(folded: str, amount: Amount) -> bool:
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
