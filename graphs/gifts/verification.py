"""Checks a model's `save_profile` arguments against the customer's own words.

A value that passes replaces whatever the word rules read. One that is invented or malformed is dropped without an
error, and there the rules' reading stays. A value that only repeats the profile says nothing about the new message.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from typing import Any

from text_to_num import alpha2digit  # type: ignore[import-untyped]

from phasegate.graphs.gifts.catalog.currencies import CODES, meanings
from phasegate.graphs.gifts.profile import ADULT_AGE, LANGUAGES, MAX_AGE, Profile, language_code
from phasegate.graphs.gifts.reading import Reading, recipient, topics
from phasegate.graphs.gifts.reading.amounts import Amount, find_amounts, is_ambiguous
from phasegate.graphs.gifts.reading.budget import Budget, is_usable, runs_on
from phasegate.graphs.gifts.reading.language import common_words
from phasegate.graphs.gifts.reading.lexicon import find_terms
from phasegate.graphs.gifts.reading.tastes import Tastes
from phasegate.graphs.gifts.reading.terms import distinct, not_ruled_out, without
from phasegate.graphs.gifts.reading.text import LETTER, clean, fold
from phasegate.graphs.gifts.reading.vocabulary import cues, names
from phasegate.graphs.gifts.state import Card

_STEM = 5  # A paraphrase must share this many leading letters with the customer's word.
_NOTHING = re.compile(
    r"|none|null|n/a|un(?:known|clear|specified)|not \w+ed|nothing|any(?:thing)?|string|gifts?|presents?"
)
_NEGATED = r"(?:\b(?:no|not|pas de|niente|nada de|keine?n?) )"
# Models fill in the country where a language is spoken, so that alone is no evidence of a delivery address.
_HOMES = {"zh": "CN", "ko": "KR", "sv": "SE", "da": "DK", "uk": "UA", "cs": "CZ", "el": "GR", "hi": "IN", "vi": "VN"}
_FIXED_DAYS = {"christmas": ((12, 24), (12, 25)), "valentine's day": ((2, 14),)}


@dataclass(frozen=True)
class Evidence:
    """What a proposal is checked against. The messages are clean text, oldest first."""

    profile: Profile
    latest: Sequence[str]  # The messages that have not been answered yet.
    earlier: Sequence[str]  # The others about this recipient. They count only for what the profile lacks.
    shown: Sequence[Card]
    today: date

    def words_for(self, field: str) -> str:
        return "\n".join([*(() if getattr(self.profile, field) else self.earlier), *self.latest])


def verified(proposed: Mapping[str, Any], rules: Reading, evidence: Evidence) -> Reading:
    """Lay what the model read over what the rules read."""
    reading = replace(rules, facts=dict(rules.facts), requests=set(rules.requests))
    reading.language = _language(proposed.get("language"), rules, evidence)
    _read_request(proposed, reading, evidence)
    is_new = "another_person" in reading.requests
    held, evidence = evidence.profile, replace(evidence, profile=Profile(), earlier=()) if is_new else evidence
    reading.budget = _budget(proposed, reading, evidence) or rules.budget
    _read_tastes(proposed, reading, evidence, held)
    for name, check in {"age": _age, "country": _country, "event_date": _date, "occasion": _occasion}.items():
        value = check(proposed.get(name), fold(evidence.words_for(name)), reading, evidence)
        if value is not None and value != getattr(evidence.profile, name):
            reading.facts[name] = value
    gender = proposed.get("gender")
    if gender in ("female", "male") and cues(f"recipient.{gender}").search(fold(evidence.words_for("gender"))):
        reading.facts["gender"] = gender
    # A young age needs no proof, since all that it does is to keep out products for adults.
    guess, relationship = _number(proposed.get("age")), reading.facts.get("relationship", evidence.profile.relationship)
    if guess and 1 <= guess < ADULT_AGE and guess != held.age and not recipient.is_adult(relationship):
        reading.young_age = reading.young_age or int(guess)
    if held.event_date and _text(proposed.get("event_date")) in ("", "none") and _says_nothing_else(reading):
        reading.requests.add("no_date")
    return reading


def _says_nothing_else(reading: Reading) -> bool:
    return not (reading.requests or reading.facts or reading.budget.high or reading.tastes != Tastes())


def _text(value: object) -> str | None:
    return fold(clean(value[:200])) if isinstance(value, str) else None


def _number(value: object) -> Decimal | None:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return Decimal(str(value)) if 0 <= value < 10**12 else None
    amounts = find_amounts(_text(value) or "")
    return amounts[0].value if len(amounts) == 1 else None


def _language(value: object, rules: Reading, evidence: Evidence) -> str | None:
    """A reply such as "40 USD", or a card's title, is in no language."""
    words = names("money.currencies").phrases.blank(rules.folded)
    is_title = any(rules.folded == _text(card.title) for card in evidence.shown)
    is_bare = evidence.earlier and (is_title or (words.isascii() and len(re.findall("[a-z]+", words)) < 2))
    return (None if is_bare else language_code(value)) or rules.language


