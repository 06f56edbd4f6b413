"""The tables of the second release. It only adds, so that processes of the first can keep running beside it."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from phasegate.migrations.versions.r0001_first_tables import TIME, index, key, required, table

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    table(
        "files",
        key("thread"),
        key("id"),
        required("media_type"),
        sa.Column("name", sa.Text),
        required("size", sa.Integer),
        required("data", sa.LargeBinary),
    )

    table("pieces", key("thread"), key("id"), required("data"))
    table(
        "streams", key("thread"), *(required(name, sa.Integer) for name in ("epoch", "seq", "step")), required("text")
    )

    add("runs", "parent")
    add("runs", "waits_for")
    add("runs", "flagged_at", TIME)
    index("runs", "flagged", "flagged_at", where="flagged_at IS NOT NULL")
    runs = sa.table("phasegate_runs", *map(sa.column, ("status", "updated_at", "flagged_at")), schema=_schema())
    op.execute(
        runs.update().where(runs.c.status == op.inline_literal("handed_off")).values(flagged_at=runs.c.updated_at)
    )
    index("runs", "parent", "parent", "status", where="parent IS NOT NULL")
    index("runs", "waiting", "waits_for", where="waits_for IS NOT NULL")
    index("runs", "workflow", "workflow", "created_at")
    index("runs", "tenant", "tenant", "created_at", where="tenant IS NOT NULL")
    at_rest = "status IN ('needs_input', 'needs_approval', 'waiting', 'limit_reached', 'error', 'outcome_unknown')"
    index("runs", "at_rest", "tenant", "workflow", "phase", "status", where=at_rest)

    add("approvals", "closed_at", TIME)
    index("approvals", "closed", "role", "tenant", "closed_at", "requested_at", where="status <> 'open'")

    add("operations", "position", sa.Integer)
    add("operations", "data")
    add("operations", "sending_until", TIME)
    add("operations", "sending_as")
    index("operations", "reference", "reference", where="reference IS NOT NULL")
    index("operations", "sending", "sending_until", where="sending_until IS NOT NULL")

    table("index", key("thread"), key("name"), key("value"))
    index("index", "value", "name", "value")
    table("allowances", key("thread"), sa.Column("tokens", sa.BigInteger), sa.Column("cost", sa.Float))
    table("schedules", key("name"), required("salt"), required("fired_at", TIME), sa.Column("last_run", sa.Text))
    table(
        "pauses",
        key("id"),
        sa.Column("tenant", sa.Text),
        required("workflow"),
        sa.Column("effect", sa.Text),
        required("paused_by"),
        required("paused_at", TIME),
        sa.Column("reason", sa.Text),
        sa.Column("unpaused_by", sa.Text),
        sa.Column("unpaused_at", TIME),
        sa.Column("unpause_reason", sa.Text),
    )
    index("pauses", "workflow", "workflow", "unpaused_at")
    table(
        "caps",
        key("id"),
        required("cap"),
        sa.Column("tenant", sa.Text),
        sa.Column("scope", sa.Text),
        required("seconds", sa.Float),
        required("total"),
    )
    index("caps", "cap", "cap", "tenant")
    table("reservations", key("operation"), key("cap_id"), required("amount"), sa.Column("sent_at", TIME))
    index("reservations", "age", "cap_id", "sent_at")


def add(to: str, name: str, kind: Any = sa.Text) -> None:
    op.add_column(f"phasegate_{to}", sa.Column(name, kind), schema=_schema())


def _schema() -> str | None:
    return op.get_context().version_table_schema
