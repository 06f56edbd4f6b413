"""A throwaway Postgres that is as durable as a real one."""

import os
from pathlib import Path

import psycopg

from tests.support.postgres import Postgres


def postgres() -> Postgres:
    durable = {"fsync": "on", "full_page_writes": "on", "shared_buffers": "128MB"}
    return Postgres(**durable, shared_preload_libraries="pg_stat_statements")


def stored_bytes(url: str) -> int:
    """Every table, with its indexes and dead rows."""
    with psycopg.connect(url) as connection:
        query = "SELECT sum(pg_total_relation_size(relid))::bigint FROM pg_stat_user_tables"
        return connection.execute(query).fetchone()[0] or 0


def server_cpu_seconds(url: str) -> float:
    """Of the server and all its processes, those that have ended included. It reads Linux's /proc."""
    with psycopg.connect(url) as connection:
        folder = connection.execute("SHOW data_directory").fetchone()[0]
        pids = [pid for (pid,) in connection.execute("SELECT pid FROM pg_stat_activity")]
        pids.append(Path(folder, "postmaster.pid").read_text().split()[0])
        fields = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids)
        return sum(int(ticks) for each in fields for ticks in each[11:15]) / os.sysconf("SC_CLK_TCK")
