"""Turns a payload's JSON into what a person reads. These functions do no I/O."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice
from typing import Any, NamedTuple

from phasegate.core.jsontext import dumps
from phasegate.core.money import EXACT, Currency
from phasegate.core.text import count
from phasegate.hosts.payloads.amounts import Path

MAX_LINE = 160
MOST_CHANGES = 50
_LARGEST_EXACT = 2**53 - 1  # in a browser


class Priced(NamedTuple):
    currency: Currency
    amount: Decimal
    """In whole units, such as dollars."""


@dataclass(frozen=True)
class Wording:
    title: str
    """What is asked for, in one line."""
    amount: str | None
    """How much it comes to, if it holds money."""
    shown: Any
    """The payload, with its money in words."""
    totals: list[dict[str, Any]] = field(default_factory=list)
    """For each list in `shown` that holds money: its `path`, the `column` if it is a table, and the sum as `text`."""
    currencies: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The currency at each path of the payload, for a form. The keys are the paths as JSON."""
    problem: str | None = None
    """Why its money could not be put into words."""


def wording(name: str, payload: Any, prices: Mapping[Path, Priced], title: str | None, problem: str | None) -> Wording:
    """`name` is the state's field. Without a `title` from the workflow, one is made of the payload's first values."""
    renamed: dict[Path, Path] = {}
    shown = _shown(payload, prices, (), (), renamed)
    by_list, by_column = defaultdict[Any, list[Priced]](list), defaultdict[Path, list[Priced]](list)
    for path, place in renamed.items():
        by_column[tuple(step for step in place if isinstance(step, str))].append(prices[path])
        if place and isinstance(place[-1], int):
            by_list[place[:-1], None].append(prices[path])
        elif len(place) > 1 and isinstance(place[-2], int):
            by_list[place[:-2], place[-1]].append(prices[path])
    # Different fields are never added together, since one may be the total of the others.
    sums = [f"{label(key[-1] if key else name)} {_sum(each)}" for key, each in by_column.items()]
    amount = _sum(next(iter(by_column.values()))) if len(sums) == 1 else _line(", ".join(sums))
    title = title or _title(_without_unit(name) if () in prices else name, payload, prices)
    return Wording(
        title=title[:1].upper() + title[1:],
        amount=amount or None,
        shown=shown,
        totals=[{"path": path, "column": key, "text": _sum(each)} for (path, key), each in by_list.items()],
        currencies={dumps(path): each.currency._asdict() for path, each in prices.items()},
        problem=problem,
    )


def changes(before: Any, after: Any) -> list[dict[str, str | None]]:
    """The `name`, `before` and `after` of each value that differs between two payloads, as they are shown."""
    found = [*islice(_changes(before, after, ()), MOST_CHANGES + 1)]
    more: dict[str, str | None] = {"name": "And more", "before": "…", "after": "…"}
    return found if len(found) <= MOST_CHANGES else [*found[:MOST_CHANGES], more]


def for_browsers(value: Any) -> Any:
    """JSON data in which a whole number that JavaScript would round is text."""
    if isinstance(value, dict):
        return {key: for_browsers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [*map(for_browsers, value)]
    return str(value) if isinstance(value, int) and abs(value) > _LARGEST_EXACT else value


def label(key: str | int) -> str:
    return f"item {key + 1}" if isinstance(key, int) else key.replace("_", " ")


def _shown(value: Any, prices: Mapping[Path, Priced], path: Path, place: Path, renamed: dict[Path, Path]) -> Any:
    """`place` is `path` under the names that are shown. Each amount's is added to `renamed`."""
    if isinstance(value, list):
        return [_shown(item, prices, (*path, n), (*place, n), renamed) for n, item in enumerate(value)]
    if isinstance(value, dict):
        shown: dict[str, Any] = {}
        for key, item in value.items():
            name = _without_unit(key) if (*path, key) in prices else key
            name = key if name in value or name in shown else name
            shown[name] = _shown(item, prices, (*path, key), (*place, name), renamed)
        return shown
    if path not in prices:
        return value
    renamed[path] = place
    return prices[path].currency.in_words(prices[path].amount)


def _without_unit(key: str) -> str:
    """ "Amount cents: $3.50" would contradict itself."""
    return "amount" if key == "cents" else key.removesuffix("_cents").removesuffix("_in")


def _sum(prices: list[Priced]) -> str:
    totals: dict[Currency, Decimal] = {}
    for currency, amount in prices:
        totals[currency] = EXACT.add(totals.get(currency, 0), amount)
    return " + ".join(currency.in_words(total) for currency, total in totals.items())


def _title(name: str, payload: Any, prices: Mapping[Path, Priced]) -> str:
    if isinstance(payload, dict):
        payload = {key: item for key, item in payload.items() if (key,) not in prices and item is not None}
    return label(name) if () in prices or payload == {} else _line(f"{label(name)}: {_words(payload)}")


def _words(value: Any, *, lists: bool = False) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{label(key)} {_words(item, lists=lists)}" for key, item in value.items())
    if isinstance(value, list):
        return f"({'; '.join(_words(item, lists=True) for item in value)})" if lists else count(len(value), "item")
    return "none" if value is None else ("yes" if value else "no") if isinstance(value, bool) else str(value)


def _line(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= MAX_LINE else f"{text[: MAX_LINE - 1]}…"


def _changes(before: Any, after: Any, path: Path) -> Iterator[dict[str, str | None]]:
    name = " › ".join(map(label, path)) or "value"
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from _changes(before.get(key), after.get(key), (*path, key))
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for place, pair in enumerate(zip(before, after, strict=True)):
            yield from _changes(*pair, (*path, place))
    elif isinstance(before, list) and isinstance(after, list):  # Removing one item moves all those after it.
        was, now = (Counter(_words(item, lists=True) for item in items) for items in (before, after))
        yield from ({"name": "removed", "before": item, "after": None} for item in (was - now).elements())
        yield from ({"name": "added", "before": None, "after": item} for item in (now - was).elements())
    elif dumps(before) != dumps(after):
        yield {"name": name, "before": _words(before, lists=True), "after": _words(after, lists=True)}