def _read_request(proposed: Mapping[str, Any], reading: Reading, evidence: Evidence) -> None:
    request, held = proposed.get("request"), evidence.profile.relationship
    if request not in (None, "details"):
        reading.requests = {request, *reading.requests & {"same_budget"}}
    if places := [place for place, card in enumerate(evidence.shown) if card.id == proposed.get("gift_id")]:
        reading.cards = places
    if not (given := _terms(proposed.get("relationship"))):
        return
    people = names("recipient.relationships")
    kind, said = people.first(fold(given[0])) or given[0], fold(evidence.words_for("relationship"))
    is_named = kind in map(people.of, people.phrases.all(said)) or _shares_a_word(given[0], said)
    if kind == held:
        reading.facts.pop("relationship", None)
        if request != "another_person" and not cues("requests.other_one").search(reading.folded):
            reading.requests -= {"another_person"}
    elif is_named or (reading.language not in LANGUAGES and _has_unknown_words(said, reading.language)):
        reading.facts["relationship"] = kind
        if gender := recipient.read_gender("", kind, "en"):
            reading.facts["gender"] = gender
        # Without the customer's word for them, the model may have translated the same person differently this time.
        is_other = is_named or without(_terms(proposed.get("interests")), evidence.profile.interests)
        is_exact = held not in (None, "child", "grandchild", "partner")
        if is_exact and is_other and not cues("money.correction").search(reading.folded[:24]):
            reading.requests.add("another_person")


def _budget(proposed: Mapping[str, Any], reading: Reading, evidence: Evidence) -> Budget | None:
    """Accept an amount that the customer wrote, unless they wrote it as an age or as the price of a card."""
    profile, high, low = evidence.profile, _number(proposed.get("budget_max")), _number(proposed.get("budget_min"))
    high, low = (low, high) if high and low and low > high else (high, low)
    recalls = cues("money.budget").search(reading.folded) and not find_amounts(reading.folded)  # "my first budget"
    messages = [*(evidence.earlier if recalls or not profile.budget_max else ()), *evidence.latest]
    sums = [each for message in reversed(messages) for each in _sums(message, reading.language, proposed.get("age"))]
    low = low if low != high and any(low in (each.value, each.low) for each, _ in sums) and is_usable(low) else None
    amount, folded = next((pair for pair in sums if high in (pair[0].value, pair[0].low)), (None, ""))
    if not high or not is_usable(high) or amount is None:
        # The model kept the budget, and so saw none in the new message. Only plain words such as "up to $40" say more.
        is_kept = high and high == profile.budget_max and not reading.budget.is_firm and not reading.budget.low
        return Budget(high, low, is_firm=True) if is_kept and low else Budget() if is_kept else None
    if high in [card.price for card in evidence.shown] and not (reading.budget.is_firm and reading.budget.high == high):
        return Budget() if reading.language in LANGUAGES else Budget(doubt="unclear_amount", maybe=[amount])
    currency = _currency(proposed.get("currency"), amount, folded, reading, profile)
    if is_ambiguous(currency):
        return Budget(doubt="unclear_currency", maybe=[amount])
    return Budget(amount.value, low or amount.low, currency, is_firm=True)


