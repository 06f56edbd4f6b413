"""Procrastinate's tables, beside ours. It keeps no record of its migrations, so a table of ours does."""

from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from sqlalchemy import Column, MetaData, Table, Text, func, select

from phasegate.checkpoints.database import Database

State = Literal["current", "behind", "absent", "the host's"]

_FIRST = "03.04.00_50_post_add_retry_failed_job_procedure"  # the last migration of the oldest supported release
_version = Table("phasegate_queue_version", MetaData(), Column("migration", Text))

# One script for every starting point, since `db sql` cannot see the database.
_SCRIPT = """\
DO $queue$
DECLARE
    outer_path text := current_setting('search_path');
BEGIN
    PERFORM set_config('search_path', {path}, true);
    IF to_regclass('procrastinate_jobs') IS NULL THEN
        EXECUTE $file${schema}$file$;
        CREATE TABLE phasegate_queue_version (migration text COLLATE "C" NOT NULL);
        INSERT INTO phasegate_queue_version VALUES ('{latest}');
        CREATE FUNCTION phasegate_enqueue(queue text, tenant text, run_id text) RETURNS void LANGUAGE sql {pinned} AS $$
            INSERT INTO procrastinate_jobs (queue_name, task_name, args, scheduled_at)
            VALUES (queue, 'phasegate.wake', jsonb_build_object('tenant', tenant, 'run_id', run_id), now())
        $$;
    END IF;{migrations}
    PERFORM set_config('search_path', outer_path, true);
END
$queue$;
"""
_MIGRATION = """
    IF to_regclass('phasegate_queue_version') IS NOT NULL THEN
        UPDATE phasegate_queue_version SET migration = '{name}' WHERE migration < '{name}';
        IF FOUND THEN
            EXECUTE $file${sql}$file$;
        END IF;
    END IF;"""


def folder() -> Path | None:
    """Where Procrastinate keeps its SQL, if it is installed. This does not import it."""
    spec = find_spec("procrastinate")
    return Path(spec.origin).parent / "sql" if spec and spec.origin else None


def script(db: Database) -> str:
    """SQL that creates or migrates the tables, unless they are the host's own. Empty where there can be no queue."""
    if not db.is_postgres or (sql := folder()) is None:
        return ""
    later = _migrations(sql)
    return _SCRIPT.format(
        path=f"'\"{db.schema}\"'" if db.schema else "outer_path",
        # Procrastinate's triggers name no schema, and a host's transaction must keep its own path.
        pinned="SET search_path FROM CURRENT" if db.schema else "",
        schema=(sql / "schema.sql").read_text("utf-8"),
        latest=max(later, default=_FIRST),
        migrations="".join(_MIGRATION.format(name=name, sql=path.read_text("utf-8")) for name, path in later.items()),
    )


async def state(db: Database) -> State | None:
    """None where there can be no queue."""
    if not db.is_postgres or (sql := folder()) is None:
        return None
    marker, jobs = (
        func.to_regclass(qualified(db, name)).is_not(None) for name in (_version.name, "procrastinate_jobs")
    )
    async with db.connect() as connection:
        ours, any_at_all = (await connection.execute(select(marker, jobs))).one()
        if not ours:
            return "the host's" if any_at_all else "absent"
        applied = await connection.scalar(select(_version.c.migration))
    return "behind" if applied < max(_migrations(sql), default=_FIRST) else "current"


def qualified(db: Database, name: str) -> str:
    return f'"{db.schema}".{name}' if db.schema else name


def _migrations(sql: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(sql.glob("migrations/*.sql")) if path.stem > _FIRST}
