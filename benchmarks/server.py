"""A throwaway Postgres that is as durable as a real one."""

import psycopg

from tests.support.postgres import Postgres


def postgres() -> Postgres:
    durable = {"fsync": "on", "full_page_writes": "on", "shared_buffers": "128MB"}
    return Postgres(**durable, shared_preload_libraries="pg_stat_statements")


def stored_bytes(url: str) -> int:
    """Every table, with its indexes and dead rows."""
    with psycopg.connect(url) as connection:
        query = "SELECT sum(pg_total_relation_size(relid))::bigint FROM pg_stat_user_tables"
        return connection.execute(query).fetchone()[0]
