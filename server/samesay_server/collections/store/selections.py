"""Brings a worker's selection into a transaction, which may see later writes."""

from itertools import compress

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from samesay import limits
from samesay.types import Entry
from samesay_search.criteria import Selection
from samesay_search.records import Head
from samesay_server.collections.store import history
from samesay_server.collections.store.heads import OvertakenError
from samesay_server.collections.store.tables import entries

Keys = NDArray[np.int64]

HAS_KEY = entries.c.key.in_(sa.bindparam("keys", expanding=True))

_ENTRIES_PER_FETCH, _KEYS_PER_FETCH = 200, 2_000


def current_keys(db: sa.Connection, head: Head, selection: Selection) -> Keys:
    """Of the entries that meet the criteria at `head`. Only later rows are tested here."""
    since, own = selection.head, entries.c.collection == head.name
    if not history.continues(db, head, since):
        raise OvertakenError
    removed = sa.select(entries.c.key).where(own, entries.c.deleted_revision > since.revision)
    kept = selection.keys[np.isin(selection.keys, db.scalars(removed).all(), invert=True)]
    later = sa.select(entries.c.key, entries.c.id, entries.c.content).where(
        own, entries.c.created_revision > since.revision, entries.c.content.is_not(None)
    )
    added: list[int] = []
    for rows in db.execute(later.execution_options(yield_per=_ENTRIES_PER_FETCH)).partitions():
        passing = selection.criteria.passing([Entry(row.id, **row.content) for row in rows])
        added += compress((row.key for row in rows), passing)
    return np.concatenate((kept, np.array(added, np.int64)))


def ids_of(db: sa.Connection, keys: Keys) -> list[str]:
    query, size = sa.select(entries.c.id).where(HAS_KEY), limits.BATCH_ITEMS
    parts = (keys[start : start + size].tolist() for start in range(0, len(keys), size))
    return [entry_id for part in parts for entry_id in db.scalars(query, {"keys": part})]


def first_keys(db: sa.Connection, name: str, keys: Keys, after_id: str, count: int) -> list[int]:
    """The `count` of these keys whose entries come next, in order of id."""
    query = sa.select(entries.c.key).where(entries.c.id > after_id).order_by(entries.c.id)
    if len(keys) <= _KEYS_PER_FETCH:
        return list(db.scalars(query.where(HAS_KEY).limit(count), {"keys": keys.tolist()}))
    # With so many, a walk along the index of ids soon fills a page.
    walk = query.where(entries.c.collection == name).execution_options(yield_per=_KEYS_PER_FETCH)
    found: list[int] = []
    with db.scalars(walk) as rows:
        for part in rows.partitions():
            found += compress(part, np.isin(part, keys).tolist())
            if len(found) >= count:
                break
    return found[:count]
