"""What a shop knows about its customers and their orders."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, StrictBool, StringConstraints

from phasegate.errors import InvalidInput

MAX_CENTS = 10**12
STRIPE_ACCOUNT = r"^acct_[A-Za-z0-9_]{1,250}$"

# Postgres rejects NUL, no driver can encode a lone surrogate, and the others could disguise the text of a confirmation.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# Stripe's decimal places for each currency. Some differ from ISO 4217, which the gift finder follows.
_NO_DECIMALS = {"BIF", "CLP", "DJF", "GNF", "JPY", "KMF", "KRW", "MGA", "PYG", "RWF", "VND", "VUV", "XAF", "XOF", "XPF"}
_THREE_DECIMALS = {"BHD", "JOD", "KWD", "OMR", "TND"}


def printable(text: str) -> bool:
    return not _UNPRINTABLE.search(text)


def require_ids(**ids: str) -> None:
    for name, text in ids.items():
        if not (0 < len(text) <= 255 and printable(text)):
            raise InvalidInput(f"{name} must be 1 to 255 characters, with no control characters.")


def _one_line(text: str) -> str:
    if not printable(text):
        raise ValueError("must be one line of text, with no control characters")
    return text


Line = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200), AfterValidator(_one_line)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200), AfterValidator(_one_line)]
Cents = Annotated[int, Field(strict=True, ge=0, le=MAX_CENTS)]
Currency = Annotated[str, StringConstraints(strip_whitespace=True, to_upper=True, pattern=r"^\s*[A-Za-z]{3}\s*$")]
AccountStatus = Literal["active", "suspended"]
OrderStatus = Literal["processing", "shipped", "delivered", "cancelled"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Address(Record):
    """A postal address."""

    line1: Name
    city: Name
    postal_code: Name
    country: Name

    def __str__(self) -> str:
        return f"{self.line1}, {self.city}, {self.postal_code}, {self.country}"


class Preferences(Record):
    """The choices that a customer can change on their account."""

    language: Name = "en"
    contact_channel: Name = "email"
    marketing_emails: StrictBool = False
    paperless_receipts: StrictBool = False


class Account(Record):
    """A customer's account."""

    id: Name
    status: AccountStatus
    address: Address
    preferences: Preferences = Preferences()


class Order(Record):
    """One of a customer's orders. Amounts are in the currency's smallest unit."""

    id: Name
    item: Name
    total_cents: Cents
    refunded_cents: Cents = 0
    currency: Currency
    status: OrderStatus
    delivered_at: AwareDatetime | None = None
    payment_intent: Name
    address: Address | None = None

    @property
    def left_cents(self) -> int:
        """How much of the total has not been refunded."""
        return max(self.total_cents - self.refunded_cents, 0)


def decimals(currency: str) -> int:
    return 0 if currency in _NO_DECIMALS else 3 if currency in _THREE_DECIMALS else 2


def money(cents: int, currency: str) -> str:
    """Format an amount for the customer, such as `$48.00`, `48.00 EUR` or `4,800 JPY`."""
    places = decimals(currency)
    amount = f"{cents / 10**places:,.{places}f}"
    return f"${amount}" if currency == "USD" else f"{amount} {currency}"
