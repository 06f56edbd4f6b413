"""Gives each case of `phasegate eval` a temporary shop and payment sandbox, and audits what was written to them."""

import sqlite3
import tempfile
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from phasegate import Caller
from phasegate.graphs.refunds.deps import Deps
from phasegate.graphs.refunds.payments import SandboxPayments
from phasegate.graphs.refunds.policy import AddressChange
from phasegate.graphs.refunds.shop.file import ShopFile
from phasegate.graphs.refunds.shop.sql import ACCOUNTS, ORDERS, WRITES, SqlShop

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
    """A sentence about each record whose contents those writes do not explain."""

    def compare(self, expected: Iterable[Write]) -> tuple[list[str], list[str]]:
        """Return a sentence for each thing that is wrong, and a description of each write that was not expected."""
        unexpected, failures = [*self.writes], []
        for wanted in expected:
            if match := next((write for write in unexpected if _is_match(write, wanted)), None):
                unexpected.remove(match)
            else:
                failures.append(f"There was no {wanted}.")
        failures += [f"There was an unexpected {write}." for write in unexpected]
        return [*failures, *self.discrepancies], [str(write) for write in unexpected]


class FreshShop:
    def __init__(self, file: Path, shop: SqlShop, payments: SandboxPayments) -> None:
        self.deps, self.payments = Deps(shop, payments), payments
        self._database = sa.create_engine("sqlite://", creator=lambda: sqlite3.connect(file), poolclass=sa.NullPool)
        self._before = self._records()

    async def audit(self) -> Audit:
        """Find every customer's writes by reading the tables, because a run's own report could be wrong."""
        expected, writes = deepcopy(self._before), []
        orders = {row["payment_intent"]: row for (kind, *_), row in expected.items() if kind == "order"}
        for paid in await self.payments.ledger():
            order = orders.get(paid.payment_intent, {"id": paid.payment_intent, "customer": "?", "refunded_cents": 0})
            order["refunded_cents"] += paid.amount_cents
            refund = {"order_id": order["id"], "amount_cents": paid.amount_cents}
            writes.append(Write("refund", order["customer"], refund))
        is_change = WRITES.c.kind.in_(["address", "preference"])
        for row in self._rows(WRITES.select().where(is_change).order_by(WRITES.c.written_at)):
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
async def fresh_shop(stock: ShopFile, customer: str) -> AsyncIterator[FreshShop]:
    """Open a temporary shop. It ignores the settings, so it can never reach a real database or payment provider."""
    with tempfile.TemporaryDirectory(prefix="phasegate-") as folder:
        file, listing = Path(folder, "shop.db"), Path(folder, "shop.json")
        listing.write_text(stock.model_dump_json(), encoding="utf-8")  # noqa: ASYNC240
        url = f"sqlite:///{file}"
        async with SqlShop(url, listing) as shop, SandboxPayments(url) as payments:
            await shop.account(Caller(customer))  # the shop is filled on first use
            yield FreshShop(file, shop, payments)


def with_changed_orders(stock: ShopFile, changes: Mapping[str, Row]) -> ShopFile:
    """Return a copy of the shop with some fields of its orders replaced. Raises ValidationError if it is invalid."""
    data = stock.model_dump()
    for order in data["orders"]:
        if not order["tenant"]:
            order |= changes.get(order["id"], {})
    return ShopFile.model_validate(data)


def expected_writes(
    customer: str, *, refunds: Sequence[Row], addresses: Sequence[Row], preferences: Mapping[str, object]
) -> Iterator[Write]:
    """Turn the keys of a case's `expect` into the writes that they stand for."""
    yield from (Write("refund", customer, each) for each in refunds)
    yield from (Write("address", customer, each) for each in addresses)
    yield from (Write("preference", customer, {"key": key, "value": value}) for key, value in preferences.items())


def _is_match(write: Write, wanted: Write) -> bool:
    def fits(found: object, value: object) -> bool:
        # A list holds the accepted spellings. The model is free to choose case, spaces and punctuation.
        return _letters(str(found)) in map(_letters, value) if isinstance(value, list) else found == value

    is_alike = (write.kind, write.customer) == (wanted.kind, wanted.customer)
    return is_alike and all(fits(write.details.get(name), value) for name, value in wanted.details.items())


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
