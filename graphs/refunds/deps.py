"""What the refund assistant works with."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from phasegate.graphs.refunds.payments import Payments, SandboxPayments, StripePayments
from phasegate.graphs.refunds.settings import RefundSettings
from phasegate.graphs.refunds.shop import Shop, SqlShop


@dataclass(frozen=True)
class Deps:
    shop: Shop
    payments: Payments


@asynccontextmanager
async def open_deps(db_url: str, settings: RefundSettings | None = None) -> AsyncIterator[Deps]:
    """The shop on SQL, and the payments that the settings name."""
    settings = settings or RefundSettings()
    async with SqlShop(db_url, settings.shop) as shop:
        if settings.payments == "stripe":
            yield Deps(shop, StripePayments.from_environment())
        else:
            async with SandboxPayments(db_url) as sandbox:
                yield Deps(shop, sandbox)
