"""What the refund assistant needs from a payment provider."""

from datetime import timedelta
from typing import Protocol

from phasegate import Receipt
from phasegate.errors import PhasegateError


class PaymentError(PhasegateError):
    """The provider gave no verdict, so money may or may not have moved."""


class Payments(Protocol):
    """Return a receipt only for what the provider confirms, and raise `Declined` only if no money can have moved.

    Any other exception leaves the outcome open.
    """

    @property
    def idempotent_for(self) -> timedelta | None:
        """How long a resend with the same `operation_id` is sure not to pay again; None if it never is."""

    async def refund(self, payment_intent: str, amount_cents: int, operation_id: str) -> Receipt:
        """Send one request, with no retries."""

    async def find(self, payment_intent: str, operation_id: str) -> Receipt | None:
        """The refund sent with this id, as it stands now. Raise `Declined` if it failed. None proves nothing."""
