"""Finds amounts of money, by attaching currencies to numbers and joining pairs of them into ranges."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache

from phasegate.graphs.gifts.reading.numbers import Number, find_numbers
from phasegate.graphs.gifts.reading.vocabulary import cues, names, table

_SHORT_EURO = re.compile(r"e(?= max| environ| pour m|[.,!]|$)")  # "50e", but not "50e anniversaire"
_CENTS = re.compile(r"[0-9]{2}(?![0-9])| [0-9]{2}(?= ?(?:[.,!?](?![0-9])|max|$))| (?:e|et|and) [0-9]{2} cent\w*")


@dataclass(frozen=True)
class Amount:
    """A number or a range that may be money. Its span includes the currency."""

    value: Decimal | None  # For a range, this is the upper end. It is None if the number is ambiguous.
    currency: str | None  # A key of the `currencies` table.
    start: int
    end: int
    number: Number
    low: Decimal | None = None


@lru_cache(maxsize=16)
def find_amounts(folded: str) -> Sequence[Amount]:
    amounts: list[Amount] = []
    for number in find_numbers(folded):
        taken = amounts[-1].end if amounts else 0
        if number.start < taken:
            continue
        amount = _with_currency(folded, number, taken)
        if amounts and (joined := _as_range(folded, amounts[-1], amount)):
            amounts[-1] = joined
        else:
            amounts.append(amount)
    return amounts


def is_ambiguous(currency: str | None) -> bool:
    """Whether several currencies share the name and none is the usual one, as with "pesos"."""
    return currency is not None and (" " in currency or currency == "?")


def settle_currency(written: str | None, folded: str, so_far: str | None, language: str) -> str | None:
    """Give the ISO code. A plain "$" is the dollar that the customer names, used before or has at home, or else USD."""
    if written == "¥":
        return "CNY" if language == "zh" or so_far == "CNY" else "JPY"
    currencies, countries, dollars = names("money.currencies"), names("places.countries"), table("money")["dollars"]
    named = [currencies.of(found) for found in currencies.phrases.all(folded)]
    if written != "$":
        codes = (code for code in (written, *named, so_far) if code and code.isalpha())
        return next(codes, "USD" if "$" in named else "JPY" if language == "ja" else None)
    homes = (countries.phrases.after(folded, found.end()) for found in cues("places.home").all(folded))
    at_home = [dollars.get(countries.of(country)) for country in homes if country]
    return next(code for code in (*named, so_far, *at_home, "USD") if code in dollars.values())


def _with_currency(folded: str, number: Number, taken: int) -> Amount:
    currencies = names("money.currencies")
    value, start, end, stated = number.value, number.start, number.end, None
    mark = currencies.phrases.before(folded[max(taken, start - 12) : start])
    if mark and re.fullmatch(r".*\W|[a-z]{2,3}|euro", mark[0]):  # Only signs and codes go before a number.
        stated, start = currencies.of(mark), start - len(mark.string) + mark.start()
    link = cues("money.currency_link").after(folded, end)
    after = currencies.phrases.after(folded, link.end() if link else end)
    if after and not _belongs_to_next(folded, after):
        if value and not stated and (cents := _CENTS.match(folded, after.end())):  # "49€90"
            value, end = value + Decimal(re.sub(r"\D", "", cents[0])) / 100, cents.end()
        stated, end = _one_currency(stated, currencies.of(after)), max(end, after.end())
    elif folded[number.start : end] in ("fiver", "tenner"):
        stated = "GBP"
    elif _SHORT_EURO.match(folded, end):
        stated, end = "EUR", end + 1
    is_vague = cues("money.vague").before(folded[max(0, start - 16) : start])
    return Amount(None if is_vague else value, stated, start, end, number)


def _belongs_to_next(folded: str, mark: re.Match[str]) -> bool:
    """Whether a currency sign belongs to the following number, as the "$" does in "he's 8 $30"."""
    following = folded[mark.end() : mark.end() + 2]
    return folded[mark.start() - 1] == " " and (following.lstrip() if mark[0] == "r$" else following)[:1].isdigit()


def _one_currency(one: str | None, other: str | None) -> str | None:
    exact = {each for each in (one, other) if each and each.isalpha()}
    return " ".join(sorted(exact)) or other or one


def _as_range(folded: str, first: Amount, second: Amount) -> Amount | None:
    gap = folded[first.end : second.start]
    if first.low or not first.value or not second.value or len(gap) > 16:
        return None
    between = cues("money.range_and").spells(gap) and cues("money.between").before(folded, first.start)
    if not between and not cues("money.range_to").spells(gap):
        return None
    low, high, scale = first.value, second.value, second.number.scale
    if first.number.scale == 1 and not (first.currency and first.end > first.number.end) and low * scale < high:
        low *= scale  # "1-2k"
    is_apart = gap in (" - ", ", ") and second.start < second.number.start  # the 8 in "my nephew, 8 - $30"
    is_age = is_apart or cues("recipient.age_before").before(folded, first.start)
    if (is_age and second.currency and not first.currency) or (low > high and not between):
        return None
    currency = _one_currency(first.currency, second.currency)
    return replace(second, value=max(low, high), low=min(low, high), currency=currency, start=first.start)
