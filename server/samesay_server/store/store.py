"""Reads and writes collections. Each write raises a revision in its own transaction."""

import secrets
import sys
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
import sqlalchemy as sa

from samesay import limits
from samesay.errors import AlreadyExistsError, NotFoundError
from samesay.types import Entry
from samesay_methods.glossary import Phrasing
from samesay_server.records import Changes, CollectionSettings, Head, PreparedEntry
from samesay_server.store.database import Database
from samesay_server.store.tables import collections, entries

T = TypeVar("T")

_VECTOR_TYPE = np.dtype("<f2")
_SPARE_TOMBSTONES = 1_000
_EXISTS = collections.c.settings.is_not(None)


class OvertakenError(Exception):
    """Another write came first, and what was prepared for this one no longer holds."""


class Store:
    def __init__(self, database: Database) -> None:
        self._database = database

    def heads(self) -> list[Head]:
        with self._database.reading() as db:
            rows = db.execute(collections.select().where(_EXISTS).order_by(collections.c.name))
            return [_head(row) for row in rows]

    def head(self, name: str) -> Head:
        with self._database.reading() as db:
            return _read_head(db, name)

    def create(self, name: str, settings: CollectionSettings) -> Head:
        with self._database.writing() as db:
            old = db.execute(collections.select().where(collections.c.name == name)).first()
            if old is not None and old.settings is not None:
                raise AlreadyExistsError(f"collection {name!r} already exists")
            revision = old.revision + 1 if old else 1
            statement = _update(name) if old else collections.insert().values(name=name)
            db.execute(
                statement.values(
                    revision=revision,
                    token=_token(),
                    base_revision=revision,
                    entry_count=0,
                    tombstone_count=0,
                    settings=settings.model_dump(mode="json"),
                )
            )
            return _read_head(db, name)

    def update(
        self, old: Head, settings: CollectionSettings, reread: Sequence[PreparedEntry] = ()
    ) -> Head:
        """Changes the settings of `old`, together with the entries that now read otherwise."""
        with self._database.writing() as db:
            current = _read_head(db, old.name)
            is_same_reading = settings.reads_like(old.settings)
            if current.settings != old.settings or not (is_same_reading or current == old):
                raise OvertakenError
            _replace(db, _advance(db, old.name), reread)
            db.execute(_update(old.name).values(settings=settings.model_dump(mode="json")))
            return _read_head(db, old.name)

    def drop(self, name: str) -> int:
        with self._database.writing() as db:
            head = _advance(db, name)
            db.execute(entries.delete().where(entries.c.collection == name))
            db.execute(_update(name).values(settings=None))
            return head.revision

    def upsert(self, name: str, batch: Sequence[PreparedEntry], under: CollectionSettings) -> int:
        with self._database.writing() as db:
            head = _advance(db, name)
            if not head.settings.reads_like(under):
                raise OvertakenError
            _replace(db, head, batch)
            return head.revision

    def delete(self, name: str, ids: Sequence[str]) -> tuple[int, int]:
        """The new revision, and how many of the entries were there."""
        with self._database.writing() as db:
            head = _advance(db, name)
            deleted = _bury(db, head, ids)
            _recount(db, head, added=0, buried=deleted)
            return head.revision, deleted

    def get(self, name: str, ids: Sequence[str]) -> dict[str, PreparedEntry]:
        with self._database.reading() as db:
            _read_head(db, name)
            return {
                row.id: _prepared(row)
                for part in _parts(ids)
                for row in db.execute(_select(name).where(entries.c.id.in_(part)))
            }

    def page(self, name: str, after_id: str, size: int) -> list[Entry]:
        with self._database.reading() as db:
            _read_head(db, name)
            query = _select(name).where(entries.c.id > after_id).order_by(entries.c.id).limit(size)
            rows = db.execute(query.with_only_columns(entries.c.id, entries.c.content))
            return [Entry(row.id, **row.content) for row in rows]

    def changes(self, name: str, since: Head | None) -> Changes:
        """What has happened after `since`, or everything if that is no longer known."""
        with self._database.reading() as db:
            head = _read_head(db, name)
            if since is None or not _continues(head, since):
                return Changes(head, True, _live_entries(db, name, after=0), [])
            removed = db.scalars(
                sa.select(entries.c.key).where(
                    entries.c.collection == name, entries.c.deleted_revision > since.revision
                )
            )
            return Changes(head, False, _live_entries(db, name, since.revision), list(removed))


