"""Find the orders and the amounts of money that a piece of text names."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from phasegate.graphs.refunds.reading.text import any_of, fold, tidy
from phasegate.graphs.refunds.records import MAX_CENTS, Order, decimals

_CURRENCIES = {
    "$": {"USD", "CAD", "AUD", "NZD", "SGD", "HKD"},
    "€": {"EUR"},
    "£": {"GBP"},
    "¥": {"JPY", "CNY"},
}
_SYMBOLS = dict.fromkeys(["dollari", "dollar", "dolare", "dólare", "buck", "ドル", "美元"], "$")
_SYMBOLS |= {"euro": "€", "ユーロ": "€", "pound": "£", "quid": "£", "yen": "¥", "円": "¥"}
_CODES = "usd|eur|gbp|jpy|cad|aud|brl|chf"
_NUMBER = r"\d{1,15}(?:[.,]\d{1,3}){0,4}(?![.,]?\d)"
_MONEY = any_of(
    rf"(?<![\w#.-])(?P<minus>-)?(?:(?:us)?(?P<before>[$€£¥])|(?P<code>{_CODES})) ?(?P<first>-?{_NUMBER})(?!\w)",
    rf"(?<![\w#.,-])(?P<second>-?{_NUMBER}) ?(?P<after>[$€£¥](?! ?\d)|(?:{_CODES}|(?:{'|'.join(_SYMBOLS)}|cent)s?)\b)",
    r"(?<![\w#.,-])(?P<bare>\d{1,15}\.\d\d)(?![.,]?\w)",
)
_TOKEN = re.compile(r"(?P<label>\border (?:number |no |id )?)?(?<![\w#-])(?P<token>#?\w+(?:[-/]\w+)*)", re.IGNORECASE)
_NOT_AN_ID = any_of(r"\d+(st|nd|rd|th|am|pm|x|k|-?[a-z]{3,})", r"\d{1,4}[-/]\d\d?([-/]\d{1,4})?", r"\d{1,3}")
# Japanese and Chinese put no space around an id or an amount.
_UNSPACED = re.compile(
    r"(?<=[\u3040-\u9fff])(?=[!-~])|(?<=[!-~])(?=[\u3040-\u9fff])|(?<=ドル|美元)|(?<=円)|(?<=ユーロ)"
)
_NOT_A_NOUN = {"set", "kit", "pack", "pair", "of", "the", "a"}


@dataclass(frozen=True)
class Amount:
    number: str
    unit: str

    def cents(self, currency: str) -> int | None:
        """Convert to the currency's smallest unit. Return None if the amount is ambiguous or in another currency."""
        unit = self.unit.lower().removesuffix("s")
        unit = _SYMBOLS.get(unit, unit)
        if unit not in ("", "cent") and currency not in _CURRENCIES.get(unit, {unit.upper()}):
            return None
        if re.fullmatch(r"-?\d+,\d\d?", self.number):
            number = self.number.replace(",", ".")
        elif re.fullmatch(r"-?(\d+|\d{1,3}(,\d{3})+)(\.\d\d?)?", self.number):
            number = self.number.replace(",", "")
        else:
            return None
        cents = Decimal(number).scaleb(0 if unit == "cent" else decimals(currency))
        return int(cents) if cents == int(cents) and abs(cents) <= MAX_CENTS else None


@dataclass(frozen=True)
class Mentions:
    order_ids: list[str]
    amounts: list[Amount]
    rest: str
    """The rest of the text, folded, with "#" in place of each order and "$" in place of each amount."""


class OrderFinder:
    """Finds orders in text. It knows only the caller's, so another customer's id looks the same as an invented one."""

    def __init__(self, orders: Sequence[Order]) -> None:
        self.orders = {order.id: order for order in orders}
        self._spellings = defaultdict(list)
        self._nouns = defaultdict(list)
        for order in orders:
            self._spellings[_squash(order.id)].append(order.id)
            name = re.split(r"[,(]| - | with | for ", fold(order.item))[0]
            if nouns := [word for word in _words(name) if word not in _NOT_A_NOUN and word.isalpha()]:
                self._nouns[nouns[-1]].append(order)
        spellings = (r"[\W_]{0,2}".join(_runs(tidy(name))) for name in sorted(self.orders, key=len, reverse=True))
        own = "|".join(filter(None, spellings)) or "(?!)"
        self._own = re.compile(rf"(?<![\w#-])#?(?:{own})(?![-/.]?\w)", re.IGNORECASE)

    def scan(self, text: str) -> Mentions:
        """Find orders and amounts. Item names count only if no id is given, and give every order that they fit."""
        ids: list[str] = []
        amounts: list[Amount] = []

        def take_amount(found: re.Match[str]) -> str:
            number = (found["minus"] or "") + (found["first"] or found["second"] or found["bare"])
            amounts.append(Amount(number, found["before"] or found["code"] or found["after"] or ""))
            return "$"

        def take_own(found: re.Match[str]) -> str:
            fits = self._spellings[_squash(found[0])]
            ids.extend([found[0]] if found[0] in fits else fits)
            return "#"

        def take_other(found: re.Match[str]) -> str:
            token = found["token"]
            labelled = found["label"] or token.startswith("#")
            if len(token) > 200 or not any(map(str.isdigit, token)) or (not labelled and _NOT_AN_ID.fullmatch(token)):
                return found[0]
            if token.isdigit() and not labelled and len(token) < 5:
                return found[0]  # It is probably a year or an amount.
            ids.append(token)
            return "#"

        text = _UNSPACED.sub(" ", text)
        rest = fold(_TOKEN.sub(take_other, self._own.sub(take_own, _MONEY.sub(take_amount, text))))
        ids = list(dict.fromkeys(ids or self._by_item(set(_words(rest)))))
        named = {word for name in ids if name in self.orders for word in _words(fold(self.orders[name].item))}
        rest = re.sub(r"\w+", lambda word: "#" if word[0].removesuffix("s") in named - {"of"} else word[0], rest)
        return Mentions(ids, amounts, rest)

    def named_in(self, text: str) -> list[Order]:
        """The caller's own orders that the text names, by id or by item."""
        return [self.orders[name] for name in self.scan(tidy(text)).order_ids if name in self.orders]

    def _by_item(self, words: set[str]) -> list[str]:
        ids = []
        for noun in sorted(words & self._nouns.keys()):
            scores = {order.id: len(words.intersection(_words(fold(order.item)))) for order in self._nouns[noun]}
            best = max(scores.values())
            ids += [name for name, score in scores.items() if score == best]
        return ids


def _words(text: str) -> list[str]:
    return [word.removesuffix("s") for word in re.findall(r"\w+", text)]


def _runs(text: str) -> list[str]:
    return re.findall(r"\d+|[^\W\d_]+", text)


def _squash(order_id: str) -> str:
    return "".join(_runs(fold(order_id)))
