import sqlite3
from contextlib import AsyncExitStack, closing
from functools import partial

import pytest

from phasegate.testing import Harness
from tests.support.travel import Desk


@pytest.fixture
def desk():
    return Desk()


@pytest.fixture
def notices():
    return []


@pytest.fixture
async def harness(desk, notices):
    """`await harness(flow, ...)` gives an open Harness on SQLite, which writes to `desk` and notifies `notices`."""
    async with AsyncExitStack() as stack:
        options = {"deps": desk, "notify": notices.append}
        yield lambda *flows, **more: stack.enter_async_context(Harness(*flows, **options | more))


@pytest.fixture(scope="session")
def lasting_postgres_url(postgres):
    """Each Harness makes a schema of its own, so they can share a database."""
    return postgres.url(postgres.create_database())


@pytest.fixture(params=["sqlite", "postgres"])
def on_both(request, harness):
    """The same, on each kind of database."""
    url = request.getfixturevalue("lasting_postgres_url") if request.param == "postgres" else None
    return lambda *flows, **more: harness(*flows, postgres=url, **more)


@pytest.fixture
def back_up(sqlite_url):
    """`back_up()` copies the database of `quick_engine`, and returns a function that restores the copy."""
    file = sqlite_url.removeprefix("sqlite:///")
    with closing(sqlite3.connect(file)) as live, closing(sqlite3.connect(":memory:")) as copy:
        yield lambda: live.backup(copy) or partial(copy.backup, live)
