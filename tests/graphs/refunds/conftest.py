from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial

import pytest

from phasegate import Engine, tool
from phasegate.graphs.refunds import RefundSettings, open_deps, tools, workflow
from phasegate.graphs.refunds.policy_server import search_policy
from phasegate.graphs.refunds.tools import toolbox
from tests.support.refunds import Desk
from tests.support.stripe import FakeStripe


@pytest.fixture
async def desk_on():
    """`await desk_on(url, model, payments=, **settings)`. `payments` takes the place of the sandbox."""
    async with AsyncExitStack() as stack:

        async def open_desk(url, model=None, *, payments=None, **settings):
            settings = RefundSettings(**settings)
            deps = await stack.enter_async_context(open_deps(url, settings))
            deps = replace(deps, payments=payments or deps.payments)
            engine = Engine(url, [workflow(settings)], model=model, deps=deps, migrate=True)
            return Desk(await stack.enter_async_context(engine), deps)

        yield open_desk


@pytest.fixture
def open_desk(desk_on, db_url):
    """On each kind of database."""
    return partial(desk_on, db_url)


@pytest.fixture
def quick_desk(desk_on, sqlite_url):
    return partial(desk_on, sqlite_url)


@pytest.fixture
def policy_in_process(monkeypatch):
    """The policy server's own search, without the seconds that its process takes to start."""
    local = [tool(search_policy) if each.name == "search_policy" else each for each in toolbox()]
    monkeypatch.setattr(tools, "toolbox", lambda: local)


@pytest.fixture
def fake_stripe():
    with FakeStripe() as stripe:
        yield stripe
