import gc
import os
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path

import pytest

from tests.support.browser import browser, page  # noqa: F401
from tests.support.pgbouncer import pgbouncer
from tests.support.postgres import Postgres

_OWN_VARIABLES = (
    *("PHASEGATE_", "STRIPE_", "LANGSMITH_", "LANGCHAIN_", "OPENAI_", "AZURE_", "ANTHROPIC_", "AWS_"),
    *("GOOGLE_", "GEMINI_", "DEEPSEEK_", "MISTRAL_", "OPENROUTER_", "OLLAMA_"),
)


def pytest_collection_finish():
    """The libraries are imported by now, and the collector would go through them again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session", autouse=True)
def _clean_environment(tmp_path_factory):
    """Keep the developer's keys, settings and cache away from every test and the processes that it starts."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(_OWN_VARIABLES)]:
            patch.delenv(name)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def postgres():
    """This process's server. A test that stops or restarts one should start its own."""
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    name = postgres.create_database()
    yield postgres.url(name)
    postgres.drop_database(name)


@pytest.fixture
def pgbouncer_url(postgres, postgres_url, tmp_path):
    """The database of `postgres_url`, through PgBouncer in transaction mode."""
    with pgbouncer(postgres.port, tmp_path) as port:
        yield postgres_url.replace(f":{postgres.port}/", f":{port}/")


@pytest.fixture
def sqlite_url(tmp_path):
    return f"sqlite:///{tmp_path / 'phasegate.db'}"


@pytest.fixture(params=["sqlite", "postgres"])
def db_url(request):
    """An empty database of each kind."""
    return request.getfixturevalue(f"{request.param}_url")


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("The public test data is absent: there is no folder `shared` beside the checkout.")
    return folder


@pytest.fixture
async def engine_on():
    """`await engine_on(url, flow, ...)` gives an open Engine, which is closed after the test."""
    from phasegate import Engine

    async with AsyncExitStack() as stack:
        yield lambda url, *flows, **options: stack.enter_async_context(Engine(url, flows, migrate=True, **options))


@pytest.fixture
def open_engine(engine_on, db_url):
    """`await open_engine(flow, ...)`, on each kind of database."""
    return partial(engine_on, db_url)


@pytest.fixture
def quick_engine(engine_on, sqlite_url):
    """`await quick_engine(flow, ...)`, for tests in which the database plays no part."""
    return partial(engine_on, sqlite_url)
