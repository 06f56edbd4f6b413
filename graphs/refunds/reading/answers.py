"""Reads a short answer that makes sense only together with the messages before it."""

import re
from collections.abc import Sequence

from phasegate.graphs.refunds.policy import Refund
from phasegate.graphs.refunds.reading.mentions import OrderFinder
from phasegate.graphs.refunds.reading.requests import PARTIAL, Request, Unclear, read_requests
from phasegate.graphs.refunds.reading.text import WriteKind, tidy
from phasegate.graphs.refunds.records import Order

_JUST_AN_AMOUNT = re.compile(
    r"(?:[$ ,.!]|\b(?:yes|no|ok|but|actually|only|just|make (?:it|that)|i meant|instead|is enough|is fine|please)\b)+"
)


def read_details(kind: WriteKind, request: str, answer: str, orders: Sequence[Order]) -> list[Request]:
    """Complete the write that `request` left incomplete, using the details in `answer`."""
    # The request asked for other things too, so its orders and amounts may belong to those.
    asked = [each for each in read_requests(request, orders) if getattr(each, "country", None) != ""]
    if any(each not in (Unclear(kind), Unclear()) for each in asked):
        request = ""
    if kind == "preference":
        return read_requests(f"set {answer}", orders)
    finder = OrderFinder(orders)
    before, now = finder.scan(tidy(request)), finder.scan(tidy(answer))
    own = [name for name in before.order_ids if name in finder.orders]
    if kind == "address":
        whose = f"the address of order {own[0]}" if len(own) == 1 and "my address" not in before.rest else "my address"
        whole = read_requests(f"change {whose} to {answer}", orders)
        return read_requests(f"{request.rstrip('. ')}, {answer}", orders) if whole == [Unclear(kind)] else whole
    if re.fullmatch(r"\d[\d.,]*", answer := answer.strip()) and not now.order_ids and len(own) == 1:
        answer += f" {finder.orders[own[0]].currency}"
    elif not (now.amounts or re.search(r"\b(all|full|whole)\b", now.rest)):
        if PARTIAL.search(before.rest) or len(before.amounts) > 1:
            return [Unclear(kind)]
        answer = "".join(f"{amount.number} {amount.unit} on " for amount in before.amounts) + answer
    return read_requests(f"refund {own[0] if len(own) == 1 and not now.order_ids else ''} {answer}", orders)


def read_new_amount(proposed: Refund, answer: str, orders: Sequence[Order]) -> Request:
    """Apply an answer that was neither yes nor no. The refund stays the same unless the answer is about its amount."""
    finder = OrderFinder(orders)
    said, order = finder.scan(tidy(answer)), finder.orders.get(proposed.order_id)
    if not (said.amounts or PARTIAL.search(said.rest)):
        return proposed
    plain = len(said.amounts) == 1 and _JUST_AN_AMOUNT.fullmatch(said.rest)
    cents = said.amounts[0].cents(order.currency) if plain and order else None
    return Unclear("refund") if cents is None else Refund(order_id=proposed.order_id, amount_cents=cents)
