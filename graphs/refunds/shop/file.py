"""Read `shop.json`: the customers and orders with which an empty shop starts."""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, ValidationError, model_validator

from phasegate.errors import InvalidInput
from phasegate.graphs.refunds.records import Account, Address, Cents, Currency, Line, Name, OrderStatus, Record

SAMPLE = Path(__file__).with_name("shop.json")
MAX_BYTES = 10_000_000


class CustomerEntry(Account):
    tenant: Line = ""


class OrderEntry(Record):
    id: Name
    customer: Name
    tenant: Line = ""
    item: Name
    total_cents: Cents
    refunded_cents: Cents = 0
    currency: Currency
    status: OrderStatus
    delivered_days_ago: Annotated[float, Field(strict=True, ge=0, le=36_500)] | None = None
    payment_intent: Name
    address: Address | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.refunded_cents > self.total_cents:
            raise ValueError("refunded_cents is more than total_cents")
        if self.status == "delivered" and self.delivered_days_ago is None:
            raise ValueError("a delivered order needs delivered_days_ago")
        return self


class ShopFile(Record):
    customers: list[CustomerEntry]
    orders: list[OrderEntry]

    @model_validator(mode="after")
    def _linked(self) -> Self:
        customers = Counter((customer.tenant, customer.id) for customer in self.customers)
        orders = Counter((order.tenant, order.id) for order in self.orders)
        for kind, counts in (("customer", customers), ("order", orders)):
            if repeated := [name for (_, name), count in counts.items() if count > 1]:
                raise ValueError(f"{kind} {repeated[0]!r} is listed twice")
        for order in self.orders:
            if (order.tenant, order.customer) not in customers:
                raise ValueError(f"order {order.id!r} belongs to {order.customer!r}, who is not among the customers")
        return self


def read_shop_file(path: str | Path) -> ShopFile:
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InvalidInput(f"Cannot read the shop file {path}: {cause}. Check the path.") from None
    if len(data) > MAX_BYTES:
        raise InvalidInput(f"{path} is over {MAX_BYTES // 10**6} MB. For a shop that size, implement `Shop`.")
    try:
        return ShopFile.model_validate(json.loads(data, object_pairs_hook=_no_repeats))
    except ValidationError as error:
        problem = _describe(error)
    except UnicodeDecodeError:
        problem = "it is not UTF-8 text"
    except RecursionError:
        problem = "it is nested too deeply"
    except json.JSONDecodeError as error:
        problem = f"it is not JSON at line {error.lineno}, column {error.colno} ({error.msg})"
    except ValueError as error:
        problem = str(error)
    raise InvalidInput(f"Cannot load the shop file {path}: {problem}. Correct it; {SAMPLE} is an example.")


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key[:50]!a} appears twice in one object")
    return fields


def _describe(error: ValidationError) -> str:
    problems = []
    for found in error.errors()[:3]:
        place = "".join(f"[{part}]" if isinstance(part, int) else f".{ascii(part[:50])[1:-1]}" for part in found["loc"])
        message = "should be an object" if found["type"] == "model_type" else found["msg"].removeprefix("Value error, ")
        problems.append(f"{place[1:]}: {message}" if place else message)
    more = error.error_count() - len(problems)
    return "; ".join(problems) + (f"; and {more} more" if more else "")
