import asyncio
import sys
from pathlib import Path

import psycopg
import pytest

from phasegate.errors import InvalidInput
from phasegate.hosts.app import open_engine, workflows
from phasegate.hosts.settings import Settings
from tests.support.flows import ANA

SERVICE = """
from phasegate import BlockingEngine, Engine
from tests.support.flows import Bank, payouts

def make():
    return Engine({url!r}, [payouts()], deps=Bank())

def fail():
    raise KeyError("DATABASE_URL")

engine, blocking, number = make(), BlockingEngine(make), 3
"""


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield
    sys.modules.pop("service", None)


@pytest.mark.parametrize("name", ["engine", "blocking", "make"])
async def test_an_app_is_imported_from_the_working_folder_and_given_its_tables(name, postgres_url):
    Path("service.py").write_text(SERVICE.format(url=postgres_url))  # noqa: ASYNC240
    async with open_engine(Settings(app=f"service:{name}")) as engine:
        assert (await engine.start("payouts", "5", caller=ANA)).reply == "Pay 5?"


@pytest.mark.parametrize(
    ("source", "app", "told"),
    [
        ("", "service", "module:name"),
        ("", "service.py:engine", "module:name"),
        ("", "absent.flows:engine", "There is no module 'absent.flows'"),
        (SERVICE, "service:engin", "Did you mean 'engine'"),
        (SERVICE, "service:number", "must name an Engine"),
        (SERVICE, "service:fail", r"service.py, line 9: KeyError: 'DATABASE_URL'"),
        ("import absent", "service:engine", r"service.py, line 1: ModuleNotFoundError: No module named 'absent'"),
        ("def (", "service:engine", r"SyntaxError.*line 1"),
        ("raise SystemExit(0)", "service:engine", "Importing service failed"),
    ],
    ids=lambda value: value[-24:],
)
def test_an_app_that_cannot_be_used_is_explained(source, app, told, sqlite_url):
    Path("service.py").write_text(source.format(url=sqlite_url))
    with pytest.raises(InvalidInput, match=told):
        workflows(Settings(app=app))


async def test_the_engine_holds_no_more_connections_than_the_settings_allow(postgres_url):
    others = (
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND query LIKE '%phasegate_runs%'"
    )
    async with open_engine(Settings(db=postgres_url, pool_size=3)) as engine:
        await asyncio.gather(*(engine.list(caller=ANA) for _ in range(20)))
        async with await psycopg.AsyncConnection.connect(postgres_url) as watcher:
            assert await (await watcher.execute(f"{others} AND pid <> pg_backend_pid()")).fetchone() == (
                2,
            )  # and one for heartbeats


def test_the_workflows_need_no_database_model_or_deps(tmp_path):
    settings = Settings(model={"name": "needs-a-key"}, refunds={"payments": "stripe"}, gifts={"limits": {"steps": 7}})
    flows = workflows(settings)
    assert ([*flows], flows["gifts"].limits.steps) == (["gifts", "refunds"], 7)
    assert [*tmp_path.iterdir()] == []
