"""The daily caps on refunds. Each currency is counted by itself, since adding yen to cents would mean nothing."""

from phasegate import Cap
from phasegate.graphs.refunds.policy import Refund
from phasegate.graphs.refunds.settings import RefundSettings
from phasegate.graphs.refunds.state import Ctx
from phasegate.graphs.refunds.writes import order_of


def daily_caps(settings: RefundSettings) -> list[Cap]:
    """The caps that the settings turn on. The database stores their names, so those must not change."""
    terms = [
        ("refunds per customer", settings.customer_daily_cap_cents, _customer_and_currency),
        ("refunds per shop", settings.shop_daily_cap_cents, _currency),
    ]
    return [Cap(name, limit, amount=_cents, per=per) for name, limit, per in terms if limit is not None]


def _cents(refund: Refund) -> int:
    return refund.amount_cents


async def _currency(ctx: Ctx, refund: Refund) -> str:
    order = await order_of(ctx, refund)
    return order.currency if order else "unknown"


async def _customer_and_currency(ctx: Ctx, refund: Refund) -> str:
    return f"{ctx.caller.id} {await _currency(ctx, refund)}"
