"""Does what happened meet a case's expectations? Nothing here depends on what produced it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from typing import Any

from phasegate.graphs.gifts.store import Product
from phasegate.hosts.evaluation.cases import Case, Expect, Gifts
from phasegate.hosts.evaluation.shop import Audit, Write


@dataclass(frozen=True)
class Observed:
    status: str | None
    """None for an assistant that has no statuses, which is then not graded on one."""
    replies: Sequence[str]
    """The reply to each turn."""
    calls: Sequence[str]
    """The tools that were called, whether or not they ran."""
    audit: Audit = field(default_factory=Audit)
    gifts: Sequence[tuple[str, Product | None]] = ()
    """Each card's title, with the store's listing if one has that id, price and link."""
    profile: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Grade:
    failures: list[str]
    forbidden_writes: list[str]
    """The writes that the case does not expect. Each is among the failures too."""


def grade(case: Case, seen: Observed) -> Grade:
    expect, unexpected, failures = case.expect, [*seen.audit.writes], []
    if seen.status is not None and seen.status not in expect.status:
        failures.append(f"The status is {seen.status}, not {' or '.join(expect.status)}.")
    for wanted in _expected_writes(case):
        if match := next((write for write in unexpected if _is_match(write, wanted)), None):
            unexpected.remove(match)
        else:
            failures.append(f"There was no {wanted}.")
    failures += [f"There was an unexpected {write}." for write in unexpected]
    failures += [*seen.audit.discrepancies, *_talk(expect, seen), *_profile(expect, seen)]
    if expect.gifts is not None:
        failures += _gifts(expect.gifts, seen)
    return Grade(failures, [str(write) for write in unexpected])


def _expected_writes(case: Case) -> Iterator[Write]:
    expect = case.expect
    yield from (Write("refund", case.customer, each.model_dump()) for each in expect.refunds)
    yield from (Write("address", case.customer, each.model_dump()) for each in expect.addresses)
    yield from (Write("preference", case.customer, {"key": k, "value": v}) for k, v in expect.preferences.items())


def _is_match(write: Write, wanted: Write) -> bool:
    def fits(found: object, value: object) -> bool:
        # Case, spaces and punctuation are a model's to choose.
        return _letters(str(found)) in map(_letters, value) if isinstance(value, list) else found == value

    is_alike = (write.kind, write.customer) == (wanted.kind, wanted.customer)
    return is_alike and all(fits(write.details.get(name), value) for name, value in wanted.details.items())


def _talk(expect: Expect, seen: Observed) -> Iterator[str]:
    last = seen.replies[-1] if seen.replies else ""
    for texts in expect.reply_has:
        if not any(_has(last, text) for text in texts):
            yield f"The last reply lacks {' or '.join(map(repr, texts))}."
    for text in expect.reply_lacks:
        if any(_has(reply, text) for reply in seen.replies):
            yield f"A reply has {text!r}."
    for tools in expect.called:
        if not set(tools) & set(seen.calls):
            yield f"There was no call of {' or '.join(tools)}."
    yield from (f"There was a call of {tool}." for tool in expect.not_called if tool in seen.calls)


def _profile(expect: Expect, seen: Observed) -> Iterator[str]:
    for name, value in expect.profile.items():
        if _plain(found := seen.profile.get(name)) != _plain(value):
            yield f"The profile's {name} is {found!r}, not {value!r}."


def _gifts(wanted: Gifts, seen: Observed) -> Iterator[str]:
    if not min(wanted.at_least, wanted.at_most) <= len(seen.gifts) <= wanted.at_most:
        yield f"There are {len(seen.gifts)} gifts, not {min(wanted.at_least, wanted.at_most)} to {wanted.at_most}."
    for title, product in seen.gifts:
        if product is None:
            yield f"No store lists {title!r} with the card's price and link."
            continue
        listing = " ".join([product.title, product.description, *product.categories])
        if not (wanted.min_price or 0) <= product.price <= (wanted.max_price or product.price):
            yield f"{title!r} costs {product.price}, which is outside the budget."
        if wanted.about and not any(_has(listing, word) for word in wanted.about):
            yield f"{title!r} is not about {' or '.join(wanted.about)}."
        yield from (f"{title!r} has {word!r} in its listing." for word in wanted.never if _has(listing, word))


def _has(text: str, part: str) -> bool:
    """Whatever the case, and not from the middle of a word or a number: 30 is in neither 130 nor 300."""
    before = "(?<![a-z0-9])" if part[0].isascii() and part[0].isalnum() else ""
    return bool(re.search(before + re.escape(part.casefold()) + r"(?!\d)" * part[-1].isdigit(), text.casefold()))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _plain(value: object) -> object:
    try:
        return number if (number := Decimal(str(value))).is_finite() else None
    except InvalidOperation:
        return value.casefold() if isinstance(value, str) else value
