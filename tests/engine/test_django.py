"""Inputs inside real Django's `transaction.atomic()`."""

import json
import sys
import threading
import types
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta

import pytest
from celery.contrib.testing.worker import start_worker
from celery.signals import task_postrun
from django.db import connection, transaction
from django.test import RequestFactory

from phasegate import BlockingEngine, Context, Engine, File, Status, Workflow
from phasegate.errors import DatabaseError, InvalidInput, NotFound
from tests.support.django_site import django_on
from tests.support.flows import ANA, OPS, Notes, echo
from tests.support.loans import LIBRARIAN, READER, loans
from tests.test_docs import ROOT, examples

RARE = {"book": {"title": "100% 'Dune' %s ?"}, "rare": True}


@contextmanager
def rolled_back():
    with suppress(ZeroDivisionError), transaction.atomic():
        yield
        raise ZeroDivisionError


def sql(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.fetchall() if cursor.description else None


def opened(url, **options):
    return BlockingEngine(lambda: Engine(url, [loans(), echo()], deps={}, migrate=True, **options))


def test_a_start_and_each_later_input_commit_or_roll_back_with_the_hosts_rows(db_url):
    with django_on(db_url), opened(db_url) as engine:
        joined = engine.within(connection)
        sql("CREATE TABLE slips (id text)")
        for run_id, block in (("dropped", rolled_back), ("kept", transaction.atomic)):
            with block():
                sql(f"INSERT INTO slips VALUES ('{run_id}')")
                joined.start("loans", state=RARE, caller=READER, id=run_id)
                assert joined.get(run_id, caller=READER).status == "running"
                assert engine.list(caller=OPS) == []
        [run] = engine.tick()
        assert (run.id, run.approval.payload["title"]) == ("kept", RARE["book"]["title"])
        assert sql("SELECT id FROM slips") == [("kept",)]

        with rolled_back():
            joined.decide(run.approval.id, approve=False, caller=LIBRARIAN)
        assert (engine.get("kept", caller=READER), engine.tick()) == (run, [])
        with transaction.atomic():
            joined.decide(run.approval.id, approve=True, caller=LIBRARIAN)
            with rolled_back():  # a savepoint
                joined.cancel("kept", caller=READER)
            with pytest.raises(NotFound):  # A refusal leaves the transaction usable.
                joined.send("dropped", "Hello", caller=READER)
            joined.signal("kept", "collected", {"branch": "north"}, caller=READER)
        assert engine.resume("kept", caller=READER).status == "completed"


@pytest.mark.parametrize("options", [{"use_tz": False}, {"server_side_binding": True}], ids=str)
def test_a_schema_a_queue_files_and_times_work_under_djangos_other_settings(postgres_url, options):
    with django_on(postgres_url, **options), opened(postgres_url, schema="agents") as engine:
        for block, jobs in ((rolled_back, 0), (transaction.atomic, 1)):
            with block():
                file = File(b"\x00%PDF", "application/pdf")
                run = engine.within(connection).start("echo", "one", files=[file], caller=ANA)
            assert sql("SELECT count(*) FROM agents.procrastinate_jobs") == [(jobs,)]
        assert abs(run.created_at - datetime.now(UTC)) < timedelta(minutes=30)  # Django's zone is nine hours away.
        engine.tick()
        engine.within(connection).send(run.id, "bye", caller=ANA)  # With no transaction open, it commits at once.
        assert [each.status for each in engine.tick()] == ["completed"]
        [stored] = engine.events(run.id, caller=ANA)[1].data["files"]
        assert engine.file(run.id, stored["id"], caller=ANA).data == file.data


def test_a_transaction_on_another_database_is_refused(postgres_url, sqlite_url, tmp_path):
    with django_on(f"sqlite:///{tmp_path}/other.db"):
        with opened(postgres_url) as engine, pytest.raises(InvalidInput, match="Give both one database"):
            engine.within(connection).start("echo", caller=ANA)
        with opened(sqlite_url) as engine, pytest.raises(DatabaseError, match="must be on that database"):
            engine.within(connection).start("echo", caller=ANA)


def test_the_documented_view_hands_its_run_to_a_real_celery_worker(postgres_url, monkeypatch, caplog):
    caplog.set_level("WARNING")  # Celery changes the root logger's level, and this puts it back afterwards
    monkeypatch.setenv("DATABASE_URL", postgres_url)
    monkeypatch.setitem(sys.modules, "site_from_docs", site := types.ModuleType("site_from_docs"))
    exec("".join(examples(ROOT / "docs" / "django.md")), vars(site))
    site.celery.conf.update(broker_url="memory://", broker_transport_options={"polling_interval": 0.02})
    site.celery.conf.update(worker_hijack_root_logger=False)
    finished = threading.Event()
    task_postrun.connect(on_finish := lambda **_: finished.set())
    with opened(postgres_url):
        pass  # This makes the tables.
    with django_on(postgres_url), site.engine, start_worker(site.celery, perform_ping_check=False):
        request = RequestFactory().post("/", {"room": "Attic"})
        request.user = types.SimpleNamespace(pk=7)
        with rolled_back():
            site.book(request)
        run_id = json.loads(site.book(request).content)["run"]
        assert finished.wait(60)
        task_postrun.disconnect(on_finish)
        assert [(run.id, run.status) for run in site.engine.list(caller=OPS)] == [(run_id, "needs_approval")]


def test_a_workflows_plain_function_and_a_watcher_can_use_djangos_connections(postgres_url):
    flow, answers = Workflow("orm", Context[Notes, None]), []
    flow.end("done", Status.COMPLETED, reply=lambda ctx: [sql("SELECT 'Hello'")[0][0], connection.close()][0])
    with django_on(postgres_url), BlockingEngine(lambda: Engine(postgres_url, [flow], migrate=True)) as engine:
        with engine.watch(lambda event: answers.extend(sql("SELECT 1"))):
            run = engine.start(flow, caller=ANA)
        assert (run.reply, len(answers)) == ("Hello", len(engine.events(run.id, caller=ANA)))
