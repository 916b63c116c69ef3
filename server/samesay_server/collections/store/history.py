"""The tokens of a collection's recent revisions, which tell its history from any other.

A database that is restored, or that loses commits in a failover, reuses revision numbers.
"""

from typing import Protocol

import sqlalchemy as sa

from samesay_search.records import Head
from samesay_server.collections.store.tables import revisions

KEPT_REVISIONS = 10_000

# Every write runs these, so they are built once.
_INSERT = revisions.insert()
_DELETE_OLD = revisions.delete().where(
    revisions.c.collection == sa.bindparam("name"), revisions.c.revision <= sa.bindparam("last")
)


class Version(Protocol):
    """Names one state of a collection."""

    @property
    def revision(self) -> int: ...

    @property
    def token(self) -> str: ...


def record(db: sa.Connection, head: Head) -> None:
    db.execute(_INSERT, {"collection": head.name, "revision": head.revision, "token": head.token})
    if head.revision > KEPT_REVISIONS:
        db.execute(_DELETE_OLD, {"name": head.name, "last": head.revision - KEPT_REVISIONS})


def continues(db: sa.Connection, head: Head, since: Version) -> bool:
    """Whether `head` came from `since`, by changes that are all still kept."""
    token = sa.select(revisions.c.token).where(
        revisions.c.collection == head.name, revisions.c.revision == since.revision
    )
    return since.revision >= head.base_revision and db.scalar(token) == since.token
