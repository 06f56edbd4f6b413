import asyncio
import shutil

import pytest

from phasegate import Engine
from phasegate.checkpoints import queue_tables, schema
from phasegate.checkpoints.database import Database
from phasegate.hosts.worker import Worker
from tests.support.flows import ANA
from tests.support.workers import Desk, parcels, reaches, sql

SCHEMAS = pytest.mark.parametrize("name", [None, "Flows"])


async def why_no_queue(url, **options):
    async with Worker(Engine(url, [parcels()], **options)) as worker:
        return worker._without_queue


async def test_the_queue_is_added_once_to_a_database_that_was_made_without_it(postgres_url, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(queue_tables, "folder", lambda: None)
        await why_no_queue(postgres_url, migrate=True)
    assert "phasegate db upgrade" in await why_no_queue(postgres_url)
    assert await asyncio.gather(*(why_no_queue(postgres_url, migrate=True) for _ in range(3))) == [None] * 3


@SCHEMAS
async def test_a_later_procrastinates_migrations_are_applied_once(postgres_url, tmp_path, monkeypatch, name):
    await why_no_queue(postgres_url, migrate=True, schema=name)
    newer = shutil.copytree(queue_tables.folder(), tmp_path / "sql")
    (newer / "migrations/03.99.00_01_pre.sql").write_text("ALTER TABLE procrastinate_jobs ADD a text DEFAULT '5%';")
    (newer / "migrations/03.99.00_50_post.sql").write_text("ALTER TABLE procrastinate_jobs RENAME a TO b;")
    monkeypatch.setattr(queue_tables, "folder", lambda: newer)
    assert "older than Procrastinate" in await why_no_queue(postgres_url, schema=name)
    assert await why_no_queue(postgres_url, migrate=True, schema=name) is None
    sql(postgres_url, queue_tables.script(Database(postgres_url, name)))
    assert sql(postgres_url, f'SELECT b FROM "{name or "public"}".procrastinate_jobs') == []


@SCHEMAS
async def test_the_script_for_a_dba_makes_the_queue_too(postgres_url, name):
    sql(postgres_url, schema.as_sql(Database(postgres_url, name)))
    assert await why_no_queue(postgres_url, schema=name) is None


@SCHEMAS
async def test_a_hosts_own_procrastinate_tables_are_left_alone(engine_on, postgres_url, tmp_path, name):
    sql(postgres_url, (queue_tables.folder() / "schema.sql").read_text())
    sql(postgres_url, "INSERT INTO procrastinate_jobs (queue_name, task_name, status) VALUES ('mail', 'send', 'doing')")
    engine = await engine_on(postgres_url, parcels(), deps=Desk(tmp_path), schema=name)
    async with Worker(engine) as worker:
        run = await engine.start("parcels", caller=ANA, background=True)
        await reaches(engine, "completed", run.id)
    assert worker._without_queue is None if name else "its own `schema`" in worker._without_queue
    assert sql(postgres_url, "SELECT id, status::text FROM procrastinate_jobs") == [(1, "doing")]
    assert sql(postgres_url, "SELECT last_value FROM procrastinate_jobs_id_seq") == [(1,)]
