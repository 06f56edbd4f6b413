"""The questions that code asks when a request lacks a detail, each with choices where there are some."""

from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise

from phasegate.graphs.refunds import policy, replies
from phasegate.graphs.refunds.reading.mentions import OrderFinder
from phasegate.graphs.refunds.reading.text import WriteKind
from phasegate.graphs.refunds.records import Order
from phasegate.graphs.refunds.state import Ctx, Outcome

MOST_CHOICES = 10

_PREFERENCES = [
    *(f"Turn {state} {name}" for name in ("marketing emails", "paperless receipts") for state in ("on", "off")),
    *(f"Contact me by {channel}" for channel in policy.CHANNELS),
]
_QUESTIONS: dict[WriteKind, list[str]] = {
    "refund": ["Which order is it?", replies.HOW_MUCH],
    "address": [replies.MISSING["address"], replies.WHICH_COUNTRY],
    "preference": [replies.MISSING["preference"], replies.WHICH_RECEIPTS],
}


def asking(kind: WriteKind, sentence: str, choices: Sequence[str] = ()) -> Outcome:
    return Outcome(result="incomplete", sentence=sentence, about=kind, choices=[*choices])


async def about(ctx: Ctx, kind: WriteKind, said: str | None = None) -> Outcome:
    """Ask for what a write lacks. `said` is what the customer has said about it, by default their latest message."""
    if kind != "refund":
        return asking(kind, replies.MISSING[kind], _PREFERENCES if kind == "preference" else ())
    if not (orders := await ctx.deps.shop.orders(ctx.caller)):
        return Outcome(result="blocked", sentence="I can't find any order on your account, so none can be refunded.")
    named = named_in(ctx.message if said is None else said, orders)
    if len(named) == 1:
        return asking(kind, f"That is order {named[0].id} ({named[0].item}). {replies.HOW_MUCH}", ["All of it"])
    offered = named or [order for order in orders if is_refundable(order, ctx.now)] or orders
    return which_order(newest_first(offered))


def which_order(offered: Sequence[Order]) -> Outcome:
    return asking("refund", replies.MISSING["refund"], [label(order) for order in offered[:MOST_CHOICES]])


def which_receipts() -> Outcome:
    return asking("preference", replies.WHICH_RECEIPTS, [each for each in _PREFERENCES if "receipts" in each])


def label(order: Order) -> str:
    return f"{order.item[:120]} ({order.id})"[-200:]


def named_in(text: str, orders: Sequence[Order]) -> list[Order]:
    return OrderFinder(orders).named_in(text)


def is_refundable(order: Order, now: datetime) -> bool:
    return policy.refund_objection(policy.Refund(order_id=order.id, amount_cents=1), order, now) is None


def newest_first(orders: Sequence[Order]) -> list[Order]:
    """Orders that are on their way come first of all."""
    return sorted(orders, key=lambda order: -order.delivered_at.timestamp() if order.delivered_at else float("-inf"))


def open_question(ctx: Ctx) -> tuple[WriteKind | None, str]:
    """The kind of write that the last reply asked about, and what the customer had said about it until then."""
    kind, said = None, list[str]()
    for first, second in reversed([*pairwise(ctx.conversation)]):
        if second.role != "assistant":
            continue
        asked = [each for each, questions in _QUESTIONS.items() if any(text in second.text for text in questions)]
        if not asked or (kind or asked[-1]) not in asked or first.role != "user" or len(said) == 3:
            return kind or next(iter(asked), None), ", ".join(said)
        kind = kind or asked[-1]
        said.insert(0, first.text.rstrip(". "))
    return kind, ", ".join(said)
