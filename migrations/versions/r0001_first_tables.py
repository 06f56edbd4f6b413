"""The first tables."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    table(
        "runs",
        key("thread"),
        required("id"),
        sa.Column("tenant", sa.Text),
        required("caller_id"),
        required("workflow"),
        required("version", sa.Integer),
        required("status"),
        required("phase"),
        sa.Column("holder", sa.Text),
        required("epoch", sa.Integer),
        required("claims", sa.Integer),
        required("seq", sa.Integer),
        required("inputs", sa.Integer),
        sa.Column("due_at", TIME),
        required("created_at", TIME),
        required("updated_at", TIME),
        required("snapshot"),
    )
    index("runs", "due", "due_at", where="due_at IS NOT NULL")
    index("runs", "created", "created_at")
    index("runs", "status", "status", "created_at")
    index("runs", "caller", "caller_id", "created_at")

    table(
        "journal",
        key("thread"),
        key("seq", sa.Integer),
        required("step", sa.Integer),
        required("at", TIME),
        required("kind"),
        required("data"),
    )
    table(
        "inputs",
        key("thread"),
        key("number", sa.Integer),
        sa.Column("request_id", sa.Text),
        required("after_seq", sa.Integer),
        required("kind"),
        sa.Column("data", sa.Text),
        sa.UniqueConstraint("thread", "request_id", name="phasegate_inputs_request"),
    )

    table(
        "approvals",
        key("id"),
        required("thread"),
        sa.Column("tenant", sa.Text),
        required("role"),
        required("requested_by"),
        required("status"),
        required("requested_at", TIME),
        sa.Column("expires_at", TIME),
        required("data"),
    )
    index("approvals", "thread", "thread")
    index("approvals", "open", "role", "requested_at", where="status = 'open'")

    table(
        "operations",
        key("id"),
        required("thread"),
        required("status"),
        sa.Column("reference", sa.Text),
        sa.Column("held_key", sa.Text),
        sa.UniqueConstraint("held_key", name="phasegate_operations_key"),
    )
    index("operations", "thread", "thread")

    table("notices", key("thread"), key("seq", sa.Integer), required("due_at", TIME), required("data"))
    table("checkpoints", key("thread"), key("namespace"), key("id"), sa.Column("parent", sa.Text), required("data"))
    table(
        "checkpoint_writes",
        key("thread"),
        key("namespace"),
        key("checkpoint"),
        key("task"),
        key("position", sa.Integer),
        required("path"),
        required("channel"),
        required("data"),
    )


def table(name: str, *parts: sa.schema.SchemaItem) -> None:
    op.create_table(f"phasegate_{name}", *parts, schema=op.get_context().version_table_schema)


def index(on: str, name: str, *columns: str, where: str | None = None) -> None:
    partial = None if where is None else sa.text(where)
    op.create_index(
        f"phasegate_{on}_{name}",
        f"phasegate_{on}",
        columns,
        schema=op.get_context().version_table_schema,
        postgresql_where=partial,
        sqlite_where=partial,
    )


def key(name: str, kind: Any = sa.Text) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True)


def required(name: str, kind: Any = sa.Text) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)
