import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg

from tests.support.cli import phasegate


def test_upgrade_creates_a_hosts_tables_once(host, db_url):
    host.url = db_url
    first, second = (phasegate("db", "upgrade", "--json").json for _ in range(2))
    assert first["previous"] is None
    assert second["previous"] == second["revision"] == first["revision"]


def test_the_tables_go_in_the_chosen_schema(postgres_url):
    Path("phasegate.yaml").write_text(f"db: {postgres_url}\nschema: flows")
    assert phasegate("run", "gifts", "A gift", "--background").code == 0
    with psycopg.connect(postgres_url) as db:
        assert db.execute("SELECT count(*) FROM flows.phasegate_runs").fetchone() == (1,)


def test_the_exported_sql_makes_a_database_that_needs_no_upgrade():
    script = phasegate("db", "sql").out
    assert not Path("phasegate.db").exists()
    with closing(sqlite3.connect("phasegate.db")) as db:
        db.executescript(script)
    assert "already" in phasegate("db", "upgrade").out
