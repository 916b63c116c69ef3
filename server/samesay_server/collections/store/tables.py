"""The tables as the latest migration leaves them."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

schema = MetaData()

# A deleted collection keeps its row, with no settings, so that its name never repeats a revision.
collections = Table(
    "collections",
    schema,
    Column("name", Text, primary_key=True),
    Column("revision", BigInteger, nullable=False),
    Column("token", Text, nullable=False),
    Column("base_revision", BigInteger, nullable=False),
    Column("entry_count", BigInteger, nullable=False),
    Column("tombstone_count", BigInteger, nullable=False),
    Column("settings", JSON(none_as_null=True)),
    Column("feedback_count", BigInteger, nullable=False, server_default="0"),
    Column("negatives_revision", BigInteger, nullable=False, server_default="0"),
    Column("log_start", Double, nullable=False, server_default="0"),  # when it was last cleared
)

# A collection's latest revisions, with the token that each drew.
revisions = Table(
    "revisions",
    schema,
    Column("collection", Text, primary_key=True),
    Column("revision", BigInteger, primary_key=True),
    Column("token", Text, nullable=False),
    sqlite_with_rowid=False,
)

# A row is one version of an entry. Once deleted or replaced, it keeps only its key and revisions.
entries = Table(
    "entries",
    schema,
    Column("key", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("collection", Text, nullable=False),
    Column("created_revision", BigInteger, nullable=False),
    Column("deleted_revision", BigInteger),
    Column("id", Text().with_variant(Text(collation="C"), "postgresql")),  # in SQLite's order
    Column("content", JSON(none_as_null=True)),
    Column("phrasings", JSON(none_as_null=True)),
    Column("vectors", LargeBinary),
    Index("entries_by_id", "collection", "id", unique=True),
    Index("entries_by_creation", "collection", "created_revision"),
    Index("entries_by_deletion", "collection", "deleted_revision"),
    sqlite_autoincrement=True,
)

# While a collection switches encoder, the new vectors of each entry that has got them.
staged_vectors = Table(
    "staged_vectors",
    schema,
    Column("key", BigInteger, primary_key=True),
    Column("encoder", Text, primary_key=True),
    Column("collection", Text, nullable=False),
    Column("vectors", LargeBinary, nullable=False),
)

# What a collection was last tuned on, so that it can be tuned again for another model.
labelled_queries = Table(
    "labelled_queries",
    schema,
    Column("collection", Text, primary_key=True),
    Column("queries", JSON, nullable=False),
)

# Labels. Times are in seconds since 1970.
feedback = Table(
    "feedback",
    schema,
    Column("key", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("collection", Text, nullable=False),
    Column("id", Text, nullable=False),
    Column("form", Text, nullable=False),  # a digest of the normalised text
    Column("verdict", Text, nullable=False),
    Column("entry_id", Text, nullable=False),  # empty for "none"
    Column("time", Double, nullable=False),
    Column("size", Integer, nullable=False),
    Column("text", Text, nullable=False),
    Index("feedback_by_id", "collection", "id", unique=True),
    Index("feedback_by_form", "collection", "form"),
    Index("feedback_by_entry", "collection", "entry_id"),
    sqlite_autoincrement=True,
)

query_log = Table(
    "query_log",
    schema,
    Column("key", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("collection", Text, nullable=False),
    Column("time", Double, nullable=False),  # of its first query
    Column("query_count", Integer, nullable=False),
    Column("size", Integer, nullable=False),
    Column("queries", Text, nullable=False),
    Index("query_log_by_collection", "collection", "key"),
    Index("query_log_by_time", "time"),
    sqlite_autoincrement=True,
)
