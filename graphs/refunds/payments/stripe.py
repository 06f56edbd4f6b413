"""Refunds through Stripe's official SDK."""

import asyncio
import logging
import os
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Self

from phasegate import Declined, Receipt
from phasegate.errors import InvalidInput
from phasegate.graphs.refunds.payments.protocol import PaymentError
from phasegate.graphs.refunds.records import require_ids

if TYPE_CHECKING:
    import stripe

_NOT_A_VERDICT = {"idempotency_error", "idempotency_key_in_use", "lock_timeout", "rate_limit", "api_error"}
_FAILED = ("failed", "canceled")
_KEYS: set[str] = set()


class StripePayments:
    """A `Payments` that refunds through Stripe.

    Args:
        api_key: A Stripe key that may read and write refunds.
        api_base: The address of the API, if it is not Stripe's own.
        timeout: The most seconds that one `refund` or `find` may take, including every page of results.

    Raises:
        InvalidInput: If the key or the address is malformed.
    """

    # Stripe forgets a key after 24 hours; past that, a resend would be a second refund.
    idempotent_for: timedelta | None = timedelta(hours=23)

    def __init__(self, api_key: str, api_base: str | None = None, *, timeout: float = 20) -> None:
        self._key = api_key.strip()
        if not re.fullmatch(r"[!-~]+", self._key):
            raise InvalidInput("The Stripe API key is empty, or holds a space or a non-ASCII character. Copy it again.")
        if api_base and not re.fullmatch(r"https?://\S+", api_base):
            raise InvalidInput("The Stripe API base must be a URL that starts with https:// or http://.")
        self._base = api_base.rstrip("/") if api_base else None
        self._timeout = timeout
        _KEYS.add(self._key)
        logging.getLogger("stripe").addFilter(_hide_keys)

    @classmethod
    def from_environment(cls) -> Self:
        """Make one from the variables STRIPE_API_KEY and, if it is set, STRIPE_API_BASE.

        Raises:
            InvalidInput: If the key is missing, or either value is malformed.
        """
        if not (key := os.environ.get("STRIPE_API_KEY")):
            raise InvalidInput("Payments through Stripe need STRIPE_API_KEY. Set it, or use `payments: sandbox`.")
        return cls(key, os.environ.get("STRIPE_API_BASE"))

    async def refund(self, payment_intent: str, amount_cents: int, operation_id: str) -> Receipt:
        require_ids(payment_intent=payment_intent, operation_id=operation_id)
        async with self._refunds() as refunds:
            import stripe

            try:
                created = await refunds.create_async(
                    {
                        "payment_intent": payment_intent,
                        "amount": amount_cents,
                        "metadata": {"operation_id": operation_id},
                    },
                    {"idempotency_key": operation_id},
                )
            except stripe.StripeError as error:
                if not _is_refusal(error):
                    raise
                why = f" ({code})" if (code := _code(error)) else ""  # The customer reads this.
                raise Declined(f"The payment provider refused the refund{why}.") from None
            # Fetch it again, because a replayed response shows the refund's original status and not its current one.
            refund = (await refunds.retrieve_async(created.id)).to_dict()
        if refund.get("amount") != amount_cents:
            raise PaymentError(f"Stripe answered operation {operation_id} with another amount. Check it in Stripe.")
        return _verdict(refund, payment_intent)

    async def find(self, payment_intent: str, operation_id: str) -> Receipt | None:
        require_ids(payment_intent=payment_intent, operation_id=operation_id)
        async with self._refunds() as refunds:
            import stripe

            try:
                page = await refunds.list_async({"payment_intent": payment_intent, "limit": 100})
            except stripe.InvalidRequestError as error:
                if error.code != "resource_missing":
                    raise
                return None  # There is no such payment. Sending the refund will get a definite refusal.
            listed = [refund.to_dict() async for refund in page.auto_paging_iter()]
            hits = [refund for refund in listed if (refund.get("metadata") or {}).get("operation_id") == operation_id]
        if not hits:
            return None
        # Report a failure only if no other refund with this operation id may have been paid.
        best = min(hits, key=lambda hit: (hit.get("status") != "succeeded", hit.get("status") in _FAILED))
        return _verdict(best, payment_intent)

    @asynccontextmanager
    async def _refunds(self) -> AsyncIterator["stripe.RefundService"]:
        # Each call gets a new client, so no connection goes stale or is shared across a fork or an event loop.
        refunds, http = await asyncio.to_thread(self._connect)
        try:
            async with asyncio.timeout(self._timeout):
                yield refunds
        except Declined:
            raise
        except Exception as error:
            raise PaymentError(_explain(error)) from None
        finally:
            await http.close_async()  # type: ignore[no-untyped-call]

    def _connect(self) -> tuple["stripe.RefundService", "stripe.HTTPXClient"]:
        """Create a client. Call it in a thread, since the import and the certificates would stall the event loop."""
        import stripe

        stripe.enable_telemetry = False  # The SDK can only switch this off for the whole process.
        http = stripe.HTTPXClient(timeout=self._timeout)
        client = stripe.StripeClient(
            self._key,
            base_addresses={"api": self._base} if self._base else None,
            max_network_retries=0,
            http_client=http,
        )
        return client.v1.refunds, http


def _hide_keys(record: logging.LogRecord) -> bool:
    """Redact API keys in the SDK's log, which includes server error messages that can quote them."""
    for key in tuple(_KEYS):
        record.msg = str(record.msg).replace(key, "***")
    return True


def _verdict(refund: dict[str, Any], payment_intent: str) -> Receipt:
    reference, status = refund.get("id"), refund.get("status")
    if not isinstance(reference, str) or refund.get("payment_intent") != payment_intent:
        raise PaymentError(
            f"Stripe answered with something other than a refund of {payment_intent}. Check it in Stripe."
        )
    if status in _FAILED:
        raise Declined(f"The payment provider reports the refund as {status}.")
    if status not in ("succeeded", "pending", "requires_action"):
        raise PaymentError(f"Refund {reference} has a status that this version does not know. Check it in Stripe.")
    return Receipt(reference, pending=status != "succeeded")


def _is_refusal(error: "stripe.StripeError") -> bool:
    """Whether Stripe refused the refund itself. A rejected key (401, 403) is not that: the refund is still owed."""
    if error.http_status not in (400, 402, 404) or error.error is None:
        return False
    return not _NOT_A_VERDICT & {error.error.code, error.error.type}


def _code(error: Exception) -> str | None:
    """Return the error's short code. Stripe's full messages can quote the API key, so they are not passed on."""
    code = getattr(error, "code", None)
    return code if isinstance(code, str) and re.fullmatch(r"(?![rs]k_)[a-z_]{1,60}", code) else None


def _explain(error: Exception) -> str:
    status = getattr(error, "http_status", None)
    if status in (401, 403):
        return f"Stripe rejected the API key (HTTP {status}). Set a key that may read and write refunds, then resume."
    cause = _code(error) or type(error).__name__
    answer = f"HTTP {status}, {cause}" if status else cause
    return f"Stripe gave no verdict on the refund ({answer}). Resume the run to look it up."
