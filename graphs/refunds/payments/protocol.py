"""What the refund assistant needs from a payment provider."""

from collections.abc import AsyncIterator
from datetime import datetime, timedelta
from typing import Protocol, runtime_checkable

from phasegate import Receipt
from phasegate.errors import PhasegateError, SetupError

FOR_OPERATORS = " For operators: "
"""In the text of a `Declined`, what follows this stays in the operation's `reason` and is not told to the customer."""


class PaymentError(PhasegateError):
    """The provider gave no definite answer, so money may or may not have moved."""


class RateLimited(PaymentError):
    status_code = 429  # This makes `Engine.reconcile` wait, and ask again.


class PaymentSetupError(PaymentError, SetupError):
    """The provider cannot be used until a person corrects a key, a setting or the shop's record."""


class Payments(Protocol):
    """A payment provider. Implement this to use your own.

    Return a receipt only for what the provider confirms, and raise `Declined` only if no money can have moved. Any
    exception that the methods do not list means that the outcome is unknown. `PaymentCurrencies` and `PaymentLedger`
    are optional additions.
    """

    @property
    def idempotent_for(self) -> timedelta | None:
        """For how long a resend with the same `operation_id` cannot pay twice, or None if there is no guarantee."""

    async def refund(self, payment_intent: str, amount_cents: int, operation_id: str) -> Receipt:
        """Refund all or part of a payment. Do not retry, since the engine decides when that is safe.

        Args:
            payment_intent: The provider's id for the original payment.
            amount_cents: The amount, in the currency's smallest unit.
            operation_id: The idempotency key to give the provider.

        Raises:
            Declined: If the provider refused, and no money can have moved.
            SetupError: If a mistake that a person must correct, such as a rejected key, kept any money from moving.
        """

    async def find(self, payment_intent: str, operation_id: str) -> Receipt | None:
        """Look up the current state of a refund. Returning None does not prove that it was never made.

        Args:
            payment_intent: The provider's id for the original payment.
            operation_id: The id that `refund` was given.

        Raises:
            Declined: If the refund failed or was cancelled, even if it had succeeded before.
            SetupError: If the provider rejects the key, or does not know the payment.
        """


@runtime_checkable
class PaymentCurrencies(Protocol):
    """An optional addition to `Payments`, for a provider that can tell which currency a payment was made in."""

    async def currency_of(self, payment_intent: str) -> str | None:
        """Return the payment's ISO 4217 code, in either letter case, or None if the provider cannot tell.

        Args:
            payment_intent: The provider's id for the original payment.
        """


@runtime_checkable
class PaymentLedger(Protocol):
    """An optional addition to `Payments`, which lets `Engine.reconcile` find refunds that no run has a record of."""

    def refunds_since(self, since: datetime) -> AsyncIterator[Receipt]:
        """Yield a receipt for each refund that `refund` has made since a time, leaving out those that failed.

        Args:
            since: The earliest time to list, with a time zone.
        """
