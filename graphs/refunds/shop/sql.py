"""A shop on Postgres or SQLite, in tables of its own."""

import secrets
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Self

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection

from phasegate import Caller, Declined, Receipt
from phasegate.errors import InvalidInput, NotFound
from phasegate.graphs.refunds import policy
from phasegate.graphs.refunds.database import Database
from phasegate.graphs.refunds.policy import AddressChange, PreferenceChange, Refund
from phasegate.graphs.refunds.records import Account, Order, Record, printable, require_ids
from phasegate.graphs.refunds.shop.file import SAMPLE, read_shop_file

TABLES = sa.MetaData()
ACCOUNTS = sa.Table(
    "shop_accounts",
    TABLES,
    sa.Column("tenant", sa.Text, primary_key=True),
    sa.Column("customer", sa.Text, primary_key=True),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("address", sa.JSON, nullable=False),
    sa.Column("preferences", sa.JSON, nullable=False),
)
ORDERS = sa.Table(
    "shop_orders",
    TABLES,
    sa.Column("tenant", sa.Text, primary_key=True),
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("customer", sa.Text, nullable=False, index=True),
    sa.Column("item", sa.Text, nullable=False),
    sa.Column("total_cents", sa.BigInteger, nullable=False),
    sa.Column("refunded_cents", sa.BigInteger, nullable=False),
    sa.Column("currency", sa.Text, nullable=False),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("delivered_at", sa.DateTime(timezone=True)),
    sa.Column("payment_intent", sa.Text, nullable=False),
    sa.Column("address", sa.JSON, nullable=False),
)
WRITES = sa.Table(
    "shop_writes",
    TABLES,
    sa.Column("tenant", sa.Text, primary_key=True),
    sa.Column("customer", sa.Text, primary_key=True),
    sa.Column("operation_id", sa.Text, primary_key=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("payload", sa.JSON, nullable=False),
    sa.Column("reference", sa.Text, nullable=False),
    sa.Column("written_at", sa.DateTime(timezone=True), nullable=False),
)


class SqlShop:
    """A `Shop` on Postgres or SQLite, which creates its tables on first use.

    Args:
        url: The database's URL.
        file: A JSON file of customers and orders, by default the bundled sample. It is validated now, and loaded on
            first use if the shop has no customers.

    Raises:
        InvalidInput: If the URL or the file is not valid.
    """

    def __init__(self, url: str, file: str | Path | None = None) -> None:
        self._file = read_shop_file(SAMPLE if file is None else file)
        self._database = Database(url, TABLES, self._fill)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._database.aclose()

    async def account(self, customer: Caller) -> Account | None:
        rows = await self._database.read(ACCOUNTS.select().where(_owned(ACCOUNTS, customer)))
        return _account(rows[0]) if rows else None

    async def orders(self, customer: Caller) -> list[Order]:
        rows = await self._database.read(ORDERS.select().where(_owned(ORDERS, customer)).order_by(ORDERS.c.id))
        return [_order(row) for row in rows]

    async def order(self, customer: Caller, order_id: str) -> Order | None:
        rows = await self._database.read(ORDERS.select().where(_owned(ORDERS, customer, id=order_id)))
        return _order(rows[0]) if rows else None

    async def find(self, customer: Caller, operation_id: str) -> Receipt | None:
        rows = await self._database.read(WRITES.select().where(_owned(WRITES, customer, operation_id=operation_id)))
        return Receipt(rows[0]["reference"]) if rows else None

    async def book_refund(self, customer: Caller, refund: Refund, operation_id: str, reference: str) -> Receipt:
        if refund.amount_cents <= 0:
            raise InvalidInput(f"Cannot book a refund of {refund.amount_cents} cents. Give a positive amount.")

        async def apply(connection: AsyncConnection, _: Account | None) -> None:
            update = ORDERS.update().where(_owned(ORDERS, customer, id=refund.order_id))
            done = await connection.execute(update.values(refunded_cents=ORDERS.c.refunded_cents + refund.amount_cents))
            if not done.rowcount:
                # This must not be `Declined`, which would mean that the payment did not happen.
                raise NotFound(f"Cannot book refund {reference}: the customer has no order {refund.order_id}.")

        return await self._once(customer, "refund", refund, operation_id, reference, apply)

    async def reverse_refund(self, customer: Caller, refund: Refund, operation_id: str) -> None:
        booking = _owned(WRITES, customer, operation_id=operation_id, kind="refund")
        async with self._database.write() as connection:
            await _locked(connection, ACCOUNTS, _owned(ACCOUNTS, customer))
            if (row := await _locked(connection, WRITES, booking)) is None:
                return
            booked = Refund(**row["payload"])
            order = ORDERS.update().where(_owned(ORDERS, customer, id=booked.order_id))
            await connection.execute(order.values(refunded_cents=ORDERS.c.refunded_cents - booked.amount_cents))
            # The row stays as a record. Its id is freed, so that the refund can be booked if it turns out to be paid.
            retired = f"{operation_id} reversed {secrets.token_hex(4)}"
            await connection.execute(WRITES.update().where(booking).values(kind="reversed", operation_id=retired))

    async def change_address(self, customer: Caller, change: AddressChange, operation_id: str) -> Receipt:
        async def apply(connection: AsyncConnection, account: Account | None) -> None:
            update, order = ACCOUNTS.update().where(_owned(ACCOUNTS, customer)), None
            if change.order_id is not None:
                named = _owned(ORDERS, customer, id=change.order_id)
                row = await _locked(connection, ORDERS, named)
                update, order = ORDERS.update().where(named), _order(row) if row else None
            if objection := policy.address_objection(change, account, order):
                raise Declined(objection)
            await connection.execute(update.values(address=change.address.model_dump()))

        return await self._once(customer, "address", change, operation_id, operation_id, apply)

    async def set_preference(self, customer: Caller, change: PreferenceChange, operation_id: str) -> Receipt:
        async def apply(connection: AsyncConnection, account: Account | None) -> None:
            if (objection := policy.preference_objection(change, account)) or account is None:
                raise Declined(objection)
            preferences = account.preferences.model_dump() | {change.key: change.value}
            await connection.execute(
                ACCOUNTS.update().where(_owned(ACCOUNTS, customer)).values(preferences=preferences)
            )

        return await self._once(customer, "preference", change, operation_id, operation_id, apply)

    async def _once(
        self,
        customer: Caller,
        kind: str,
        payload: Record,
        operation_id: str,
        reference: str,
        apply: Callable[[AsyncConnection, Account | None], Awaitable[None]],
    ) -> Receipt:
        require_ids(operation_id=operation_id, reference=reference)
        write = {"kind": kind, "payload": payload.model_dump()}
        async with self._database.write() as connection:
            # Locking the account serialises one customer's writes, so a repeated write always sees the first one.
            account = await _locked(connection, ACCOUNTS, _owned(ACCOUNTS, customer))
            if first := await _locked(connection, WRITES, _owned(WRITES, customer, operation_id=operation_id)):
                if {name: first[name] for name in write} != write:
                    raise InvalidInput(f"Operation {operation_id} was a different write. Give each write its own id.")
                return Receipt(first["reference"])
            await apply(connection, _account(account) if account else None)
            key = {"tenant": customer.tenant or "", "customer": customer.id, "operation_id": operation_id}
            await connection.execute(
                WRITES.insert().values(**key, **write, reference=reference, written_at=datetime.now(UTC))
            )
        return Receipt(reference)

    async def _fill(self, connection: AsyncConnection) -> None:
        if (await connection.execute(ACCOUNTS.select().limit(1))).first():
            return
        now = datetime.now(UTC)
        addresses = {(entry.tenant, entry.id): entry.address for entry in self._file.customers}
        accounts = [entry.model_dump(exclude={"id"}) | {"customer": entry.id} for entry in self._file.customers]
        orders = []
        for entry in self._file.orders:
            row = entry.model_dump()
            days = row.pop("delivered_days_ago")
            row["delivered_at"] = None if days is None else now - timedelta(days=days)
            row["address"] = (entry.address or addresses[entry.tenant, entry.customer]).model_dump()
            orders.append(row)
        for table, rows in ((ACCOUNTS, accounts), (ORDERS, orders)):
            if rows:
                await connection.execute(table.insert(), rows)


def _owned(table: sa.Table, customer: Caller, **columns: str) -> sa.ColumnElement[bool]:
    wanted = {"tenant": customer.tenant or "", "customer": customer.id, **columns}
    if not all(map(printable, wanted.values())):
        return sa.false()  # No row holds such text, and the drivers refuse to send it.
    return sa.and_(*(table.c[name] == value for name, value in wanted.items()))


async def _locked(connection: AsyncConnection, table: sa.Table, where: sa.ColumnElement[bool]) -> sa.RowMapping | None:
    return (await connection.execute(table.select().where(where).with_for_update())).mappings().first()


def _account(row: sa.RowMapping) -> Account:
    return Account(id=row["customer"], status=row["status"], address=row["address"], preferences=row["preferences"])


def _order(row: sa.RowMapping) -> Order:
    fields = {name: row[name] for name in Order.model_fields}
    if (at := fields["delivered_at"]) is not None:
        # SQLite does not store the time zone.
        fields["delivered_at"] = at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)
    return Order(**fields)
