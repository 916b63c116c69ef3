"""A new encoder's vectors, which wait beside the old ones until every entry has them."""

from collections.abc import Generator, Mapping
from typing import Any

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from samesay_search.records import CollectionSettings, Head, PreparedEntry
from samesay_server.collections.store import labels
from samesay_server.collections.store.database import Database
from samesay_server.collections.store.heads import OvertakenError, advance, read_head, update_head
from samesay_server.collections.store.rows import (
    COLUMNS,
    Changes,
    in_parts,
    live_rows,
    packed_vectors,
)
from samesay_server.collections.store.tables import entries, staged_vectors


class Staging:
    """`encoder` is a fingerprint."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def missing(self, name: str, encoder: str, after: int, size: int) -> dict[int, PreparedEntry]:
        """Entries that have no new vectors yet, from the revision `after` on, the oldest first."""
        query = live_rows(name).where(~_is_staged(encoder), entries.c.created_revision >= after)
        with self._database.reading() as db:
            return {row.key: PreparedEntry.of_row(row) for row in db.execute(query.limit(size))}

    def add(self, name: str, encoder: str, vectors: Mapping[int, NDArray[np.float16]]) -> int:
        """Returns the revision that created the first of these entries."""
        rows = [
            {"key": key, "encoder": encoder, "collection": name, "vectors": packed_vectors(own)}
            for key, own in vectors.items()
        ]
        with self._database.writing() as db:
            db.execute(self._database.insert_new(staged_vectors), rows)
            first = sa.select(entries.c.created_revision).where(entries.c.key == min(vectors))
            return db.scalar(first) or 0

    def count(self, name: str, encoder: str) -> int:
        query = live_rows(name).where(_is_staged(encoder)).order_by(None)
        with self._database.reading() as db:
            return db.scalar(query.with_only_columns(sa.func.count(entries.c.key))) or 0

    def preview(self, coming: Head) -> Generator[Changes]:
        """The entries that have vectors by the coming encoder, with those."""
        query = live_rows(coming.name).where(*_staged_for(coming.settings.encoder.fingerprint))
        with self._database.reading() as db:
            staged: Any = query.with_only_columns(*COLUMNS[:-1], staged_vectors.c.vectors)
            yield from in_parts(
                db, staged, coming, labels.changes(db, coming, None), from_scratch=True
            )

    def finish(self, old: Head, settings: CollectionSettings) -> Head:
        """Puts the new settings and vectors in use, in one revision."""
        name, encoder = old.name, settings.encoder.fingerprint
        with self._database.writing() as db:
            head = advance(db, name)
            if head.settings != old.settings:
                raise OvertakenError
            if encoder != old.settings.encoder.fingerprint:
                if db.execute(live_rows(name).where(~_is_staged(encoder)).limit(1)).first():
                    raise OvertakenError
                new = sa.select(staged_vectors.c.vectors).where(*_staged_for(encoder))
                own = entries.c.collection == name, entries.c.id.is_not(None)
                db.execute(entries.update().where(*own).values(vectors=new.scalar_subquery()))
                db.execute(update_head(name).values(base_revision=head.revision))
            db.execute(update_head(name).values(settings=settings.model_dump(mode="json")))
            db.execute(staged_vectors.delete().where(staged_vectors.c.collection == name))
            return read_head(db, name)


def _staged_for(encoder: str) -> tuple[sa.ColumnElement[bool], ...]:
    return staged_vectors.c.key == entries.c.key, staged_vectors.c.encoder == encoder


def _is_staged(encoder: str) -> sa.Exists:
    return sa.exists().where(*_staged_for(encoder))
