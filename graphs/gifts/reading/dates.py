"""Reads the date by which the gift is needed. Vague or ambiguous dates, such as "soon" or "3/4", are ignored."""

import re
from datetime import date, timedelta

from phasegate.graphs.gifts.reading.numbers import find_numbers
from phasegate.graphs.gifts.reading.text import CLAUSE_END
from phasegate.graphs.gifts.reading.vocabulary import cues, names

_YEAR_FIRST = re.compile(
    r"(?<![0-9])(?:([0-9]{4})[-/年])?([0-9]{1,2})(?:月|(?<=[0-9][-/][0-9]{2})[-/])([0-9]{1,2})(?![0-9])"
)
_SLASHED = re.compile(r"(?<![0-9/])([0-9]{1,2})(?:/|\.(?=[0-9]+\.))([0-9]{1,2})(?:[/.]([0-9]{4}))?(?![0-9/])")
_DAY_BEFORE = re.compile(r"(?<![0-9$€£])([0-9]{1,2})(?:st|nd|rd|th|er|o|\.)? (?:of |de |di )?\Z")
_DAY_AFTER = re.compile(r"\.? (?:the )?([0-9]{1,2})(?:st|nd|rd|th)?(?![0-9]| ?(?:[$€£]|euro|dollar))")
_YEAR = re.compile(r",? (?:de )?(20[0-9]{2})(?![0-9])")
_FURTHEST_DAYS = 730


def read_date(folded: str, today: date) -> date | None:
    for read in (_in_digits, _with_month_name, _counted, _named_day, _next_week, _today):
        day = read(folded, today)
        if day and 0 <= (day - today).days <= _FURTHEST_DAYS:
            return day
    return None


def _next(today: date, year: str | None, month: int, day: int) -> date | None:
    try:
        if year:
            return date(int(year), month, day)
        return date(today.year + ((month, day) < (today.month, today.day)), month, day)
    except ValueError:
        return None


def _in_digits(folded: str, today: date) -> date | None:
    if found := _YEAR_FIRST.search(folded):
        return _next(today, found[1], int(found[2]), int(found[3]))
    for found in _SLASHED.finditer(folded):
        month, day = sorted((int(found[1]), int(found[2])))
        if day > 12 and cues("dates.on").before(folded, found.start()):
            return _next(today, found[3], month, day)
    return None


def _with_month_name(folded: str, today: date) -> date | None:
    months = names("dates.months")
    for month in months.phrases.all(folded):
        before = _DAY_BEFORE.search(folded, max(0, month.start() - 12), month.start())
        if day := before or _DAY_AFTER.match(folded, month.end()):
            year = _YEAR.match(folded, max(day.end(), month.end()))
            return _next(today, year[1] if year else None, int(months.of(month)), int(day[1]))
    return None


def _counted(folded: str, today: date) -> date | None:
    spans = names("dates.spans")
    for number in find_numbers(folded):
        span = spans.phrases.after(folded, number.end)
        if not span or not number.value or number.value > _FURTHEST_DAYS:
            continue
        if cues("dates.in").before(folded, number.start) or cues("dates.in_after").after(folded, span.end()):
            return today + timedelta(days=int(number.value) * int(spans.of(span)))
    return None


def _next_week(folded: str, today: date) -> date | None:
    """Read "next week" as its Sunday, so that a product is left out only if it is sure to arrive late."""
    return today + timedelta(days=13 - today.weekday()) if cues("dates.next_week").search(folded) else None


def _today(folded: str, today: date) -> date | None:
    """People also say "today" of what they did, so the clause must speak of a need or be little more than the word."""
    clauses = (clause for clause in CLAUSE_END.split(folded) if cues("dates.today").search(clause))
    return today if any(len(each.strip()) <= 16 or cues("dates.needed").search(each) for each in clauses) else None


def _named_day(folded: str, today: date) -> date | None:
    if days_away := names("dates.near").first(folded):
        return today + timedelta(days=int(days_away))
    weekdays = names("dates.weekdays")
    for found in weekdays.phrases.all(folded):
        if cues("dates.coming").before(folded, found.start()) or cues("dates.coming_after").after(folded, found.end()):
            days = int(weekdays.of(found)) - today.weekday()
            next_week = cues("dates.next_week").after(folded, found.end())
            return today + timedelta(days=days + 7 if next_week else days % 7 or 7)
    return None
