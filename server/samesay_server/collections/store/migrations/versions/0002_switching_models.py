"""What a switch of models needs: staged vectors, and the queries to tune on again."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "staged_vectors",
        sa.Column("key", sa.BigInteger, primary_key=True),
        sa.Column("encoder", sa.Text, primary_key=True),
        sa.Column("collection", sa.Text, nullable=False),
        sa.Column("vectors", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "labelled_queries",
        sa.Column("collection", sa.Text, primary_key=True),
        sa.Column("queries", sa.JSON, nullable=False),
    )
