"""The `refunds:` section of the settings."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from phasegate.graphs.limits import Count, LimitSettings
from phasegate.graphs.refunds.records import STRIPE_ACCOUNT, Cents

Intent = Literal["confirm", "judge", "both"]


class RefundLimits(LimitSettings):
    steps: Count = 60
    calls: Count = 12


class RefundSettings(BaseModel):
    """The refund assistant's shop, payment provider, guards and limits."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    shop: Path | None = None
    """A JSON file of customers and orders to load into an empty shop. The default is the bundled sample."""
    payments: Literal["sandbox", "stripe"] = "sandbox"
    stripe_account: str | None = Field(default=None, pattern=STRIPE_ACCOUNT)
    """The Stripe Connect account that holds the payments, such as acct_123. The default is the API key's own."""
    intent: Intent = "confirm"
    """How to establish that the customer wants a write: ask them to confirm, ask a model to judge, or both."""
    judge_threshold: float = Field(default=0.9, gt=0.5, le=1, strict=True)
    """How sure the judge must be of an answer for it to count."""
    approval_expires_seconds: float = Field(default=172_800, ge=0.001, le=10 * 365 * 86_400, strict=True)
    customer_daily_cap_cents: Cents | None = None
    """The most to refund to one customer in 24 hours, in each currency's smallest unit. The default is no cap."""
    shop_daily_cap_cents: Cents | None = None
    """The most to refund to all of a tenant's customers together, counted in the same way."""
    limits: RefundLimits = RefundLimits()
