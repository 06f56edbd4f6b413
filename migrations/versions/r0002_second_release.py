"""The tables of the second release. It only adds, so that processes of the first can keep running beside it."""

import sqlalchemy as sa

from phasegate.migrations.versions.r0001_first_tables import key, required, table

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
