"""The refund assistant's deps: a shop and a payment provider."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from phasegate.graphs.refunds.payments import Payments, SandboxPayments, StripePayments
from phasegate.graphs.refunds.settings import RefundSettings
from phasegate.graphs.refunds.shop import Shop, SqlShop


@dataclass(frozen=True)
class Deps:
    """What the refund assistant needs. Pass an instance as the Engine's `deps`."""

    shop: Shop
    """The records of customers and their orders."""
    payments: Payments
    """The provider that pays refunds."""


@asynccontextmanager
async def open_deps(db_url: str, settings: RefundSettings | None = None) -> AsyncIterator[Deps]:
    """Open the SQL shop and the payment provider.

    Args:
        db_url: The Postgres or SQLite database that holds the shop's tables and the sandbox's ledger.
        settings: Names the shop file and the payment provider. The defaults are the sample shop and the sandbox.

    Raises:
        InvalidInput: If the URL or the shop file is not valid, or if Stripe is chosen without a usable API key.
    """
    settings = settings or RefundSettings()
    async with SqlShop(db_url, settings.shop) as shop:
        if settings.payments == "stripe":
            yield Deps(shop, StripePayments.from_environment(account=settings.stripe_account))
        else:
            async with SandboxPayments(db_url) as sandbox:
                yield Deps(shop, sandbox)