def _sums(message: str, language: str | None, age: object) -> list[tuple[Amount, str]]:
    """List the numbers in a message that could be money, each with the folded text that it was found in."""
    if language in ("nl", "da", "de", "es"):  # The rules skip number words that are English words too, such as "once".
        message = alpha2digit(message, language, 1)
    amounts = find_amounts(folded := fold(message))
    is_only = [each.value for each in amounts].count(_number(age)) == 1

    def is_money(amount: Amount) -> bool:
        counts_things = language in LANGUAGES and cues("money.unit").after(folded, amount.end)
        is_age = recipient.is_age(folded, amount) or (is_only and amount.value == _number(age))
        return bool(amount.currency or not (is_age or counts_things or (amount.number.in_words and amount.value == 1)))

    return [(amount, folded) for amount in amounts if amount.value and is_money(amount)]


def _currency(value: object, amount: Amount, folded: str, reading: Reading, profile: Profile) -> str | None:
    """The sign beside the amount decides. The model says what a shared sign means, or a word that we do not know."""
    text, currencies = _text(value) or "", names("money.currencies")
    code = text.upper() if text.upper() in CODES else currencies.first(text)
    if written := amount.currency:
        sign = "元" if "元" in folded[amount.start : amount.end][-2:] and written == "CNY" else written
        return code if code and (code in (*meanings(sign), *written.split()) or is_ambiguous(written)) else written
    is_named = any(currencies.of(each) == code for each in currencies.phrases.all(folded))
    is_inferred = reading.language != "en" and not profile.currency and LETTER.search(folded)
    has_sign = runs_on(folded[amount.end :].partition(",")[0].partition(".")[0]) or re.search("[₠-₿]", folded)
    return code if is_named or is_inferred or has_sign else None


def _read_tastes(proposed: Mapping[str, Any], reading: Reading, evidence: Evidence, held: Profile) -> None:
    language, rules = reading.language, reading.tastes

    def supported(field: str) -> tuple[list[str], list[str]]:
        said = fold(evidence.words_for(field))
        terms = [each for each in _terms(proposed.get(field)) if field == "avoid" or not _is_negated(each, said)]
        spoken_of = {term.catalogue[0] for term, _ in find_terms(said, language if language in LANGUAGES else "en")}
        kept = [term for term in terms if _shares_a_word(term, said) or topics(term) & spoken_of]
        rest = without(terms, [*kept, *held.interests, *held.avoid])
        # A translation cannot be checked, but there must at least be words for it to be a translation of.
        return ([*kept, *rest], []) if language != "en" and _has_unknown_words(said, language) else (kept, rest)

    (liked, doubted), (avoided, _) = supported("interests"), supported("avoid")
    # An invented ban on part of an interest, such as one kind of tea, would rule out the whole topic.
    wanted = {topic for interest in (*liked, *held.interests) for topic in topics(interest)}
    avoided = [term for term in avoided if not topics(term) & wanted or fold(term) in reading.folded]
    avoided = without(avoided, [*without(liked, held.interests), *evidence.profile.avoid])
    fresh = without(liked, held.interests)
    avoided = avoided or [term for term in rules.avoided if not_ruled_out(fresh, [term]) == fresh]
    liked = not_ruled_out(liked, avoided)
    reading.hints = [*not_ruled_out(doubted, avoided), *rules.mentioned]
    # Small models miss an interest that is not introduced as one, as in "she knits all day".
    is_blank = not (liked or rules.liked or evidence.profile.interests or "no_idea" in reading.requests)
    reading.tastes = Tastes(liked or not_ruled_out(rules.liked, avoided), rules.mentioned if is_blank else [], avoided)


