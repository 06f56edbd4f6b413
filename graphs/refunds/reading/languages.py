"""Reads a simple refund request in French, German, Italian, Japanese, Portuguese or Spanish."""

import re
from collections.abc import Sequence

from phasegate.graphs.refunds.reading.mentions import OrderFinder
from phasegate.graphs.refunds.reading.requests import Request, Unclear, read_requests
from phasegate.graphs.refunds.reading.text import any_of, fold, tidy
from phasegate.graphs.refunds.records import Order

_MAX_CHARS = 2_000  # A longer message is never a simple request.

_REFUND = any_of(r"rembours|rimbors|reembols|estorn|erstatt|geld zuruck|devol\w+ (el|mi) dinero|返金|払い戻")
_NOT_A_REQUEST = any_of(r"^(ne|ou|comment|quand|come|dove|como|onde|quando|cuando|donde|wie|wo|wann)\b|返金(しない|は)")
# These show a denial, a condition, a second thought or a part of the total.
_DOUBT = any_of(
    r"^(non?|nao|nein|いいえ)\b|\b(pas de|plus de|keine?|si|se|wenn|falls|sauf|mais|mas|pero|aber)\b",
    r"\b(seulement|solo|apenas)\b",
    r"\b(nur|ou|oder|moitie|meta|metade|mitad|halfte|parti\w*|par[tzc]\w+|teil\w*|annul\w+|cancel\w+|tomber)\b",
    r"%|半[分額]|一部|だけ|なら|場合",
)
_SENTENCE = re.compile(r"[.,](?!\d)|[!?;:。、\n]")


def read_foreign_refunds(message: str, orders: Sequence[Order]) -> list[Request]:
    """Return the refunds that the message asks for, if any, or `Unclear("refund")` if that would take a guess."""
    parts = [part.strip(" ¿¡") for part in _SENTENCE.split(tidy(message))] if len(message) <= _MAX_CHARS else []
    asking = [part for part in parts if _REFUND.search(fold(part)) and not _NOT_A_REQUEST.search(fold(part))]
    if not asking:
        return []
    finder = OrderFinder(orders)
    asked, whole = finder.scan(" ".join(asking)), finder.scan(" ".join(parts))
    order_ids = asked.order_ids or whole.order_ids[: len(whole.order_ids) == 1]
    has_stray_number = whole.amounts != asked.amounts or re.search(r"\d", asked.rest)
    if has_stray_number or any(_DOUBT.search(fold(part)) for part in parts):
        return [Unclear("refund")]
    amounts = " ".join(f"{amount.number} {amount.unit}" for amount in asked.amounts)
    return read_requests(f"refund {amounts} {' and '.join(order_ids)}", orders)
