import asyncio
import socket
from asyncio.proactor_events import BaseProactorEventLoop

import psycopg
import pytest

from phasegate import Engine
from phasegate.checkpoints.connecting import require_usable_loop
from phasegate.errors import DatabaseError, InvalidInput
from tests.support.flows import ANA, OPS, echo
from tests.support.postgres import Postgres


async def test_the_next_call_reconnects_after_postgres_closes_idle_connections(engine_on, postgres_url):
    engine = await engine_on(postgres_url, echo())
    runs = await asyncio.gather(*(engine.start("echo", "one", caller=ANA) for _ in range(5)))
    with psycopg.connect(postgres_url, autocommit=True) as dba:
        others = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
        assert dba.execute(f"SELECT pg_terminate_backend(pid, 10000) {others}").fetchall()
    assert (await engine.send(runs[0].id, "bye", caller=ANA)).status == "completed"


async def test_a_run_rides_out_a_crash_of_postgres_in_the_middle_of_its_step():
    async def crash(ctx):
        if not restarts:
            await asyncio.to_thread(server.stop, crash=True)
            restarts.append(asyncio.create_task(asyncio.to_thread(server.start)))

    restarts = []
    with Postgres() as server:
        async with Engine(server.url(), [echo(crash)], migrate=True, lease_seconds=60) as engine:
            run = await engine.start("echo", "bye", caller=ANA)
            await restarts[0]
            assert (run.status, run.state["found"]) == ("completed", ["bye"])
            server.stop()
            with pytest.raises(DatabaseError, match="that it is up"):
                await engine.get(run.id, caller=OPS)


@pytest.mark.parametrize("form", ["app:hunter2@127.0.0.1:{}/shop", "app@127.0.0.1:{}/shop?password=hunter2"])
async def test_an_unreachable_database_gets_one_message_with_no_password(form):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(DatabaseError, match=r"127\.0\.0\.1/shop failed") as caught:
            await Engine("postgresql://" + form.format(unused.getsockname()[1]), []).__aenter__()
    assert "hunter2" not in str(caught.value)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    "url",
    [
        "hunter2",
        "mysql://a:hunter2@b/c",
        "postgresql://a:x@hunter2@b/c",
        "postgresql://a:hunter2@b:port/c",
        "sqlite://",
    ],
)
def test_a_url_that_cannot_be_used_is_refused_without_being_repeated(url):
    with pytest.raises(InvalidInput) as caught:
        Engine(url, [])
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("name", ["missing/x.db", "notes.txt"])
async def test_a_sqlite_file_that_cannot_be_opened_is_named_and_left_alone(tmp_path, name):
    (tmp_path / "notes.txt").write_text(words := "These are not a database. " * 99)
    with pytest.raises(DatabaseError, match=name):
        await Engine(f"sqlite:///{tmp_path / name}", []).__aenter__()
    assert (tmp_path / "notes.txt").read_text() == words


def test_windows_default_loop_gets_an_error_that_says_what_to_set():
    class Proactor(BaseProactorEventLoop):
        def __init__(self):
            self._closed = True  # the real one cannot be made on this system

    with pytest.raises(DatabaseError, match="WindowsSelectorEventLoopPolicy"):
        require_usable_loop(Proactor())


@pytest.mark.parametrize(
    "url",
    [
        *("sqlite:///a.db?timeout=x", "sqlite:///a.db?uri=maybe", "sqlite://host/a.db", "sqlite:///\ud800"),
        *("postgresql://app:hunter2@db/shop?port=x", "postgresql://db/%00", "sqlite:///" + "a" * 5_000),
    ],
    ids=lambda url: ascii(url[:30]),
)
def test_a_url_that_no_driver_could_use_is_refused_before_connecting(url):
    with pytest.raises(InvalidInput, match="The database URL") as raised:
        Engine(url, [])
    assert "hunter2" not in str(raised.value)
