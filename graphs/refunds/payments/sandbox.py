"""A payment provider that moves no money. Its ledger is a database table, so it survives a killed process."""

import secrets
from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Self

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from phasegate import Declined, Receipt
from phasegate.graphs.refunds.database import Database
from phasegate.graphs.refunds.payments.protocol import PaymentError
from phasegate.graphs.refunds.records import MAX_CENTS, require_ids

TABLES = sa.MetaData()
LEDGER = sa.Table(
    "sandbox_refunds",
    TABLES,
    sa.Column("operation_id", sa.Text, primary_key=True),
    sa.Column("payment_intent", sa.Text, nullable=False),
    sa.Column("amount_cents", sa.BigInteger, nullable=False),
    sa.Column("reference", sa.Text, nullable=False),
    sa.Column("paid_at", sa.DateTime(timezone=True), nullable=False),
)
_PAID = sa.select(LEDGER.c.operation_id, LEDGER.c.payment_intent, LEDGER.c.amount_cents, LEDGER.c.reference)


@dataclass(frozen=True)
class Paid:
    """One refund in the sandbox's ledger."""

    operation_id: str
    payment_intent: str
    amount_cents: int
    reference: str


class SandboxPayments:
    """A `Payments` that moves no money, and only records refunds in a ledger.

    It does not know any order's total, so its ledger shows an overpayment instead of preventing one.

    Args:
        url: The Postgres or SQLite database that holds the ledger.
    """

    idempotent_for: timedelta | None = timedelta(days=3650)  # It never forgets an operation id.

    def __init__(self, url: str) -> None:
        self._database = Database(url, TABLES)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._database.aclose()

    async def refund(self, payment_intent: str, amount_cents: int, operation_id: str) -> Receipt:
        require_ids(payment_intent=payment_intent, operation_id=operation_id)
        if not 0 < amount_cents <= MAX_CENTS:
            raise Declined("The payment provider refused the amount.")
        insert = sqlite.insert(LEDGER) if self._database.sqlite else postgresql.insert(LEDGER)
        entry = {
            "operation_id": operation_id,
            "payment_intent": payment_intent,
            "amount_cents": amount_cents,
            "reference": f"re_sandbox_{secrets.token_hex(8)}",
            "paid_at": datetime.now(UTC),
        }
        async with self._database.write() as connection:
            await connection.execute(insert.on_conflict_do_nothing(), entry)
            paid = Paid(*(await connection.execute(_PAID.where(LEDGER.c.operation_id == operation_id))).one())
        if (paid.payment_intent, paid.amount_cents) != (payment_intent, amount_cents):
            raise PaymentError(f"Operation {operation_id} was a different refund. Give each refund its own id.")
        return Receipt(paid.reference)

    async def find(self, payment_intent: str, operation_id: str) -> Receipt | None:
        require_ids(payment_intent=payment_intent, operation_id=operation_id)
        query = _PAID.where(LEDGER.c.operation_id == operation_id, LEDGER.c.payment_intent == payment_intent)
        rows = await self._database.read(query)
        return Receipt(rows[0]["reference"]) if rows else None

    async def refunds_since(self, since: datetime) -> AsyncIterator[Receipt]:
        # SQLite stores the time without its zone.
        for row in await self._database.read(_PAID.where(LEDGER.c.paid_at >= since.astimezone(UTC))):
            yield Receipt(row["reference"])

    async def ledger(self) -> list[Paid]:
        """Every refund paid, oldest first."""
        return [Paid(*row.values()) for row in await self._database.read(_PAID.order_by(LEDGER.c.paid_at))]
