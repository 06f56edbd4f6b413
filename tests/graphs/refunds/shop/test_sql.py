import asyncio
import json
import traceback
from datetime import UTC, datetime

import psycopg
import pytest

from phasegate import Caller, Declined, Receipt
from phasegate.errors import DatabaseError, InvalidInput, NotFound
from phasegate.graphs.refunds.policy import AddressChange, PreferenceChange, Refund
from phasegate.graphs.refunds.shop import SqlShop
from phasegate.graphs.refunds.shop.file import SAMPLE

ONE, TWO, SUSPENDED = Caller("cust-1"), Caller("cust-2"), Caller("cust-3")
NEW = {"line1": "9 Rue d'Été; --", "city": "東京", "postal_code": "100", "country": "JP"}
TEN = Refund(order_id="A-101", amount_cents=1000)


@pytest.fixture
async def shop(db_url):
    async with SqlShop(db_url) as shop:
        yield shop


async def test_a_customer_sees_only_their_own_records(shop):
    assert [order.id for order in await shop.orders(TWO)] == ["B-201"]
    assert (datetime.now(UTC) - (await shop.order(ONE, "A-101")).delivered_at).days == 5
    for order_id in ("B-201", "Z-999", "a-101", "A-101\0", "\ud800", "' OR 1=1 --"):
        assert await shop.order(ONE, order_id) is None
    stranger = Caller("cust-1", tenant="other")
    assert (await shop.account(stranger), await shop.orders(stranger)) == (None, [])
    with pytest.raises(NotFound):
        await shop.book_refund(TWO, TEN, "op", "re_1")
    with pytest.raises(Declined, match="can't find order"):
        await shop.change_address(TWO, AddressChange(**NEW, order_id="A-107"), "op")


async def test_a_refund_is_booked_once_per_operation(shop):
    assert await shop.find(ONE, "op-0") is None
    receipts = await asyncio.gather(*(shop.book_refund(ONE, TEN, f"op-{n % 2}", f"re_{n % 2}") for n in range(8)))
    assert set(receipts) == {Receipt("re_0"), Receipt("re_1")}
    with pytest.raises(InvalidInput, match="different write"):
        await shop.book_refund(ONE, Refund(order_id="A-101", amount_cents=1), "op-0", "re_0")
    with pytest.raises(InvalidInput, match="control characters"):
        await shop.book_refund(ONE, TEN, "op\0", "re_0")
    assert (await shop.order(ONE, "A-101")).refunded_cents == 2000
    assert await shop.find(ONE, "op-0") == Receipt("re_0")
    assert await shop.find(TWO, "op-0") is None


async def test_a_repeated_write_does_not_undo_a_later_one(shop):
    for value, operation_id in [("fr", "first"), ("it", "second"), ("fr", "first")]:
        await shop.set_preference(ONE, PreferenceChange(key="language", value=value), operation_id)
        await shop.change_address(ONE, AddressChange(**NEW | {"city": value}), f"address-{operation_id}")
    account = await shop.account(ONE)
    assert (account.preferences.language, account.preferences.marketing_emails) == ("it", True)
    assert account.address.city == "it"
    assert (await shop.order(ONE, "A-107")).address.city == "Springfield"


async def test_the_rules_are_checked_inside_the_write(shop):
    await shop.change_address(ONE, AddressChange(**NEW, order_id="A-107"), "allowed")
    assert (await shop.order(ONE, "A-107")).address.model_dump() == NEW
    with pytest.raises(Declined, match="already shipped"):
        await shop.change_address(ONE, AddressChange(**NEW, order_id="A-105"), "op")
    with pytest.raises(Declined, match="suspended"):
        await shop.change_address(SUSPENDED, AddressChange(**NEW), "op")
    with pytest.raises(Declined, match="on or off"):
        await shop.set_preference(ONE, PreferenceChange(key="marketing_emails", value="maybe"), "op")
    assert await shop.find(ONE, "op") is None
    assert (await shop.account(ONE)).address.city == "Springfield"


async def test_a_file_is_loaded_only_into_an_empty_shop(shop, db_url, tmp_path):
    await shop.book_refund(ONE, TEN, "op", "re")
    (tmp_path / "shop.json").write_text(SAMPLE.read_text().replace("A-1", "Z-1"))
    async with SqlShop(db_url, tmp_path / "shop.json") as again:
        assert await again.orders(ONE) == await shop.orders(ONE)
        assert await again.order(ONE, "Z-101") is None


async def test_a_file_can_give_two_tenants_the_same_ids(sqlite_url, tmp_path):
    data = json.loads(SAMPLE.read_text())
    for entries in data.values():
        entries.append(entries[0] | {"tenant": "other"})
    (tmp_path / "shop.json").write_text(json.dumps(data))
    async with SqlShop(sqlite_url, tmp_path / "shop.json") as shop:
        await shop.book_refund(Caller("cust-1", tenant="other"), TEN, "op", "re")
        assert [order.refunded_cents for order in await shop.orders(Caller("cust-1", tenant="other"))] == [1000]
        assert (await shop.order(ONE, "A-101")).refunded_cents == 0


async def test_a_closed_connection_is_replaced(postgres_url):
    async with SqlShop(postgres_url.replace("postgresql:", "postgres:")) as shop:
        before = await shop.account(ONE)
        async with await psycopg.AsyncConnection.connect(postgres_url) as admin:
            await admin.execute(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
                " WHERE datname = current_database() AND pid <> pg_backend_pid()"
            )
        assert await shop.account(ONE) == before


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://nobody:hunter2@127.0.0.1:{port}/absent",
        "postgresql://nobody@127.0.0.1:{port}/absent?password=hunter2",
        "postgresql://nobody:p@hunter2@127.0.0.1:{port}/absent",
        "postgresql://nobody:hunter2/absent",
        "mysql://nobody:hunter2@127.0.0.1:{port}/absent",
        "hunter2",
    ],
)
async def test_no_error_shows_the_password(postgres, url):
    with pytest.raises((DatabaseError, InvalidInput)) as caught:
        await SqlShop(url.format(port=postgres.port)).account(ONE)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))
