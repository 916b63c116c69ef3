"""The tokens of recent revisions, starting with each collection's present one."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "revisions",
        sa.Column("collection", sa.Text, primary_key=True),
        sa.Column("revision", sa.BigInteger, primary_key=True),
        sa.Column("token", sa.Text, nullable=False),
        sqlite_with_rowid=False,
    )
    op.execute(
        "INSERT INTO revisions (collection, revision, token) "
        "SELECT name, revision, token FROM collections WHERE settings IS NOT NULL"
    )
