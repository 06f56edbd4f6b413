"""Merges one message from the customer into the profile."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from typing import Literal

from phasegate.graphs.gifts.profile import Language, Profile
from phasegate.graphs.gifts.reading import recipient
from phasegate.graphs.gifts.reading.amounts import UNKNOWN_CURRENCY
from phasegate.graphs.gifts.reading.budget import Budget, Doubt, read_budget, settle_currency
from phasegate.graphs.gifts.reading.dates import read_date
from phasegate.graphs.gifts.reading.language import detect_language
from phasegate.graphs.gifts.reading.tastes import implied_exclusions, read_tastes, starts_over
from phasegate.graphs.gifts.reading.tastes_japanese import read_japanese_tastes
from phasegate.graphs.gifts.reading.terms import distinct, not_ruled_out, without
from phasegate.graphs.gifts.reading.text import clean, fold
from phasegate.graphs.gifts.reading.vocabulary import cues, names

Question = Literal["budget", "interests"]

_SHORT_REPLY = 40  # characters


@dataclass(frozen=True)
class Reading:
    profile: Profile
    doubt: Doubt | None = None
    """Why the message's budget was not accepted. An earlier budget stays, unless a new minimum is above it."""
    cheaper: bool = False
    """The customer wants something cheaper and named no new budget."""
    names_budget: bool = False
    """The message gave a maximum price, even if it only repeated the earlier one."""


def read_message(
    text: str, profile: Profile, *, today: date, asked: Collection[Question] = (), asked_currency: str | None = None
) -> Reading:
    """Read a message, and return the updated profile.

    Args:
        text: Any string. Only its first 32,000 characters are read.
        profile: The profile before this message.
        today: The date from which phrases such as "next week" are counted.
        asked: What the last reply asked for, which gives a bare "40" or "falconry" its meaning.
        asked_currency: The currency in which that reply asked for the budget, if it named one.
    """
    text = clean(text)
    folded = fold(text)
    is_first = profile == Profile()
    language = detect_language(folded, None if is_first else profile.language)
    revises = profile.budget_max is not None and len(text) <= _SHORT_REPLY
    budget = read_budget(folded, expected="budget" in asked or revises)
    profile = profile.updated(language=language)
    profile = profile.updated(
        **_about_recipient(folded, profile, today),
        **_tastes(text, profile, language, asked="interests" in asked),
        **_budget_fields(budget, folded, profile, asked_currency),
    )
    cheaper = not is_first and budget.high is None and bool(cues("money.cheaper").search(folded))
    fits_earlier_ceiling = budget.low and profile.budget_max  # "$50", then "at least $20"
    return Reading(profile, None if fits_earlier_ceiling else budget.doubt, cheaper, budget.high is not None)


def _budget_fields(
    budget: Budget, folded: str, profile: Profile, asked_currency: str | None = None
) -> dict[str, object]:
    """The profile's fields that this budget changes."""
    if not budget.high and not budget.low:
        return _currency_alone(folded, profile) if not budget.doubt else {}
    usual = asked_currency or profile.currency or ("JPY" if profile.language == "ja" else None)
    currency = settle_currency(budget.currency, folded, usual)
    high, earlier = budget.high, profile.budget_max
    if not high and budget.low and earlier and budget.low <= earlier and currency == profile.currency:
        high = earlier
    return {"budget_max": high, "budget_min": budget.low, "currency": currency}


def _currency_alone(folded: str, profile: Profile) -> dict[str, object]:
    """Handle a reply that changes only the currency, such as "sorry, I meant euros"."""
    currencies = names("money.currencies")
    found = currencies.phrases.search(folded[:_SHORT_REPLY])
    if not found or not profile.budget_max or folded[found.end() :].strip(" .!です"):
        return {}
    lead = folded[: found.start()]
    corrects = cues("money.correction").search(lead) or (not profile.currency and len(lead.split()) < 3)
    if not corrects or currencies.of(found) == UNKNOWN_CURRENCY or any(map(str.isdigit, lead)):
        return {}
    return {"currency": settle_currency(currencies.of(found), folded, None)}


def _about_recipient(folded: str, profile: Profile, today: date) -> dict[str, object]:
    relationship = profile.relationship or recipient.read_relationship(folded, profile.language)
    found = {
        "relationship": relationship,
        "gender": profile.gender or recipient.read_gender(folded, relationship, profile.language),
        "age": recipient.read_age(folded),
        "occasion": recipient.read_occasion(folded),
        "country": recipient.read_country(folded),
        "event_date": read_date(folded, today),
    }
    return {name: value for name, value in found.items() if value is not None}


def _tastes(text: str, profile: Profile, language: Language, *, asked: bool) -> dict[str, object]:
    """Merge likes and dislikes, with the newest winning. New interests go first, and a like cancels an old dislike."""
    tastes = read_japanese_tastes(text, asked=asked) if language == "ja" else read_tastes(text, language, asked=asked)
    avoided = distinct([*tastes.avoided, *implied_exclusions(fold(text))])
    liked = without(distinct(tastes.liked), avoided)
    avoid = distinct([*avoided, *without(profile.avoid, liked)])
    mentioned = [word for word in distinct(tastes.mentioned) if not any(word in phrase for phrase in liked)]
    earlier = () if starts_over(fold(text), [*liked, *mentioned]) else profile.interests
    others = [*not_ruled_out(mentioned, avoid), *not_ruled_out(earlier, avoided)]
    return {"interests": distinct([*liked, *others]), "avoid": avoid}
