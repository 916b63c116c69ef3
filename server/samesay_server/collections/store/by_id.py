"""Reads, replaces and deletes entries by id, inside the store's transactions."""

from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from samesay import limits
from samesay.types import Feedback
from samesay_search.records import Head, PreparedEntry
from samesay_server.collections.store import labels
from samesay_server.collections.store.heads import update_head
from samesay_server.collections.store.rows import COLUMNS, entry_row
from samesay_server.collections.store.tables import collections, entries

_SPARE_TOMBSTONES = 1_000
# Statements are cycles, so ids that were written into one would wait for the garbage collector.
HAS_ID = entries.c.id.in_(sa.bindparam("ids", expanding=True))


def _parts[T](items: Sequence[T]) -> list[Sequence[T]]:
    """A statement takes only so many values."""
    size = limits.BATCH_ITEMS
    return [items[start : start + size] for start in range(0, len(items), size)]


def select(name: str) -> sa.Select[Any]:
    return sa.select(*COLUMNS).where(entries.c.collection == name)


def prepared(db: sa.Connection, name: str, ids: Sequence[str]) -> Iterator[PreparedEntry]:
    for part in _parts(ids):
        yield from map(PreparedEntry.of_row, db.execute(select(name).where(HAS_ID), {"ids": part}))


def stored_ids(db: sa.Connection, name: str, ids: Sequence[str]) -> set[str]:
    query = sa.select(entries.c.id).where(entries.c.collection == name, HAS_ID)
    return {own for part in _parts(ids) for own in db.scalars(query, {"ids": part})}


def reindex(db: sa.Connection, head: Head, changed: Sequence[Feedback]) -> None:
    """An entry is indexed with its labels, so it gets a new row when they change."""
    ids = sorted({label.entry_id for label in changed} - {""})
    replace(db, head, list(prepared(db, head.name, ids)))


def replace(db: sa.Connection, head: Head, batch: Sequence[PreparedEntry]) -> None:
    replaced = 0
    for part in _parts(batch):
        replaced += _mark_deleted(db, head, [item.entry.id for item in part])
        db.execute(entries.insert(), [entry_row(head, item) for item in part])
    _recount(db, head, added=len(batch), deleted=replaced)


def delete(db: sa.Connection, head: Head, ids: Sequence[str]) -> int:
    """For every entry that goes and is not replaced. Returns how many of them were there."""
    deleted = sum(_mark_deleted(db, head, part) for part in _parts(ids))
    _recount(db, head, added=0, deleted=deleted)
    labels.remove_with_entries(db, head)
    return deleted


def _mark_deleted(db: sa.Connection, head: Head, ids: Sequence[str]) -> int:
    statement = entries.update().where(entries.c.collection == head.name, HAS_ID)
    emptied = {"id": None, "content": None, "phrasings": None, "vectors": None}
    marked = statement.values(deleted_revision=head.revision, **emptied)
    return db.execute(marked, {"ids": ids}).rowcount


def _recount(db: sa.Connection, head: Head, added: int, deleted: int) -> None:
    """Also drops the tombstones once they outnumber the entries, which makes views start anew."""
    count = head.entry_count + added - deleted
    counted = update_head(head.name).values(
        entry_count=count, tombstone_count=collections.c.tombstone_count + deleted
    )
    db.execute(counted)  # RETURNING would need SQLite 3.35
    tombstones = sa.select(collections.c.tombstone_count).where(collections.c.name == head.name)
    if deleted and db.execute(tombstones).scalar_one() > count + _SPARE_TOMBSTONES:
        db.execute(
            entries.delete().where(entries.c.collection == head.name, entries.c.id.is_(None))
        )
        db.execute(update_head(head.name).values(tombstone_count=0, base_revision=head.revision))