def _continues(head: Head, since: Head) -> bool:
    return head.token == since.token or head.base_revision <= since.revision < head.revision


def _parts(items: Sequence[T]) -> list[Sequence[T]]:
    """A statement takes only so many values."""
    size = limits.BATCH_ITEMS
    return [items[start : start + size] for start in range(0, len(items), size)]


def _token() -> str:
    return secrets.token_hex(16)


def _update(name: str) -> sa.Update:
    return collections.update().where(collections.c.name == name)


def _select(name: str) -> sa.Select[Any]:
    return entries.select().where(entries.c.collection == name)


def _advance(db: sa.Connection, name: str) -> Head:
    """Opens the next revision. The row stays locked, so revisions commit in order."""
    db.execute(_update(name).values(revision=collections.c.revision + 1, token=_token()))
    return _read_head(db, name)


def _read_head(db: sa.Connection, name: str) -> Head:
    row = db.execute(collections.select().where(collections.c.name == name, _EXISTS)).first()
    if row is None:
        raise NotFoundError(f"collection {name!r} does not exist")
    return _head(row)


def _head(row: sa.Row[Any]) -> Head:
    settings = CollectionSettings.model_validate(row.settings)
    return Head(row.name, row.revision, row.token, row.base_revision, row.entry_count, settings)


def _replace(db: sa.Connection, head: Head, batch: Sequence[PreparedEntry]) -> None:
    replaced = 0
    for part in _parts(batch):
        replaced += _bury(db, head, [prepared.entry.id for prepared in part])
        db.execute(entries.insert(), [_entry_row(head, prepared) for prepared in part])
    _recount(db, head, added=len(batch), buried=replaced)


def _bury(db: sa.Connection, head: Head, ids: Sequence[str]) -> int:
    statement = entries.update().where(entries.c.collection == head.name, entries.c.id.in_(ids))
    emptied = {"id": None, "content": None, "phrasings": None, "vectors": None}
    return db.execute(statement.values(deleted_revision=head.revision, **emptied)).rowcount


def _recount(db: sa.Connection, head: Head, added: int, buried: int) -> None:
    """Also drops the tombstones once they outnumber the entries, which makes views start anew."""
    count = head.entry_count + added - buried
    counted = _update(head.name).values(
        entry_count=count, tombstone_count=collections.c.tombstone_count + buried
    )
    tombstones = db.execute(counted.returning(collections.c.tombstone_count)).scalar_one()
    if tombstones > count + _SPARE_TOMBSTONES:
        db.execute(
            entries.delete().where(entries.c.collection == head.name, entries.c.id.is_(None))
        )
        db.execute(_update(head.name).values(tombstone_count=0, base_revision=head.revision))


def _live_entries(db: sa.Connection, name: str, after: int) -> dict[int, PreparedEntry]:
    query = _select(name).where(entries.c.created_revision > after, entries.c.content.is_not(None))
    rows = db.execute(query.order_by(entries.c.created_revision, entries.c.key))
    return {row.key: _prepared(row) for row in rows}


def _entry_row(head: Head, prepared: PreparedEntry) -> dict[str, Any]:
    entry = prepared.entry
    return {
        "collection": head.name,
        "created_revision": head.revision,
        "id": entry.id,
        "content": {
            "text": entry.text,
            "variants": entry.variants,
            "answer": entry.answer,
            "metadata": entry.metadata,
        },
        "phrasings": prepared.phrasings,
        "vectors": prepared.vectors.astype(_VECTOR_TYPE).tobytes(),
    }


def _prepared(row: sa.Row[Any]) -> PreparedEntry:
    phrasings = [Phrasing(text, tuple(map(sys.intern, words))) for text, words in row.phrasings]
    vectors = np.frombuffer(row.vectors, _VECTOR_TYPE).reshape(len(phrasings), -1)
    return PreparedEntry(Entry(row.id, **row.content), phrasings, vectors)
