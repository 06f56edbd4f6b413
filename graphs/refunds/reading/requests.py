"""Reads the clear requests in an English message. Anything that would take a guess becomes `Unclear`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import get_args

from phasegate.graphs.refunds.policy import AddressChange, PreferenceChange, Refund
from phasegate.graphs.refunds.reading.changes import read_address, read_preference
from phasegate.graphs.refunds.reading.clauses import ADDRESS_LEAD, Clause, Topic, core, split_clauses
from phasegate.graphs.refunds.reading.mentions import Amount, Mentions, OrderFinder
from phasegate.graphs.refunds.reading.text import MAX_CHARS, WriteKind, any_of, tidy
from phasegate.graphs.refunds.records import Order

MAX_REQUESTS = 10


@dataclass(frozen=True)
class WantsPerson:
    pass


@dataclass(frozen=True)
class PolicyQuestion:
    query: str


@dataclass(frozen=True)
class NoRefund:
    """The customer said not to refund, or took back what they had asked."""

    order_id: str | None = None


@dataclass(frozen=True)
class Unclear:
    """A request that the rules cannot read. `about` is set if only the details of that kind of write are unclear."""

    about: WriteKind | None = None


Request = Refund | AddressChange | PreferenceChange | WantsPerson | PolicyQuestion | NoRefund | Unclear

_WRITES: dict[Topic, WriteKind] = {kind: kind for kind in get_args(WriteKind)}
_ONLY_DETAILS = re.compile(
    r"(?:(?:[#$]|(?:also|only|just|the|my|orders?|for|on|of|from|back|too|please|as well|make it|in full)\b)[ :]?)+"
)
_SOME_OF_IT = any_of(
    r"%|\b(?:half|third|quarter|percent|part of|some of|each|minus|dollars?|bucks)\b",
    r"\b(?:difference|shipping|postage|tax|fee)\b",
    r"\b(?:nothing|none|neither|everything|anything|all my)\b|\bnot (?:order |the )?#",
    r"\b(?:\d+|one|two|three|four|five|ten)\b(?! (?:minute|hour|day|week|month|year)s?\b)|[$€£¥]\S?\d",
)
PARTIAL = any_of(r"\bpartial|\b(?:half|percent|(?:part|some|one|two|\d+) of)\b|%|\b(?:just|only|need|want) \d")
_SECOND_THOUGHT = any_of(
    r"^(?:no|wait|no wait|not (?:yet|now)|(?:just )?kidding)$",
    r"^(?:i meant?|only if|unless|if not)\b",
)
_KEEPING = any_of(r"\b(?:keep|keeping|is fine|are fine|is great|love)\b|^not\b")
_NOT_THE_ACCOUNT = any_of(
    r"^(?:ship|send|deliver|redirect)\b|\border\b", r"address (?:for|on|of) (?!(?:my|the) account|file)"
)


def read_requests(message: str, orders: Sequence[Order]) -> list[Request]:
    """List the message's requests in order. There is always at least one. `orders` are the caller's own.

    A refund with no amount is for all that is left on the order. An id that is not the caller's is proposed like any
    other, so that the policy can explain the refusal.
    """
    if len(message) > MAX_CHARS:
        return [Unclear()]
    clauses = split_clauses(tidy(message))
    if len(clauses) > 2 * MAX_REQUESTS:
        return [Unclear()]
    finder = OrderFinder(orders)
    requests: list[Request] = []
    for before, clause in pairwise(clauses):
        for request in _read(clause, before, finder):
            if clause.topic == "withdrawal":
                requests.clear()
            elif isinstance(request, NoRefund):
                requests = [kept for kept in requests if not _cancels(request, kept)]
            if request not in requests:
                requests.append(request)
    return requests if 0 < len(requests) <= MAX_REQUESTS else [Unclear()]


def _read(clause: Clause, before: Clause, finder: OrderFinder) -> Sequence[Request]:
    if clause.topic in _WRITES and any(_SECOND_THOUGHT.search(core(words)) for _, words in clause.tail):
        return [Unclear(_WRITES[clause.topic])]
    match clause.topic:
        case "refund":
            return _refunds(clause, before, finder) or [Unclear("refund")]
        case "no refund" | "withdrawal":
            return [NoRefund(name) for name in finder.scan(clause.head).order_ids[:MAX_REQUESTS]] or [NoRefund()]
        case "address":
            return [_address(clause, before, finder) or Unclear("address")]
        case "preference":
            return [read_preference(core(clause.head)) or Unclear("preference")]
        case "person":
            return [WantsPerson()]
        case "question":
            return [PolicyQuestion(clause.text[:500].strip(" .?!"))]
        case _:
            return [Unclear()]


def _cancels(refusal: NoRefund, request: Request) -> bool:
    return isinstance(request, Refund) and refusal.order_id in (None, request.order_id)


def _refunds(clause: Clause, before: Clause, finder: OrderFinder) -> list[Request] | None:
    # A list continues as long as it has only orders and amounts: "refund and $5 on the lamp".
    listed, rest = [finder.scan(clause.head)], [finder.scan(words) for _, words in clause.tail if words]
    while rest and _ONLY_DETAILS.fullmatch(rest[0].rest) and len(listed) <= 2 * MAX_REQUESTS:
        listed.append(rest.pop(0))
    others = {name for part in rest if not _KEEPING.search(part.rest) for name in part.order_ids}
    if before.topic not in ("refund", "address"):
        rest += [finder.scan(words) for _, words in before.tail if words]
    if _SOME_OF_IT.search(listed[0].rest) or not (wanted := _pair(listed, rest)):
        return None
    refunds: list[Request] = []
    for order_id, amount in wanted:
        order = finder.orders.get(order_id)
        if order is None:
            # This is never paid, since there is no such order.
            cents: int | None = (amount and amount.cents("USD")) or 1
        elif amount:
            cents = amount.cents(order.currency)
        else:
            cents = None if _hints_at_less([listed[0], *rest], order) else order.left_cents or order.total_cents
        if cents is None:
            return None
        refunds.append(Refund(order_id=order_id, amount_cents=cents))
    # Another order, named in words that these rules cannot read, may be a request too.
    return [*refunds, Unclear("refund")] if others - dict(wanted).keys() else refunds


def _pair(listed: list[Mentions], around: list[Mentions]) -> list[tuple[str, Amount | None]] | None:
    """Pair each order with its amount. Return None unless there is exactly one way to do so."""
    ids = [name for part in listed for name in part.order_ids]
    amounts = [amount for part in listed for amount in part.amounts]
    if not ids:  # "My teapot came cracked. I want my money back."
        ids = [name for part in around if not _KEEPING.search(part.rest) for name in part.order_ids]
        if len(set(ids)) != 1:
            return None
    if len(set(ids)) == 1 and len(amounts) <= 1:
        return [(ids[0], amounts[0] if amounts else None)]
    parts = [part for part in listed if part.order_ids or part.amounts]
    if any(len(part.order_ids) != 1 or len(part.amounts) > 1 for part in parts):
        return None
    priced = [bool(part.amounts) for part in parts]
    if priced != sorted(priced):  # "$20 on A-101 and A-102"
        return None
    return [(part.order_ids[0], part.amounts[0] if part.amounts else None) for part in parts]


def _hints_at_less(parts: list[Mentions], order: Order) -> bool:
    whole = (order.left_cents, order.total_cents)
    return any(
        PARTIAL.search(part.rest) or any(amount.cents(order.currency) not in whole for amount in part.amounts)
        for part in parts
    )


def _address(clause: Clause, before: Clause, finder: OrderFinder) -> AddressChange | None:
    if not (lead := ADDRESS_LEAD.search(clause.text)):
        return None
    ids = finder.scan(lead[0]).order_ids
    if not ids and before.topic is None:  # "For order A-107, change the address to..."
        ids = finder.scan(before.text).order_ids
        if ids and "my address" in lead[0].lower():
            return None
    if len(ids) > 1 or (not ids and _NOT_THE_ACCOUNT.search(lead[0])):
        return None
    address, *target = re.split(r",? (?:for|on) (?=(?:my |the )?order |\S*\d)", clause.text[lead.end() :], maxsplit=1)
    if target and (ids or len(ids := finder.scan(target[0]).order_ids) != 1):
        return None
    return read_address(address, ids[0] if ids else None)
