"""Collections and their entries."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "collections",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("token", sa.Text, nullable=False),
        sa.Column("base_revision", sa.BigInteger, nullable=False),
        sa.Column("entry_count", sa.BigInteger, nullable=False),
        sa.Column("tombstone_count", sa.BigInteger, nullable=False),
        sa.Column("settings", sa.JSON),
    )
    op.create_table(
        "entries",
        sa.Column("key", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("collection", sa.Text, nullable=False),
        sa.Column("created_revision", sa.BigInteger, nullable=False),
        sa.Column("deleted_revision", sa.BigInteger),
        sa.Column("id", sa.Text().with_variant(sa.Text(collation="C"), "postgresql")),
        sa.Column("content", sa.JSON),
        sa.Column("phrasings", sa.JSON),
        sa.Column("vectors", sa.LargeBinary),
        sqlite_autoincrement=True,
    )
    op.create_index("entries_by_id", "entries", ["collection", "id"], unique=True)
    op.create_index("entries_by_creation", "entries", ["collection", "created_revision"])
    op.create_index("entries_by_deletion", "entries", ["collection", "deleted_revision"])
