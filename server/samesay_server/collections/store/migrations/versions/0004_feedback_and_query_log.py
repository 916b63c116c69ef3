"""Labels on queries, and the query log."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    key = sa.BigInteger().with_variant(sa.Integer, "sqlite")
    for name, kind in (
        ("feedback_count", sa.BigInteger),
        ("negatives_revision", sa.BigInteger),
        ("log_start", sa.Double),
    ):
        op.add_column("collections", sa.Column(name, kind, nullable=False, server_default="0"))
    op.create_table(
        "feedback",
        sa.Column("key", key, primary_key=True),
        sa.Column("collection", sa.Text, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("form", sa.Text, nullable=False),
        sa.Column("verdict", sa.Text, nullable=False),
        sa.Column("entry_id", sa.Text, nullable=False),
        sa.Column("time", sa.Double, nullable=False),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Index("feedback_by_id", "collection", "id", unique=True),
        sa.Index("feedback_by_form", "collection", "form"),
        sa.Index("feedback_by_entry", "collection", "entry_id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "query_log",
        sa.Column("key", key, primary_key=True),
        sa.Column("collection", sa.Text, nullable=False),
        sa.Column("time", sa.Double, nullable=False),
        sa.Column("query_count", sa.Integer, nullable=False),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("queries", sa.Text, nullable=False),
        sa.Index("query_log_by_collection", "collection", "key"),
        sa.Index("query_log_by_time", "time"),
        sqlite_autoincrement=True,
    )
