"""Finds amounts of money, by attaching currencies to numbers and joining pairs of them into ranges."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from phasegate.graphs.gifts.reading.numbers import Number, find_numbers
from phasegate.graphs.gifts.reading.vocabulary import cues, names

ANY_DOLLAR = "$"
UNKNOWN_CURRENCY = "?"

_SHORT_EURO = re.compile(r"e(?= max| environ| pour m|[.,!]|$)")  # "50e", but not "50e anniversaire"
_CENTS = re.compile(r"[0-9]{2}(?![0-9])| [0-9]{2}(?= ?(?:[.,!?](?![0-9])|max|$))| (?:e|et|and) [0-9]{2} cent\w*")


@dataclass(frozen=True)
class Amount:
    """A number or a range that may be money. Its span includes the currency."""

    value: Decimal | None  # For a range, this is the upper end. It is None if the number is ambiguous.
    currency: str | None
    start: int
    end: int
    number: Number
    low: Decimal | None = None


def find_amounts(folded: str) -> list[Amount]:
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


def _with_currency(folded: str, number: Number, taken: int) -> Amount:
    currencies = names("money.currencies")
    value, start, end = number.value, number.start, number.end
    stated = []
    mark = cues("money.currency_first").before(folded[max(taken, start - 12) : start])
    if mark and (before := currencies.first(mark[0])):
        stated.append(before)
        start -= len(mark.string) - mark.start()
    link = cues("money.currency_link").after(folded, end)
    after = currencies.phrases.after(folded, link.end() if link else end)
    if after and not _belongs_to_next(folded, after):
        stated.append(currencies.of(after))
        end = after.end()
        if value and not mark and (cents := _CENTS.match(folded, end)):  # "49€90"
            value, end = value + Decimal(re.sub(r"\D", "", cents[0])) / 100, cents.end()
        if stated[-1] == ANY_DOLLAR and (kind := currencies.phrases.after(folded, end)):  # "50$ CAD"
            stated.append(currencies.of(kind))
            end = kind.end()
    elif folded[number.start : end] in ("fiver", "tenner"):
        stated.append("GBP")
    elif _SHORT_EURO.match(folded, end):
        stated.append("EUR")
        end += 1
    if cues("money.vague").before(folded[max(0, start - 16) : start]):
        value = None
    return Amount(value, _one_currency(stated), start, end, number)


def _belongs_to_next(folded: str, mark: re.Match[str]) -> bool:
    """Whether a currency sign belongs to the following number, as the "$" does in "he's 8 $30"."""
    following = folded[mark.end() : mark.end() + 2]
    return folded[mark.start() - 1] == " " and (following.lstrip() if mark[0] == "r$" else following)[:1].isdigit()


def _one_currency(stated: Sequence[str | None]) -> str | None:
    exact = set(stated) - {None, ANY_DOLLAR}
    if exact:
        return exact.pop() if len(exact) == 1 else UNKNOWN_CURRENCY
    return ANY_DOLLAR if ANY_DOLLAR in stated else None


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
    if not first.currency and second.currency and _is_age(folded, first, gap, second):
        return None
    if low > high and not between:
        return None
    currency = _one_currency([first.currency, second.currency])
    return replace(second, value=max(low, high), low=min(low, high), currency=currency, start=first.start)


def _is_age(folded: str, first: Amount, gap: str, second: Amount) -> bool:
    """Whether the first number is an age and not the start of a range, like the 8 in "my nephew, 8 - $30"."""
    apart = gap in (" - ", ", ") and second.start < second.number.start
    return apart or bool(cues("recipient.age_before").before(folded, first.start))
