import signal
from contextlib import ExitStack

import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import text

from phasegate import Engine
from phasegate.checkpoints import schema, tables
from phasegate.checkpoints.database import Database
from phasegate.errors import DatabaseError
from phasegate.migrations import REVISIONS, VERSION_TABLE
from tests.support.flows import ANA, BOSS, OPS, Bank, echo, payouts
from tests.support.forks import exit_code, forks, process
from tests.support.relay import migrate


async def differences(engine):
    def compare(connection):
        options = {"version_table": VERSION_TABLE, "include_name": ours}
        return compare_metadata(MigrationContext.configure(connection, opts=options), tables.metadata)

    def ours(name, kind, _):
        return kind != "table" or (name.startswith("phasegate_") and not name.endswith("_version"))

    async with engine._db.connect() as connection:
        return await connection.run_sync(compare)


async def test_the_migrated_schema_is_the_declared_one(open_engine):
    engine = await open_engine()
    assert await differences(engine) == []
    await engine._db.write(text("DROP INDEX phasegate_runs_due"))
    assert len(await differences(engine)) == 1


def test_the_listed_revisions_are_those_on_disk(sqlite_url):
    scripts = ScriptDirectory.from_config(schema._config(Database(sqlite_url)))
    assert [script.revision for script in scripts.walk_revisions()][::-1] == list(REVISIONS)


async def test_sqlite_migrates_by_itself_and_postgres_says_how(sqlite_url, postgres_url):
    async with Engine(sqlite_url, []) as engine:
        assert await engine.list(caller=OPS) == []
    with pytest.raises(DatabaseError, match="phasegate db upgrade"):
        await Engine(postgres_url, []).__aenter__()


async def test_a_database_from_a_newer_version_is_left_alone(open_engine):
    await (await open_engine())._db.write(text(f"UPDATE {VERSION_TABLE} SET version_num = '9999'"))
    with pytest.raises(DatabaseError, match="newer phasegate"):
        await open_engine()


async def test_tables_go_in_a_chosen_schema_beside_a_host_with_its_own_alembic_history(engine_on, postgres_url):
    with psycopg.connect(postgres_url, autocommit=True) as host:
        host.execute("CREATE TABLE alembic_version AS SELECT 'theirs' AS version_num")
        engine = await engine_on(postgres_url, payouts(), deps=Bank(), schema="Agents")
        run = await engine.start("payouts", "350", caller=ANA)
        run = await engine.back(run.id, "check", caller=ANA)
        run = await engine.send(run.id, "yes", caller=ANA, request_id="m")
        assert (await engine.decide(run.approval.id, approve=True, caller=BOSS)).status == "completed"
        public = host.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall()
        assert (public, host.execute("TABLE alembic_version").fetchall()) == ([("alembic_version",)], [("theirs",)])


async def test_the_exported_sql_makes_a_database_that_needs_no_migration(postgres_url):
    with psycopg.connect(postgres_url, autocommit=True) as dba:
        dba.execute(schema.as_sql(Database(postgres_url, "agents")))
    async with Engine(postgres_url, [echo()], schema="agents") as engine:
        assert (await engine.start("echo", "bye", caller=ANA)).status == "completed"


async def test_eight_processes_migrate_an_empty_database_once_although_one_is_killed_midway(db_url, open_engine):
    together = forks.Barrier(8)  # the others start when the doomed one is in the middle of its transaction
    with ExitStack() as stack:
        children = [stack.enter_context(process(migrate, db_url, together, number == 0)) for number in range(8)]
        assert [await exit_code(child) for child in children] == [-signal.SIGKILL] + [0] * 7
    assert await differences(await open_engine()) == []
