"""Refunds through Stripe's official SDK."""

import asyncio
import logging
import os
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, Self

from phasegate import Declined, Receipt
from phasegate.errors import InvalidInput
from phasegate.graphs.refunds.payments import stripe_errors
from phasegate.graphs.refunds.payments.protocol import FOR_OPERATORS, PaymentError, RateLimited
from phasegate.graphs.refunds.records import STRIPE_ACCOUNT, require_ids

if TYPE_CHECKING:
    import stripe

_FAILED = ("failed", "canceled")
_RATE_LIMIT_PAUSES = (1, 2, 4, 8)
_KEYS: set[str] = set()


class StripePayments:
    """A `Payments` that refunds through Stripe.

    Args:
        api_key: A Stripe key that may read and write refunds. If it may also read PaymentIntents, a payment in the
            wrong currency is caught before it is refunded.
        api_base: The address of the API, if it is not Stripe's own.
        timeout: The most seconds that one call may take, including every page of results.
        account: The id of the Connect account that holds the payments, if they are not in the key's own account.

    Raises:
        InvalidInput: If the key, the address or the account's id is malformed.
    """

    # Stripe forgets a key after 24 hours; past that, a resend would be a second refund.
    idempotent_for: timedelta | None = timedelta(hours=23)

    def __init__(
        self, api_key: str, api_base: str | None = None, *, timeout: float = 20, account: str | None = None
    ) -> None:
        self._key = api_key.strip()
        if not re.fullmatch(r"[!-~]+", self._key):
            raise InvalidInput("The Stripe API key is empty, or holds a space or a non-ASCII character. Copy it again.")
        if api_base and not re.fullmatch(r"https?://\S+", api_base):
            raise InvalidInput("The Stripe API base must be a URL that starts with https:// or http://.")
        if account is not None and not re.fullmatch(STRIPE_ACCOUNT, account):
            raise InvalidInput("The Stripe account must be an id that starts with acct_. Copy it from the Dashboard.")
        self._account = account
        self._base = api_base.rstrip("/") if api_base else None
        self._timeout = timeout
        _KEYS.add(self._key)
        logging.getLogger("stripe").addFilter(_hide_keys)

    @classmethod
    def from_environment(cls, *, account: str | None = None) -> Self:
        """Make one from the variables STRIPE_API_KEY and, if it is set, STRIPE_API_BASE.

        Args:
            account: The id of the Connect account that holds the payments, if there is one.

        Raises:
            InvalidInput: If the key is missing, or any value is malformed.
        """
        if not (key := os.environ.get("STRIPE_API_KEY")):
            raise InvalidInput("Payments through Stripe need STRIPE_API_KEY. Set it, or use `payments: sandbox`.")
        return cls(key, os.environ.get("STRIPE_API_BASE"), account=account)

    async def refund(self, payment_intent: str, amount_cents: int, operation_id: str) -> Receipt:
        require_ids(payment_intent=payment_intent, operation_id=operation_id)
        async with self._client() as client:
            import stripe

            try:
                created = await client.v1.refunds.create_async(
                    {
                        "payment_intent": payment_intent,
                        "amount": amount_cents,
                        "metadata": {"operation_id": operation_id},
                    },
                    {"idempotency_key": operation_id},
                )
            except stripe.StripeError as error:
                raise stripe_errors.of_refund(error, self._key) from None
            # Fetch it again, because a replayed response shows the refund's original status and not its current one.
            try:
                refund = (await client.v1.refunds.retrieve_async(created.id)).to_dict()
            except stripe.StripeError as error:  # The refund exists by now, so this must not be a SetupError.
                raise PaymentError(str(stripe_errors.of_call(error, self._key))) from None
        if refund.get("amount") != amount_cents:
            raise PaymentError(f"Stripe answered operation {operation_id} with another amount. Check it in Stripe.")
        return _verdict(refund, payment_intent)

    async def find(self, payment_intent: str, operation_id: str) -> Receipt | None:
        require_ids(payment_intent=payment_intent, operation_id=operation_id)
        async with self._client() as client:
            page = await client.v1.refunds.list_async({"payment_intent": payment_intent, "limit": 100})
            listed = [refund.to_dict() async for refund in page.auto_paging_iter()]
            hits = [refund for refund in listed if (refund.get("metadata") or {}).get("operation_id") == operation_id]
        if not hits:
            return None
        # Report a failure only if no other refund with this operation id may have been paid.
        best = min(hits, key=lambda hit: (hit.get("status") != "succeeded", hit.get("status") in _FAILED))
        return _verdict(best, payment_intent)

    async def currency_of(self, payment_intent: str) -> str | None:
        require_ids(payment_intent=payment_intent)
        async with self._client() as client:
            import stripe

            try:
                payment = await client.v1.payment_intents.retrieve_async(payment_intent)
            except stripe.StripeError as error:
                if error.http_status not in (403, 404):
                    raise
                # A key or a gateway may allow nothing but refunds. Those are always in their payment's currency.
                page = await client.v1.refunds.list_async({"payment_intent": payment_intent, "limit": 1})
                return page.data[0].currency if page.data else None
            return payment.currency

    async def refunds_since(self, since: datetime) -> AsyncIterator[Receipt]:
        query: Any = {"created": {"gte": int(since.timestamp())}, "limit": 100}
        while True:
            page = await self._page(query)
            for refund in (each.to_dict() for each in page.data):
                # One without an operation id was made by someone else, such as a person in the Dashboard.
                if (refund.get("metadata") or {}).get("operation_id") and refund.get("status") not in _FAILED:
                    yield Receipt(refund["id"], pending=refund.get("status") != "succeeded")
            if not (page.has_more and page.data):
                return
            query = query | {"starting_after": page.data[-1].id}

    async def _page(self, query: Any) -> "stripe.ListObject[stripe.Refund]":
        """Each page has the whole timeout to itself, since a busy shop has many."""
        pauses = iter(_RATE_LIMIT_PAUSES)
        while True:
            try:
                async with self._client() as client:
                    return await client.v1.refunds.list_async(query)
            except RateLimited:
                if (pause := next(pauses, None)) is None:
                    raise
                await asyncio.sleep(pause)

    @asynccontextmanager
    async def _client(self) -> AsyncIterator["stripe.StripeClient"]:
        # Each call gets a new client, so no connection goes stale or is shared across a fork or an event loop.
        client, http = await asyncio.to_thread(self._connect)
        try:
            async with asyncio.timeout(self._timeout):
                yield client
        except (Declined, PaymentError):
            raise
        except Exception as error:
            raise stripe_errors.of_call(error, self._key) from None
        finally:
            await http.close_async()  # type: ignore[no-untyped-call]

    def _connect(self) -> tuple["stripe.StripeClient", "stripe.HTTPXClient"]:
        """Create a client. Call it in a thread, since the import and the certificates would stall the event loop."""
        import stripe

        stripe.enable_telemetry = False  # The SDK can only switch this off for the whole process.
        http = stripe.HTTPXClient(timeout=self._timeout)
        client = stripe.StripeClient(
            self._key,
            stripe_account=self._account,
            base_addresses={"api": self._base} if self._base else None,
            max_network_retries=0,
            http_client=http,
        )
        _ = client.v1.refunds, client.v1.payment_intents  # The SDK imports each service on first use.
        return client, http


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
        detail = f"Stripe's reason for {reference} is {refund.get('failure_reason') or 'not given'}."
        raise Declined(f"The payment provider reports the refund as {status}.{FOR_OPERATORS}{detail}")
    if status not in ("succeeded", "pending", "requires_action"):
        raise PaymentError(f"Refund {reference} has a status that this version does not know. Check it in Stripe.")
    return Receipt(reference, pending=status != "succeeded")
