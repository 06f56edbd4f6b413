"""The writes that can be proposed, and the business rules for each.

A rule returns its objection as a sentence for the customer, or None if it has none. The models validate only size and
type, so that a proposal which breaks a rule gets an explanation and not a validation error.
"""

from datetime import datetime
from typing import Annotated, Any

from pydantic import Field, StrictBool, ValidationInfo, field_validator

from phasegate import Money
from phasegate.graphs.refunds.records import MAX_CENTS, Account, Address, Line, Name, Order, Record, decimals, money

REFUND_DAYS = 30
SUPERVISOR_ABOVE_CENTS = 20_000

NO_ACCOUNT = "I can't find your account."
TURNED_DOWN_BEFORE = "A supervisor turned down or changed an earlier refund on this order, so one must see this too."

LANGUAGES = {
    "english": "en",
    "french": "fr",
    "german": "de",
    "italian": "it",
    "japanese": "ja",
    "portuguese": "pt",
    "spanish": "es",
}
CHANNELS = ("email", "phone", "sms")
_SWITCH = {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False}

# For each preference, the accepted spellings and the value that each one stands for.
_PREFERENCES: dict[str, dict[str, Any]] = {
    "language": LANGUAGES | {code: code for code in LANGUAGES.values()},
    "contact_channel": {channel: channel for channel in CHANNELS},
    "marketing_emails": _SWITCH,
    "paperless_receipts": _SWITCH,
}


async def _currency(ctx: Any, refund: "Refund") -> tuple[str, int]:
    order = await ctx.deps.shop.order(ctx.caller, refund.order_id)
    return order.currency, decimals(order.currency)


class Refund(Record):
    """A proposed refund of one order. The amount is in the currency's smallest unit."""

    order_id: Name
    amount_cents: Annotated[int, Field(strict=True, ge=-MAX_CENTS, le=MAX_CENTS), Money(_currency, cents=True)]


class AddressChange(Record):
    """A new address for one order, or with no `order_id` for the account."""

    line1: Line
    city: Line
    postal_code: Line
    country: Line
    order_id: Line | None = None

    @field_validator("order_id")
    @classmethod
    def _blank_is_none(cls, order_id: str | None) -> str | None:
        return order_id or None

    @property
    def address(self) -> Address:
        """The new address. It is valid only if `address_objection` found nothing wrong with the change."""
        return Address(line1=self.line1, city=self.city, postal_code=self.postal_code, country=self.country)


class PreferenceChange(Record):
    """A proposed new `value` for the preference that `key` names."""

    key: Line
    value: StrictBool | Line

    @field_validator("value")
    @classmethod
    def _typed(cls, value: bool | str, info: ValidationInfo) -> bool | str:
        """Normalise the value, since models write "false" for False and "French" for "fr"."""
        spellings = _PREFERENCES.get(info.data.get("key", ""), {})
        return spellings.get(value.lower(), value) if isinstance(value, str) else value


def refund_objection(refund: Refund, order: Order | None, now: datetime) -> str | None:
    """Check a refund. `order` is None if the caller has no such order. A suspended account can still be refunded."""
    if order is None:
        return _no_order(refund.order_id)
    if order.status == "cancelled":
        return f"Order {order.id} was cancelled, so it can't be refunded."
    if order.status != "delivered" or order.delivered_at is None:
        return f"Order {order.id} has not been delivered yet, so it can't be refunded."
    if (days := (now - order.delivered_at).days) > REFUND_DAYS:
        return f"Order {order.id} was delivered {days} days ago, and refunds close {REFUND_DAYS} days after delivery."
    if order.left_cents == 0:
        return f"Order {order.id} has nothing left to refund."
    if refund.amount_cents <= 0:
        return "A refund must be for more than zero."
    if refund.amount_cents > order.left_cents:
        asked, left = money(refund.amount_cents, order.currency), money(order.left_cents, order.currency)
        return f"{asked} is more than the {left} left to refund on order {order.id}."
    return None


def supervisor_reason(refund: Refund, order: Order) -> str | None:
    """Say why a supervisor must approve, or return None. The cap is in the order's currency, with no conversion."""
    if order.refunded_cents + refund.amount_cents <= SUPERVISOR_ABOVE_CENTS:
        return None
    cap = money(SUPERVISOR_ABOVE_CENTS, order.currency)
    earlier = ", earlier refunds included," if order.refunded_cents else ""
    return f"More than {cap} on one order{earlier} needs a supervisor's approval."


def address_objection(change: AddressChange, account: Account | None, order: Order | None) -> str | None:
    """Check an address change. `order` is None if the change names no order, or one that the caller does not have."""
    if account is None:
        return NO_ACCOUNT
    if account.status == "suspended":
        return "Your account is suspended, so I can't change an address."
    parts = {"street": change.line1, "city": change.city, "postal code": change.postal_code, "country": change.country}
    if missing := [name for name, text in parts.items() if not any(map(str.isalnum, text))]:
        return f"An address needs a street, city, postal code and country. This one has no {' or '.join(missing)}."
    if change.order_id is None:
        return None
    if order is None:
        return _no_order(change.order_id)
    if order.status != "processing":
        state = "was cancelled" if order.status == "cancelled" else "has already shipped"
        return f"Order {order.id} {state}, so its address can't be changed."
    return None


def preference_objection(change: PreferenceChange, account: Account | None) -> str | None:
    if account is None:
        return NO_ACCOUNT
    if change.key not in _PREFERENCES:
        return (
            "The preferences that I can change are language, contact channel, marketing emails and paperless receipts."
        )
    if change.value in _PREFERENCES[change.key].values():
        return None
    choices = {"language": [name.title() for name in LANGUAGES], "contact_channel": CHANNELS}
    *first, last = choices.get(change.key, ["on", "off"])
    return f"The {change.key.replace('_', ' ')} setting must be {', '.join(first)} or {last}."


def _no_order(order_id: str) -> str:
    return f"I can't find order {order_id} on your account."
