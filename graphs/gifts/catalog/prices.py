"""Parses prices as shops write them. The whole cell must be a price: a number is never picked out of other text."""

import re
import unicodedata
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from phasegate.graphs.gifts.catalog import currencies

_MARKS = str.maketrans({"٫": ".", "٬": ",", "’": "'", "\u200e": None, "\u200f": None})
_NOISE = re.compile(
    r"^(?:from|starting (?:at|from)|[àa] partir de|dès|a partire da|da|de|desde|ab|vanaf|от|من)\b:?"
    r"|(?:\b(?:each|ea|ttc|incl?\.? (?:vat|tax)|iva incl(?:usa|\.)?|inkl\.? mwst\.?)|\(?税込み?\)?|から|~|\+|\*)$"
    r"|(?<=\d)[.,:][-–—]{1,2}(?!\s*\d)"
)
_EXPONENT = re.compile(r"\d[.,]\d{1,20}e[+-]\d\d")
_RANGE = re.compile(r"(?<=\S)\s*[-–—~〜|]\s*|\s(?:to|à|a|até|bis)\s")
_AMOUNT = re.compile(r"(\D*?)\s*((?:(?<![^\W\d])[.,])?\d(?:[\d.,' ]*\d)?)\s*(\D*)")
# The last alternative is Indian grouping, as in 1,29,900.
_WHOLE = r"(?:\d+|[1-9]\d{{0,2}}(?:[{0}' ]\d{{3}})+|[1-9]\d?(?:{0}\d\d)+{0}\d{{3}})"
_NUMBER = {
    ".": re.compile(_WHOLE.format(",") + r"(?:\.\d+)?|\.\d+"),
    ",": re.compile(_WHOLE.format(r"\.") + r"(?:,\d+)?|,\d+"),
}
_MAX_PRICE = 10**12
_COMMA_GROUPS = ("USD", "GBP", "AUD", "NZD", "INR", "CNY", "HKD", "SGD")


class Amount(NamedTuple):
    """A number as it was written. `readings` holds its value for each decimal mark that it could be using."""

    written: str
    readings: dict[str, Decimal]
    currencies: tuple[str, ...]


@lru_cache(maxsize=20_000)
def amounts(cell: str) -> tuple[Amount, ...]:
    """Parse a price or a range of prices. The result is empty if the cell is anything else."""
    if len(cell) > 5_000:
        return ()
    text = " ".join(unicodedata.normalize("NFKC", cell).translate(_MARKS).lower().split())
    if _EXPONENT.fullmatch(text):
        return _from_exponent(text)
    text = re.sub(r"^(\d+) ?€ ?(\d\d)$", r"\1,\2 €", _NOISE.sub("", text).strip())
    found = [_amount(part.strip()) for part in _RANGE.split(text)]
    read = tuple(amount for amount in found if amount)
    signs = {amount.currencies for amount in read if amount.currencies}
    # Three parts would be a date, not a range.
    if len(read) < len(found) or len(signs) > 1 or (len(read) > 2 and "|" not in text):
        return ()
    return tuple(amount._replace(currencies=next(iter(signs), ())) for amount in read)


def _from_exponent(text: str) -> tuple[Amount, ...]:
    """Read 1.250E+01 as 12.50. It must state the cents, because a spreadsheet may have rounded 1,299 to 1.3E+03."""
    value = Decimal(text.replace(",", "."))
    if len(f"{value:f}".partition(".")[2]) < 2 or value >= _MAX_PRICE:
        return ()
    return (Amount(text, {".": value, ",": value}, ()),)


def _amount(text: str) -> Amount | None:
    match = _AMOUNT.fullmatch(text)
    if not match:
        return None
    before, number, after = match.groups()
    signs = [currencies.meanings(sign) for sign in (before, after) if sign]
    if len(signs) == 2:  # "$12 CAD"
        signs = [tuple(code for code in signs[0] if code in signs[1])]
    readings = {
        mark: Decimal(re.sub(rf"[^\d{mark}]", "", number).replace(",", "."))
        for mark, pattern in _NUMBER.items()
        if pattern.fullmatch(number)
    }
    if not readings or not all(signs) or max(readings.values()) >= _MAX_PRICE:
        return None
    return Amount(number, readings, signs[0] if signs else ())


@dataclass
class Notation:
    """The decimal marks and currency signs that a file uses. They are collected before any price is interpreted."""

    marks: set[str] = field(default_factory=set)
    long_fractions: bool = False
    signs: set[tuple[str, ...]] = field(default_factory=set)

    def learn(self, cell: str) -> None:
        for amount in amounts(cell):
            if amount.currencies:
                self.signs.add(amount.currencies)
            if len(amount.readings) == 1:
                (mark,) = amount.readings
                self.marks.add(mark)
                self.long_fractions |= len(amount.written.partition(mark)[2]) > 2

    @property
    def sign(self) -> tuple[str, ...]:
        """The currencies that the file's only sign can stand for. It is empty if the file has no sign, or several."""
        return next(iter(self.signs)) if len(self.signs) == 1 else ()

    def value(self, amount: Amount, currency: str | None, decimal_mark: str | None) -> Decimal | None:
        """Return the amount's value, or None if nothing shows whether "1.299" is about one or about a thousand."""
        if len(set(amount.readings.values())) == 1:
            return next(iter(amount.readings.values()))
        if decimal_mark:
            return amount.readings[decimal_mark]
        small, large = sorted(amount.readings.values())
        places = currencies.places(currency)
        if places == 0:
            return large
        if len(self.marks) == 1:
            value = amount.readings[next(iter(self.marks))]
            # If the other prices have two decimals, three could just as well be thousands in another notation.
            return value if value == large or places == 3 or self.long_fractions else None
        if self.marks:
            return None
        if "," in amount.written:
            return large if currency in _COMMA_GROUPS else None
        return small if places == 3 else large if currency in ("IDR", "COP") else None
