"""Run by Alembic, with what `checkpoints.schema` put in the configuration's attributes."""

from alembic import context

from phasegate.migrations import VERSION_TABLE

given = context.config.attributes
context.configure(
    connection=given.get("connection"),
    dialect_name=given["dialect"],
    target_metadata=given["metadata"],
    version_table=VERSION_TABLE,
    version_table_schema=given["schema"],
    transactional_ddl=True,
)
with context.begin_transaction():
    context.run_migrations()
