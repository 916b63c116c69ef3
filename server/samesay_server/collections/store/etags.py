"""Conditional writes: whether entries are still as their caller read them."""

from collections.abc import Iterable, Mapping
from types import MappingProxyType

import sqlalchemy as sa

from samesay.errors import FailedPreconditionError
from samesay.types import Entry
from samesay_server.collections.store.tables import entries

Etags = Mapping[str, str]
"""By id. An empty one stands for an entry that is not stored."""

NO_ETAGS: Etags = MappingProxyType({})

_CONTENTS = (
    sa.select(entries.c.id, entries.c.content)
    .where(entries.c.collection == sa.bindparam("name"))
    .where(entries.c.id.in_(sa.bindparam("ids", expanding=True)))
    .execution_options(yield_per=100)
)


def read_etags(db: sa.Connection, name: str, ids: Iterable[str]) -> dict[str, str]:
    rows = db.execute(_CONTENTS, {"name": name, "ids": list(ids)})
    return {entry_id: Entry(entry_id, **content).etag for entry_id, content in rows}


def require_etags(db: sa.Connection, name: str, if_match: Etags) -> None:
    """For after `advance`, whose lock keeps out every other server's writes."""
    stored = read_etags(db, name, if_match) if if_match else {}
    for entry_id, etag in sorted(if_match.items()):
        if stored.get(entry_id, "") != etag:
            change = "has changed" if entry_id in stored else "has been deleted"
            problem = f"{change} since it was read" if etag else "already exists"
            raise FailedPreconditionError(f"entry {entry_id!r} {problem}, so nothing was written")
