"""Works out the current price and currency of a row, taking any sale into account."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

from phasegate.graphs.gifts.catalog import currencies
from phasegate.graphs.gifts.catalog.availability import flag
from phasegate.graphs.gifts.catalog.files.rows import Row, Source
from phasegate.graphs.gifts.catalog.layout import PRICES
from phasegate.graphs.gifts.catalog.prices import Notation, amounts
from phasegate.graphs.gifts.catalog.text import key, moments, quoted

_LEAST = Decimal("0.001")
_SIGNED = re.compile(r"(?P<before>[^\d(+−–-]*)(?P<sign>[(+−–-]?)(?P<number>.*?)(?P<after>(?<=\d)-|[)%]?)", re.S)


class Unsellable(Exception):
    """Raised to skip a product. `reason` comes from a small fixed set, and `detail` is about this product."""

    def __init__(self, reason: str, detail: str = "", line: int | None = None) -> None:
        self.reason, self.detail, self.line = reason, detail, line


class Offer(NamedTuple):
    price: Decimal
    currency: str | None


@dataclass
class Pricing:
    source: Source
    now: datetime
    notation: Notation = field(default_factory=Notation)
    next_change: datetime | None = None
    """When the next sale starts or ends."""

    def learn(self, row: Row) -> None:
        for name in PRICES:
            if name in row.fields and not row.fault:
                self.notation.learn(row.fields[name])
        for name in ("surcharge", "discount"):
            if name in row.fields and not row.fault:
                self.notation.learn(_without_sign(row.fields[name])[0])

    def offer(self, row: Row) -> Offer | None:
        """The row's lowest price, or None if it has none above zero."""
        fields = row.fields
        if "price" in fields and ("surcharge" in fields or "discount" in fields):
            return self._adjusted(row)
        regular = self._read(row, "price")
        if regular and re.search(r"\d", fields.get("max_price", "")) and (top := self._read(row, "max_price")):
            regular = top if top.currency == regular.currency and top.price < regular.price else regular
        on_sale = re.search(r"\d", fields.get("sale_price", "")) and self._sale_is_on(fields)
        sale = self._read(row, "sale_price") if on_sale else None
        if sale and regular:
            # Shop platforms ignore a sale price that is above the regular one. In a generic file, "sale price" may just
            # mean the selling price, so there it is used.
            ignored = self.source.format != "generic" and sale.price > regular.price
            return regular if ignored else Offer(sale.price, sale.currency or regular.currency)
        if sale or "price" in fields or self.source.format != "generic":
            return sale or regular
        return self._read(row, "list_price") if re.search(r"\d", fields.get("list_price", "")) else None

    def _adjusted(self, row: Row) -> Offer | None:
        """Add the surcharge to the price, which may be zero, and then take off the discount."""
        prices, currency = self._values(row, "price", row.fields["price"])
        price = min(prices) + self._signed(row, "surcharge")
        if discount := self._signed(row, "discount"):
            mode = key(row.fields.get("discount_mode", ""))
            if mode not in ("percent", "amount") or discount < 0:
                problem = f"the discount {quoted(row.fields['discount'])} must be above zero, as PERCENT or AMOUNT"
                raise Unsellable("unreadable price", problem, row.line)
            price -= discount if mode == "amount" else price * discount / 100
            price = price.quantize(Decimal(1).scaleb(-currencies.places(currency)), ROUND_HALF_UP)
        return Offer(_tidy(price, currency), currency) if price >= _LEAST else None

    def _signed(self, row: Row, name: str) -> Decimal:
        if name not in row.fields:
            return Decimal(0)
        number, sign = _without_sign(row.fields[name])
        return sign * min(self._values(row, name, number)[0])

    def _read(self, row: Row, name: str) -> Offer | None:
        if name not in row.fields:
            return None
        values, currency = self._values(row, name, row.fields[name])
        lowest = min((value for value in values if value >= _LEAST), default=None)
        return None if lowest is None else Offer(_tidy(lowest, currency), currency)

    def _values(self, row: Row, name: str, cell: str) -> tuple[list[Decimal], str | None]:
        unit = row.fields.get(f"{name}_unit", "")
        found = amounts(cell)
        if not found:
            raise Unsellable("unreadable price", f"{quoted(cell)}; write one such as 12.50", row.line)
        currency = self._currency(row, found[0].currencies, unit)
        settings = self.source.settings
        values = []
        for amount in found:
            value = self.notation.value(amount, currency, settings.decimal_mark if settings else None)
            if value is None:
                either = " or ".join(f"{reading:f}" for reading in sorted(amount.readings.values()))
                problem = f'{quoted(cell)} can mean {either}. Set the store\'s `decimal_mark` to "." or ","'
                if len(self.notation.marks) == 1:  # The rest of the file is clear, so skip only this row.
                    raise Unsellable("ambiguous price", problem, row.line)
                raise self.source.error(f"the price {problem}.", row.line)
            values.append(value.scaleb(-currencies.places(currency)) if unit == "cents" else value)
        return values, currency

    def _currency(self, row: Row, sign: tuple[str, ...], unit: str) -> str | None:
        cell = row.fields.get("currency", "").partition("|")[0]
        column = currencies.meanings(cell)
        if cell and not column and not sign:
            raise Unsellable("unknown currency", f"{quoted(cell)}; write a code such as USD", row.line)
        if sign and column and not set(sign) & set(column):
            raise Unsellable("conflicting currencies", f"the price's sign is not that of {quoted(cell)}", row.line)
        setting = self.source.settings.currency if self.source.settings else None
        stated = [meanings for meanings in (sign, column, currencies.meanings(unit)) if meanings]
        if not stated and "price" in row.fields:  # A sale price with no currency uses that of the regular price.
            stated = [amount.currencies for amount in amounts(row.fields["price"]) if amount.currencies]
        if not stated:
            return setting or currencies.choose(self.notation.sign)
        return currencies.choose(stated[0], *(meanings[0] for meanings in stated if len(meanings) == 1), setting)

    def _sale_is_on(self, fields: dict[str, str]) -> bool:
        if flag(fields.get("on_sale", "")) is False:
            return False
        start, end = fields.get("sale_starts", ""), fields.get("sale_ends", "")
        if span := fields.get("sale_dates"):
            start, _, end = (part.strip() for part in span.partition("/"))
        verdicts = []
        for text, is_end in ((start, False), (end, True)):
            if text:
                meant = moments(text, end=is_end)
                verdicts.append({(self.now < moment) == is_end for moment in meant})
                coming = [moment for moment in (*meant, self.next_change) if moment and moment > self.now]
                self.next_change = min(coming, default=None)
        if {False} in verdicts:
            return False
        if any(len(verdict) != 1 for verdict in verdicts):
            raise Unsellable("unclear sale dates", f"{quoted(start)} to {quoted(end)}; write dates as 2030-12-31")
        return True


def _without_sign(cell: str) -> tuple[str, int]:
    """Split "-5.00", "$(5.00)" or "10%" into its number, and 1 or -1."""
    parts = _SIGNED.fullmatch(cell)
    assert parts is not None
    is_negative = parts["sign"] not in ("", "+") or parts["after"] == "-"
    return parts["before"] + parts["number"], -1 if is_negative else 1


def _tidy(price: Decimal, currency: str | None) -> Decimal:
    """Round to the currency's decimal places, but only to remove float noise such as 19.989999999999998."""
    places = currencies.places(currency) if currency or price % 1 else 0
    rounded = round(price, places)
    return rounded if rounded and abs(rounded - price) < Decimal("0.00001") else price
