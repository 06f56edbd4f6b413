"""What the refund assistant needs from a payment provider."""

from datetime import timedelta
from typing import Protocol

from phasegate import Receipt
from phasegate.errors import PhasegateError


class PaymentError(PhasegateError):
    """The provider gave no definite answer, so money may or may not have moved."""


class Payments(Protocol):
    """A payment provider. Implement this to use your own.

    Return a receipt only for what the provider confirms, and raise `Declined` only if no money can have moved. Any
    other exception means that the outcome is unknown.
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
        """

    async def find(self, payment_intent: str, operation_id: str) -> Receipt | None:
        """Look up the current state of a refund. Returning None does not prove that it was never made.

        Args:
            payment_intent: The provider's id for the original payment.
            operation_id: The id that `refund` was given.

        Raises:
            Declined: If the refund failed.
        """
