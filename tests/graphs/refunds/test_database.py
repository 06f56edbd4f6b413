import asyncio
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from phasegate import Caller
from phasegate.errors import DatabaseError, InvalidInput
from phasegate.graphs.refunds.payments import SandboxPayments
from phasegate.graphs.refunds.policy import Refund
from phasegate.graphs.refunds.shop import SqlShop
from tests.support.postgres import Postgres

ONE = Caller("cust-1")
CENT = Refund(order_id="A-101", amount_cents=1)

# Forked after the imports, so that the children reach the empty database together.
CROWD = """
import asyncio, multiprocessing, sys
import aiosqlite, psycopg, sqlalchemy.dialects.postgresql.psycopg
from phasegate import Caller
from phasegate.graphs.refunds.payments import SandboxPayments
from phasegate.graphs.refunds.policy import Refund
from phasegate.graphs.refunds.shop import SqlShop

async def refund(url, operation_id):
    customer = Caller("cust-1")
    async with SqlShop(url) as shop, SandboxPayments(url) as payments:
        receipt = await payments.refund("pi_a101", 1, operation_id)
        await shop.book_refund(customer, Refund(order_id="A-101", amount_cents=1), operation_id, receipt.reference)

def child(n):
    asyncio.run(refund(sys.argv[1], f"op-{n % 3}"))

with multiprocessing.get_context("fork").Pool(4) as pool:
    pool.map(child, range(4))
"""


@pytest.mark.skipif(os.name != "posix", reason="It forks.")
async def test_processes_that_start_together_share_one_shop_and_one_ledger(db_url):
    await asyncio.to_thread(subprocess.run, [sys.executable, "-c", CROWD, db_url], check=True)
    async with SqlShop(db_url) as shop, SandboxPayments(db_url) as payments:
        assert (await shop.order(ONE, "A-101")).refunded_cents == 3
        paid = {entry.operation_id: entry.reference for entry in await payments.ledger()}
        assert paid == {f"op-{n}": (await shop.find(ONE, f"op-{n}")).reference for n in range(3)}


async def test_nothing_relies_on_session_state_behind_pgbouncer(pgbouncer_url):
    async with SqlShop(pgbouncer_url) as shop:
        await asyncio.gather(*(shop.book_refund(ONE, CENT, f"op-{n}", "re") for n in range(40)))
        assert (await shop.order(ONE, "A-101")).refunded_cents == 40


async def test_the_shop_carries_on_after_postgres_restarts():
    with Postgres() as server:
        async with SqlShop(server.url()) as shop:
            await shop.book_refund(ONE, CENT, "op", "re")
            server.stop()
            with pytest.raises(DatabaseError, match="Check its URL, and that it is up"):
                await shop.account(ONE)
            server.start()
            assert (await shop.order(ONE, "A-101")).refunded_cents == 1


async def test_on_sqlite_a_read_passes_another_writer_and_a_write_waits_for_it(sqlite_url):
    async with SqlShop(sqlite_url) as shop:
        await shop.account(ONE)
        with closing(sqlite3.connect(sqlite_url.removeprefix("sqlite:///"), isolation_level=None)) as other:
            other.execute("BEGIN EXCLUSIVE")
            write = asyncio.create_task(shop.book_refund(ONE, CENT, "op", "re"))
            assert (await shop.order(ONE, "A-101")).refunded_cents == 0
            assert not write.done()
            other.execute("COMMIT")
        assert (await write).reference == "re"


@pytest.mark.parametrize(
    "url",
    [
        "postgres://shop:p%40ss@127.0.0.1/shop",
        "postgresql+asyncpg://shop@127.0.0.1/shop?connect_timeout=3&sslmode=disable",
        "postgresql://shop@127.0.0.1/shop%40europe",
        "postgresql:///shop?host=/var/run/postgresql",
    ],
)
async def test_each_usual_form_of_a_postgres_url_is_accepted(url):
    async with SqlShop(url) as shop:  # It connects on first use, so nothing is contacted here.
        assert not shop._database.sqlite


@pytest.mark.parametrize("form", ["sqlite:///{}", "sqlite+pysqlite:///{}?timeout=5", "sqlite:///file:{}?uri=true"])
async def test_each_form_of_a_sqlite_url_opens_the_same_file(tmp_path, form):
    async with SqlShop(f"sqlite:///{tmp_path}/shop.db") as shop:
        await shop.book_refund(ONE, CENT, "op", "re")
    async with SqlShop(form.format(tmp_path / "shop.db")) as shop:
        assert (await shop.order(ONE, "A-101")).refunded_cents == 1


@pytest.mark.parametrize("url", ["sqlite://", "sqlite:///:memory:", "sqlite://host/shop.db", "mysql:///shop", "shop"])
def test_a_url_that_names_no_usable_database_is_invalid_input(url):
    with pytest.raises(InvalidInput, match="sqlite:///"):
        SqlShop(url)


async def test_a_sqlite_file_that_cannot_be_opened_is_a_database_error(tmp_path):
    with pytest.raises(DatabaseError, match="Check its path"):
        await SqlShop(f"sqlite:///{tmp_path}/absent/shop.db").account(ONE)
