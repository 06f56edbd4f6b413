"""Turns the words that a model quoted as a refund's amount into money, so that the model never does the sum."""

import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal

from text_to_num import alpha2digit  # type: ignore[import-untyped]

from phasegate.graphs.refunds.reading.mentions import Amount, OrderFinder
from phasegate.graphs.refunds.reading.text import any_of, fold, tidy
from phasegate.graphs.refunds.records import Order

_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)*")
_PERCENT = re.compile(r"(\d{1,3}(?:\.\d\d?)?) ?(?:%|per ?cent)")
_HALF = any_of(r"\b(half|moitie|meta|metade|mitad|halfte|helft)\b|半[分額]|一半")
_PART = any_of(r"\b(part|partial|some|bit|third|quarter|difference|shipping|postage|tax|fee|minus|less|except)\b")
_WHOLE = any_of(
    r"\b(all|everything|full|fully|whole|entire|total\w*|rest|remain\w*|paid|money|refund\w*|reimburs\w*)\b",
    r"\b(tout|tutto|tudo|todo|alles|voll\w*|complet\w*|integral\w*|argent|soldi|dinheiro|dinero|geld)\b",
    r"rembours|rimbors|reembols|erstatt|全額|全额|返金|退款",
)


def cents_in(quotation: str, order: Order, messages: Sequence[str]) -> int | None:
    """Read the amount to refund on the order, or return None if the customer has to be asked.

    Args:
        quotation: The customer's words for it, such as "$15", "twenty dollars", "half" or "all of it".
        order: The order, which gives the currency and the total.
        messages: The customer's messages. A quoted "20" takes its currency from the "€20" in one of them.
    """
    finder = OrderFinder([order])
    said = finder.scan(tidy(quotation))
    if said.amounts:
        return said.amounts[0].cents(order.currency) if len(said.amounts) == 1 else None
    if share := _PERCENT.search(said.rest):
        return int(order.total_cents * Decimal(share[1]) / 100)
    if _HALF.search(said.rest):
        return order.total_cents // 2 if not _NUMBER.search(_in_digits(said.rest)) else None
    if numbers := _NUMBER.findall(said.rest):
        written = [each for text in messages for each in finder.scan(tidy(text)).amounts if [each.number] == numbers]
        is_counted = any(re.search(rf"\b{re.escape(numbers[0])} ?(%|per ?cent|of\b)", text) for text in messages)
        bare = [Amount(numbers[0], "")] if said.rest == numbers[0] and not is_counted else []
        return (written or bare)[-1].cents(order.currency) if written or bare else None
    if spelt := finder.scan(_in_digits(tidy(quotation))).amounts:
        return spelt[0].cents(order.currency) if len(spelt) == 1 else None
    # Where the customer gave no amount, a small model quotes the item or the whole request.
    is_whole = _WHOLE.search(said.rest) or said.order_ids or len(said.rest.split()) > 3
    return in_full(order) if is_whole and not _PART.search(fold(quotation)) else None


def in_full(order: Order) -> int:
    """All that is left. If nothing is, the total stands in, so that the policy can explain."""
    return order.left_cents or order.total_cents


def _in_digits(text: str) -> str:
    for language in ("en", "fr", "es", "pt", "it", "de", "nl"):
        with suppress(ValueError):
            if (digits := alpha2digit(text, language, 0)) != text:
                return str(digits)
    return text
