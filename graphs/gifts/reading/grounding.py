"""Filters a model's `save_profile` arguments, keeping only the values that the customer's own words support."""

import re
from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal

from phasegate.graphs.gifts.profile import MAX_AGE, MAX_TERMS, Profile
from phasegate.graphs.gifts.reading.amounts import find_amounts
from phasegate.graphs.gifts.reading.budget import read_budget
from phasegate.graphs.gifts.reading.dates import read_date
from phasegate.graphs.gifts.reading.lexicon import find_terms
from phasegate.graphs.gifts.reading.tastes import starts_over
from phasegate.graphs.gifts.reading.terms import distinct, not_ruled_out, topics, without
from phasegate.graphs.gifts.reading.text import clean, fold
from phasegate.graphs.gifts.reading.vocabulary import cues, names

_STEM = 5  # A paraphrase must share this many leading letters with the customer's word.


def merge_proposal(
    proposed: Mapping[str, object], profile: Profile, messages: Sequence[str], *, today: date
) -> Profile:
    """Fill the profile's gaps from a model's proposal. Unsupported or malformed values are dropped without an error.

    A proposed budget is never used. If the rules are unsure of the budget, the customer is asked.

    Args:
        proposed: The model's arguments to `save_profile`.
        profile: What `read_message` made of the messages.
        messages: The customer's messages, oldest first.
        today: The date from which phrases such as "next week" are counted.
    """
    folded = [fold(clean(message)) for message in messages]
    said = "\n".join(folded)
    facts = {
        "age": _age(proposed.get("age"), said),
        "country": _country(proposed.get("country"), said),
        "event_date": _date(proposed.get("event_date"), folded, today),
        "gender": _gender(proposed.get("gender"), said, profile),
        "relationship": _quoted(proposed.get("relationship"), said),
        "occasion": _quoted(proposed.get("occasion"), said),
    }
    gaps = {name: value for name, value in facts.items() if getattr(profile, name) is None}
    # After a message such as "coffee instead", earlier messages no longer count as support for an interest.
    fresh = max((index for index, text in enumerate(folded) if starts_over(text, profile.interests)), default=0)
    return profile.updated(**gaps, **_tastes(proposed, profile, "\n".join(folded[fresh:])))


def _number(value: object) -> Decimal | None:
    if isinstance(value, bool) or not isinstance(value, str | int | float | Decimal) or value != value:
        return None
    if not isinstance(value, str):
        return Decimal(str(value)) if -1 < value < 10**12 else None
    amounts = find_amounts(fold(clean(value[:40])))
    return amounts[0].value if len(amounts) == 1 else None


def _age(value: object, said: str) -> int | None:
    age = _number(value)
    if age is None or age > MAX_AGE or age != int(age):
        return None
    for message in said.split("\n"):
        budget = read_budget(message, expected=True)
        for amount in find_amounts(message):
            counts_something = amount.currency or cues("money.unit").after(message, amount.end)
            is_article = amount.number.in_words and age < 2
            if amount.value == age and not counts_something and not is_article and age != budget.high:
                return int(age)
    return None


def _country(value: object, said: str) -> str | None:
    if not isinstance(value, str):
        return None
    countries = names("places.countries")
    code = countries.first(fold(clean(value))) or value.strip().upper()
    for found in countries.phrases.all(said):
        visited = cues("places.not_home").before(said, found.start())
        if countries.of(found) == code and not visited:
            return code
    return None


def _date(value: object, messages: list[str], today: date) -> date | None:
    """Accept a proposed date if the rules read the same one, or if it fits a loose phrase such as "next week"."""
    try:
        day = date.fromisoformat(str(value)[:10]) if isinstance(value, str | date) else None
    except ValueError:
        return None
    if day is None:
        return None
    for folded in messages:
        within = names("dates.within").first(folded)
        if day == read_date(folded, today) or (within and 0 < (day - today).days <= int(within)):
            return day
    return None


def _gender(value: object, said: str, profile: Profile) -> str | None:
    stated = (gender for gender in ("female", "male") if cues(f"recipient.{gender}", profile.language).search(said))
    return next((gender for gender in stated if value == gender), None)


def _quoted(value: object, said: str) -> str | None:
    terms = distinct([value] if isinstance(value, str) else [])
    return terms[0] if terms and _shares_a_word(terms[0], said) else None


def _tastes(proposed: Mapping[str, object], profile: Profile, said: str) -> dict[str, object]:
    spoken_of = {term.catalogue[0] for term, _ in find_terms(said, profile.language)}

    def grounded(terms: list[str], known: Sequence[str]) -> list[str]:
        supported = [term for term in terms if _shares_a_word(term, said) or topics(term) & spoken_of]
        return distinct([*known, *supported])

    liked_topics = {topic for interest in profile.interests for topic in topics(interest)}
    avoided = without(_terms(proposed.get("avoid")), profile.interests)
    # If the model invented an exclusion of something that the recipient likes, the search would find nothing.
    avoided = [term for term in avoided if not topics(term) & liked_topics or _all_said(term, said)]
    avoid = grounded(avoided, profile.avoid)
    # Models sometimes copy "no gadgets" into the interests word for word.
    liked = [term for term in _terms(proposed.get("interests")) if not any(_names(term, ban) for ban in avoid)]
    return {"interests": grounded(not_ruled_out(liked, avoid), profile.interests), "avoid": avoid}


def _terms(value: object) -> list[str]:
    items = value.split(",") if isinstance(value, str) else value if isinstance(value, list | tuple) else ()
    terms = distinct(item for item in items[: 5 * MAX_TERMS] if isinstance(item, str))
    return [term for term in terms if not cues("tastes.placeholder").spells(fold(term))]


def _names(phrase: str, term: str) -> bool:
    return f" {fold(term)} " in f" {fold(phrase)} "


def _shares_a_word(term: str, said: str) -> bool:
    return any(_words_said(term, said))


def _all_said(term: str, said: str) -> bool:
    found = _words_said(term, said)
    return bool(found) and all(found)


def _words_said(term: str, said: str) -> list[bool]:
    words = [word for word in re.findall(r"\w+", fold(term)) if len(word) > 2 or not word.isascii()]
    return [bool(re.search(rf"(?<![a-z]){re.escape(word[:_STEM].removesuffix('s'))}", said)) for word in words]
