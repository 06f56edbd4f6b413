"""Marking a number as money, so that a person reads and types it as an amount."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import KW_ONLY, dataclass
from decimal import MAX_PREC, Context, Decimal
from typing import Any, NamedTuple, Self

from phasegate.core.errors import WorkflowError
from phasegate.core.text import clip

MAX_PLACES = 18
EXACT = Context(prec=MAX_PREC)

# The currencies to which ISO 4217 does not give two decimal places.
_PLACES = {
    code: places
    for places, codes in {
        0: "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF",
        3: "BHD IQD JOD KWD LYD OMR TND",
        4: "CLF UYW",
    }.items()
    for code in codes.split()
}
_is_marking = ContextVar("is_marking", default=False)


class Currency(NamedTuple):
    code: str
    places: int

    @classmethod
    def of(cls, given: object) -> Self:
        code, places = given if isinstance(given, tuple) and len(given) == 2 else (given, None)
        if isinstance(code, str) and re.fullmatch("[A-Za-z]{3,5}", code):
            places = _PLACES.get(code.upper(), 2) if places is None else places
            if type(places) is int and 0 <= places <= MAX_PLACES:
                return cls(code.upper(), places)
        raise WorkflowError(
            f"{clip(repr(given), 60)} is no currency for Money. Give a code such as 'USD', or a code and its decimal "
            f"places, from 0 to {MAX_PLACES}, such as ('ISK', 2)."
        )

    def in_words(self, amount: Decimal) -> str:
        """`$1,250.00` or `4,800 JPY`. It never rounds."""
        places = max(self.places, -int(amount.normalize(EXACT).as_tuple().exponent))
        sign, digits = "-" * (amount < 0), f"{amount.copy_abs():,.{places}f}"
        return f"{sign}${digits}" if self.code == "USD" else f"{sign}{digits} {self.code}"


@dataclass(frozen=True)
class Money:
    """Marks a number as money, as in `Annotated[int, Money("USD", cents=True)]`. It changes nothing that is stored.

    The inbox and the console then show it as an amount, add it up in a batch, and let a person type it as "250.00".

    Args:
        currency: An ISO 4217 code. Where your provider counts other decimal places than that standard does, give both,
            as in `("ISK", 2)`. It may also be a function that returns either. That is given `ctx` and the model that
            has the field, and it must only read.
        cents: True if the number counts the currency's smallest unit, and False if it counts whole dollars or euros.

    Raises:
        WorkflowError: If the currency is none of those.
    """

    currency: str | tuple[str, int] | Callable[[Any, Any], object]
    _: KW_ONLY
    cents: bool

    def __post_init__(self) -> None:
        if not callable(self.currency):
            Currency.of(self.currency)

    def __get_pydantic_json_schema__(self, schema: Any, handler: Callable[[Any], dict[str, Any]]) -> dict[str, Any]:
        if not _is_marking.get():
            return handler(schema)
        known = {} if callable(self.currency) else Currency.of(self.currency)._asdict()
        return handler(schema) | {"x-money": {"cents": self.cents, **known}}


@contextmanager
def marking_money() -> Iterator[None]:
    """Give money the keyword `x-money` in JSON Schemas. Only forms want it: a model's provider might refuse it."""
    token = _is_marking.set(True)
    try:
        yield
    finally:
        _is_marking.reset(token)
