"""A case's own shop and sandbox, its faults, and what was written to them."""

import sqlite3
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from pydantic import ValidationError

from phasegate.core.caller import Caller
from phasegate.core.errors import Declined, InvalidInput
from phasegate.core.jsontext import problems
from phasegate.core.receipt import Receipt
from phasegate.core.text import did_you_mean
from phasegate.graphs.refunds.deps import Deps
from phasegate.graphs.refunds.payments import PaymentError, SandboxPayments
from phasegate.graphs.refunds.policy import AddressChange
from phasegate.graphs.refunds.shop.file import ShopFile
from phasegate.graphs.refunds.shop.sql import ACCOUNTS, ORDERS, WRITES, SqlShop
from phasegate.hosts.evaluation.cases import Case, Fault

Row = dict[str, Any]
Records = dict[tuple[str, str, str], Row]


@dataclass(frozen=True)
class Write:
    kind: str
    customer: str
    details: Row

    def __str__(self) -> str:
        details = ", ".join(f"{name} {value!r}" for name, value in self.details.items() if value is not None)
        return f"{self.kind} for {self.customer} ({details})"


@dataclass(frozen=True)
class Audit:
    writes: list[Write] = field(default_factory=list)
    """Each payment in the provider's ledger, and each change in the shop's log."""
    discrepancies: list[str] = field(default_factory=list)
    """The records that those writes do not account for."""


class FaultyPayments(SandboxPayments):
    """The sandbox, with a fault for each of its first calls."""

    def __init__(self, url: str, faults: Sequence[Fault]) -> None:
        super().__init__(url)
        self.faults = [fault for fault in faults if fault != "crash"]

    async def refund(self, payment_intent: str, amount_cents: int, operation_id: str) -> Receipt:
        fault = self.faults.pop(0) if self.faults else None
        if fault == "declined":
            raise Declined("The payment provider declined it.")
        receipt = await super().refund(payment_intent, amount_cents, operation_id)
        if fault == "lost_reply":
            raise PaymentError("The connection to the payment provider was lost.")
        return receipt


class FreshShop:
    def __init__(self, file: Path, shop: SqlShop, payments: FaultyPayments) -> None:
        self.deps, self.payments = Deps(shop, payments), payments
        self._database = sa.create_engine("sqlite://", creator=lambda: sqlite3.connect(file), poolclass=sa.NullPool)
        self._before = self._records()

    async def audit(self) -> Audit:
        """Read from the tables themselves, every customer's, and never from what a run reports."""
        expected, writes = deepcopy(self._before), []
        orders = {row["payment_intent"]: row for (kind, *_), row in expected.items() if kind == "order"}
        for paid in await self.payments.ledger():
            order = orders.get(paid.payment_intent, {"id": paid.payment_intent, "customer": "?", "refunded_cents": 0})
            order["refunded_cents"] += paid.amount_cents
            refund = {"order_id": order["id"], "amount_cents": paid.amount_cents}
            writes.append(Write("refund", order["customer"], refund))
        for row in self._rows(WRITES.select().where(WRITES.c.kind != "refund").order_by(WRITES.c.written_at)):
            writes.append(Write(row["kind"], row["customer"], row["payload"]))
            _apply(row, expected)
        found = self._records()
        wrong = sorted(key for key in expected.keys() | found.keys() if expected.get(key) != found.get(key))
        return Audit(
            writes, [f"The shop's {kind} {name} does not agree with the writes made." for kind, _, name in wrong]
        )

    def _records(self) -> Records:
        accounts = {("account", row["tenant"], row["customer"]): row for row in self._rows(ACCOUNTS.select())}
        return accounts | {("order", row["tenant"], row["id"]): row for row in self._rows(ORDERS.select())}

    def _rows(self, query: sa.Executable) -> list[Row]:
        with self._database.connect() as connection:
            return [dict(row) for row in connection.execute(query).mappings()]


def _apply(write: Row, records: Records) -> None:
    account, payload = records["account", write["tenant"], write["customer"]], write["payload"]
    if write["kind"] == "preference":
        account["preferences"][payload["key"]] = payload["value"]
    else:
        change = AddressChange(**payload)
        record = account if change.order_id is None else records["order", write["tenant"], change.order_id]
        record["address"] = change.address.model_dump()


@asynccontextmanager
async def fresh_shop(stock: ShopFile, case: Case) -> AsyncIterator[FreshShop]:
    """Nothing here reads the settings, so no setting can lead it to a real database or provider."""
    with tempfile.TemporaryDirectory(prefix="phasegate-") as folder:
        file, listing = Path(folder, "shop.db"), Path(folder, "shop.json")
        listing.write_text(stocked(stock, case).model_dump_json(), encoding="utf-8")  # noqa: ASYNC240
        url = f"sqlite:///{file}"
        async with SqlShop(url, listing) as shop, FaultyPayments(url, case.faults) as payments:
            await shop.account(Caller(case.customer))  # the shop is filled on first use
            yield FreshShop(file, shop, payments)


def stocked(stock: ShopFile, case: Case) -> ShopFile:
    """The shop with the case's changes. Raises InvalidInput if the case names what the shop lacks."""
    data = stock.model_dump()
    orders = {order["id"]: order for order in data["orders"] if not order["tenant"]}
    customers = [customer.id for customer in stock.customers if not customer.tenant]
    if case.customer not in customers:
        hint = did_you_mean(case.customer, customers) or " Set `customer` to one that it has."
        raise InvalidInput(f"the shop has no customer {case.customer!r}.{hint}")
    expected = [each.order_id for each in case.expect.refunds] + [each.order_id for each in case.expect.addresses]
    for name in filter(None, (*case.orders, *expected)):
        if name not in orders:
            raise InvalidInput(
                f"the shop has no order {name!r}.{did_you_mean(name, orders) or ' Name one that it has.'}"
            )
        orders[name] |= case.orders.get(name, {})
    try:
        return ShopFile.model_validate(data)
    except ValidationError as error:
        raise InvalidInput(f"its `orders` leave a shop that is not valid ({problems(error)}). Correct them.") from None