def _terms(value: object) -> list[str]:
    items = [value] if isinstance(value, str) else value if isinstance(value, list) else ()
    terms = distinct(item for item in items if isinstance(item, str))
    return [term for term in terms if not _NOTHING.fullmatch(fold(term))]


def _is_negated(term: str, said: str) -> bool:
    """Whether an interest is a ban, copied with or without its "no"."""
    uses = re.findall(f"({_NEGATED}?){re.escape(fold(term))}", said)
    return bool(re.match(_NEGATED, fold(term)) or (uses and all(uses)))


def _shares_a_word(term: str, said: str) -> bool:
    words = [word for word in re.findall(r"\w+", fold(term)) if len(word) > 2 or not word.isascii()]
    stems = (word[:_STEM].removesuffix("s") for word in words if word not in common_words("en"))
    return fold(term) in re.findall(r"\w+", said) or any(
        re.search(f"(?<![a-z]){re.escape(stem)}", said) for stem in stems
    )


def _has_unknown_words(said: str, language: str | None) -> bool:
    """Whether anything is left of a message without its people, occasions, money, requests and known interests."""
    for phrases in (names("recipient.relationships"), names("recipient.occasions"), names("money.currencies")):
        said = phrases.phrases.blank(said)
    for path in ("money.budget", "money.ceiling", "requests.no_idea", "requests.others", "requests.cheaper"):
        said = cues(path).blank(said)
    known = {match[0] for _, match in find_terms(said, language)} if language in LANGUAGES else set()
    words = {word for word in re.findall(r"[^\W\d_]+", said) if len(word) > 2 or not word.isascii()}
    return any(not find_amounts(word) for word in words - known - common_words(language or ""))


def _age(value: object, said: str, reading: Reading, _: Evidence) -> int | None:
    if not (age := _number(value)) or age > MAX_AGE or age != int(age):
        return None
    for amount in (each for each in find_amounts(said) if each.value == age and not each.currency):
        is_other = age in (reading.budget.high, reading.budget.low) or (amount.number.in_words and age < 2)
        if recipient.is_age(said, amount) or not (is_other or cues("money.unit").after(said, amount.end)):
            return int(age)
    return None


def _country(value: object, said: str, reading: Reading, _: Evidence) -> str | None:
    countries, text, language = names("places.countries"), _text(value) or "", reading.language or ""
    code = countries.first(text) or text.upper()
    if found := [each for each in countries.phrases.all(said) if countries.of(each) == code]:
        return None if all(cues("places.not_home").before(said, each.start()) for each in found) else code
    is_guess = code in ("US", language.upper(), _HOMES.get(language))
    return code if re.fullmatch("[A-Z]{2}", code) and language not in LANGUAGES and not is_guess else None


def _date(value: object, said: str, reading: Reading, evidence: Evidence) -> date | None:
    """Accept a day that the words name or point to. Models fill in today's date when there is none."""
    day = None
    with suppress(ValueError):
        day = date.fromisoformat((_text(value) or "")[:10])
    if day is None or not 0 <= (days := (day - evidence.today).days) <= 366:
        return None
    if days == 0:
        is_needed = reading.language not in LANGUAGES or cues("dates.needed").search(said)
        return day if is_needed and cues("dates.today").search(said) else None
    numbers = [each.value for each in find_amounts(said) if not each.currency and not recipient.is_age(said, each)]
    is_named = day.day in numbers and day.day != reading.budget.high
    is_weekday = names("dates.weekdays").first(said) == str(day.weekday()) and days <= 14
    is_within = days <= int(names("dates.within").first(said) or 14 * bool(cues("dates.next_week").search(said)))
    is_feast = (day.month, day.day) in _FIXED_DAYS.get(recipient.read_occasion(said) or "", ())
    return day if is_named or is_weekday or is_within or is_feast or reading.language not in LANGUAGES else None


def _occasion(value: object, said: str, reading: Reading, _: Evidence) -> str | None:
    term = next(iter(_terms(value)), "")
    return (recipient.read_occasion(fold(term)) or term) if term and _shares_a_word(term, said) else None
