"""The tables. A run's `thread` is its id, after its tenant if it has one."""

from datetime import UTC, datetime

from sqlalchemy import (
    BigInteger,
    Column,
    DateTime,
    Dialect,
    Float,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TextClause,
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

# A query must repeat the condition of a partial index word for word, or the database may not use the index.
OPEN, CLOSED = text("status = 'open'"), text("status <> 'open'")
AT_REST = text("status IN ('needs_input', 'needs_approval', 'waiting', 'limit_reached', 'error', 'outcome_unknown')")


def _partial(name: str, where: TextClause, *columns: str) -> Index:
    return Index(name, *columns, postgresql_where=where, sqlite_where=where)


def _sparse(name: str, *columns: str) -> Index:
    """An index of the few rows in which the first column is set."""
    return _partial(name, text(f"{columns[0]} IS NOT NULL"), *columns)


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
    Column("parent", Text),  # the thread of the run that started it
    Column("waits_for", Text),  # a key, a pause or its children; see waking.py
    Column("flagged_at", Instant),  # since when it has needed a person
    _sparse("phasegate_runs_flagged", "flagged_at"),
    _sparse("phasegate_runs_due", "due_at"),
    _sparse("phasegate_runs_parent", "parent", "status"),
    _sparse("phasegate_runs_waiting", "waits_for"),
    Index("phasegate_runs_created", "created_at"),
    Index("phasegate_runs_status", "status", "created_at"),
    Index("phasegate_runs_caller", "caller_id", "created_at"),
    Index("phasegate_runs_workflow", "workflow", "created_at"),
    _sparse("phasegate_runs_tenant", "tenant", "created_at"),
    _partial("phasegate_runs_at_rest", AT_REST, "tenant", "workflow", "phase", "status"),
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

pieces = Table(
    "phasegate_pieces",  # see pieces.py
    metadata,
    Column("thread", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("data", Text, nullable=False),
)

streams = Table(
    "phasegate_streams",  # the reply that is being written, for followers in other processes
    metadata,
    Column("thread", Text, primary_key=True),
    Column("epoch", Integer, nullable=False),
    Column("seq", Integer, nullable=False),
    Column("step", Integer, nullable=False),
    Column("text", Text, nullable=False),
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
    Column("closed_at", Instant),  # the first release does not set it
    Index("phasegate_approvals_thread", "thread"),
    _partial("phasegate_approvals_open", OPEN, "role", "requested_at"),
    _partial("phasegate_approvals_closed", CLOSED, "role", "tenant", "closed_at", "requested_at"),
)

operations = Table(
    "phasegate_operations",
    metadata,
    Column("id", Text, primary_key=True),
    Column("thread", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("reference", Text),
    Column("held_key", Text),  # a hash of the tenant and the key, until the operation is settled
    Column("position", Integer),  # its order in the run
    Column("data", Text),  # the whole record, for a run in format 2
    Column("sending_until", Instant),  # the deadline of an attempt that has not been answered
    Column("sending_as", Text),  # the workflows and effects whose pause would have held that attempt
    UniqueConstraint("held_key", name="phasegate_operations_key"),
    Index("phasegate_operations_thread", "thread"),
    _sparse("phasegate_operations_reference", "reference"),
    _sparse("phasegate_operations_sending", "sending_until"),
)

indexed = Table(
    "phasegate_index",
    metadata,
    Column("thread", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("value", Text, primary_key=True),
    Index("phasegate_index_value", "name", "value"),
)

allowances = Table(
    "phasegate_allowances",  # what is left of a parent's limits, which its children draw on
    metadata,
    Column("thread", Text, primary_key=True),
    Column("tokens", BigInteger),
    Column("cost", Float),
)

# The tables below belong to no run, so `prune` and `erase` leave them.

schedules = Table(
    "phasegate_schedules",
    metadata,
    Column("name", Text, primary_key=True),  # after its tenant, if it has one
    Column("salt", Text, nullable=False),
    Column("fired_at", Instant, nullable=False),
    Column("last_run", Text),
)

pauses = Table(
    "phasegate_pauses",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text),
    Column("workflow", Text, nullable=False),
    Column("effect", Text),
    Column("paused_by", Text, nullable=False),
    Column("paused_at", Instant, nullable=False),
    Column("reason", Text),
    Column("unpaused_by", Text),
    Column("unpaused_at", Instant),
    Column("unpause_reason", Text),
    Index("phasegate_pauses_workflow", "workflow", "unpaused_at"),
)

caps = Table(
    "phasegate_caps",  # one row for each cap and scope, which is locked to reserve under it
    metadata,
    Column("id", Text, primary_key=True),
    Column("cap", Text, nullable=False),
    Column("tenant", Text),
    Column("scope", Text),
    Column("seconds", Float, nullable=False),  # the window
    Column("total", Text, nullable=False),  # the exact sum of its reservations
    Index("phasegate_caps_cap", "cap", "tenant"),
)

reservations = Table(
    "phasegate_reservations",
    metadata,
    Column("operation", Text, primary_key=True),
    Column("cap_id", Text, primary_key=True),
    Column("amount", Text, nullable=False),
    Column("sent_at", Instant),  # set once the operation is settled
    Index("phasegate_reservations_age", "cap_id", "sent_at"),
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
