"""The tables. A run's `thread` is its id, after its tenant if it has one."""

from datetime import UTC, datetime

from sqlalchemy import (
    Column,
    DateTime,
    Dialect,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
    text,
)


class Instant(TypeDecorator[datetime]):
    """A time in UTC, on SQLite too."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


def thread_of(tenant: str | None, run_id: str) -> str:
    return run_id if tenant is None else f"{tenant}/{run_id}"


metadata = MetaData()
_DUE = text("due_at IS NOT NULL")
_OPEN = text("status = 'open'")

runs = Table(
    "phasegate_runs",
    metadata,
    Column("thread", Text, primary_key=True),
    Column("id", Text, nullable=False),
    Column("tenant", Text),
    Column("caller_id", Text, nullable=False),
    Column("workflow", Text, nullable=False),
    Column("version", Integer, nullable=False),
    Column("status", Text, nullable=False),
    Column("phase", Text, nullable=False),
    Column("holder", Text),
    Column("epoch", Integer, nullable=False),
    Column("claims", Integer, nullable=False),  # since the last committed step
    Column("seq", Integer, nullable=False),  # of the last event
    Column("inputs", Integer, nullable=False),  # how many have arrived
    Column("due_at", Instant),  # the lease's end while held, else the next timer
    Column("created_at", Instant, nullable=False),
    Column("updated_at", Instant, nullable=False),
    Column("snapshot", Text, nullable=False),
    Index("phasegate_runs_due", "due_at", postgresql_where=_DUE, sqlite_where=_DUE),
    Index("phasegate_runs_created", "created_at"),
    Index("phasegate_runs_status", "status", "created_at"),
    Index("phasegate_runs_caller", "caller_id", "created_at"),
)

journal = Table(
    "phasegate_journal",
    metadata,
    Column("thread", Text, primary_key=True),
    Column("seq", Integer, primary_key=True),
    Column("step", Integer, nullable=False),
    Column("at", Instant, nullable=False),
    Column("kind", Text, nullable=False),
    Column("data", Text, nullable=False),
)

inputs = Table(
    "phasegate_inputs",
    metadata,
    Column("thread", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("request_id", Text),
    Column("after_seq", Integer, nullable=False),  # the run's last event when it arrived
    Column("kind", Text, nullable=False),
    Column("data", Text),  # moves to the journal when the run takes it
    UniqueConstraint("thread", "request_id", name="phasegate_inputs_request"),
)

files = Table(
    "phasegate_files",
    metadata,
    Column("thread", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("media_type", Text, nullable=False),
    Column("name", Text),
    Column("size", Integer, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

approvals = Table(
    "phasegate_approvals",
    metadata,
    Column("id", Text, primary_key=True),
    Column("thread", Text, nullable=False),
    Column("tenant", Text),
    Column("role", Text, nullable=False),
    Column("requested_by", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("requested_at", Instant, nullable=False),
    Column("expires_at", Instant),
    Column("data", Text, nullable=False),
    Index("phasegate_approvals_thread", "thread"),
    Index("phasegate_approvals_open", "role", "requested_at", postgresql_where=_OPEN, sqlite_where=_OPEN),
)

operations = Table(
    "phasegate_operations",
    metadata,
    Column("id", Text, primary_key=True),
    Column("thread", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("reference", Text),
    Column("held_key", Text),  # a hash of the tenant and the key, until the operation is settled
    UniqueConstraint("held_key", name="phasegate_operations_key"),
    Index("phasegate_operations_thread", "thread"),
)

notices = Table(
    "phasegate_notices",
    metadata,
    Column("thread", Text, primary_key=True),
    Column("seq", Integer, primary_key=True),
    Column("due_at", Instant, nullable=False),
    Column("data", Text, nullable=False),
)

checkpoints = Table(
    "phasegate_checkpoints",
    metadata,
    Column("thread", Text, primary_key=True),
    Column("namespace", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("parent", Text),
    Column("data", Text, nullable=False),
)

checkpoint_writes = Table(
    "phasegate_checkpoint_writes",
    metadata,
    Column("thread", Text, primary_key=True),
    Column("namespace", Text, primary_key=True),
    Column("checkpoint", Text, primary_key=True),
    Column("task", Text, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("path", Text, nullable=False),
    Column("channel", Text, nullable=False),
    Column("data", Text, nullable=False),
)
