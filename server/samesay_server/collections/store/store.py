"""Reads and writes collections. Each write raises a revision in its own transaction."""

import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import asdict

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from samesay import limits
from samesay.checks import quote
from samesay.errors import (
    AlreadyExistsError,
    InvalidArgumentError,
    ResourceExhaustedError,
    response_too_large,
)
from samesay.types import Entry, Feedback, LabelledQuery
from samesay_search.criteria import Selection
from samesay_search.records import CollectionSettings, Head, PreparedEntry
from samesay_server.collections.merging import relabelled
from samesay_server.collections.store import by_id, history, labels
from samesay_server.collections.store.database import Database
from samesay_server.collections.store.etags import NO_ETAGS, Etags, read_etags, require_etags
from samesay_server.collections.store.heads import (
    OvertakenError,
    advance,
    new_token,
    read_head,
    read_heads,
    update_head,
)
from samesay_server.collections.store.rows import (
    COLUMNS,
    Changes,
    Page,
    entries_up_to,
    in_parts,
    live_rows,
)
from samesay_server.collections.store.selections import HAS_KEY, current_keys, first_keys, ids_of
from samesay_server.collections.store.tables import (
    collections,
    entries,
    feedback,
    labelled_queries,
    query_log,
    revisions,
    staged_vectors,
)

_PAGE_BYTES = 32 * 2**20
_TOKENS = collections.c.name, collections.c.token


class Store:
    def __init__(self, database: Database) -> None:
        self._database = database

    def heads(self) -> list[Head]:
        with self._database.reading() as db:
            return read_heads(db)

    def head(self, name: str) -> Head:
        with self._database.reading() as db:
            return read_head(db, name)

    def create(self, name: str, settings: CollectionSettings) -> Head:
        counts = {"entry_count": 0, "tombstone_count": 0, "feedback_count": 0}
        with self._database.writing() as db:
            blank = {"name": name, "revision": 0, "token": "", "base_revision": 0, **counts}
            db.execute(self._database.insert_new(collections), blank)
            revision = collections.c.revision + 1
            statement = update_head(name).where(collections.c.settings.is_(None))
            made = statement.values(
                revision=revision,
                token=new_token(),
                base_revision=revision,
                log_start=time.time(),
                settings=settings.model_dump(mode="json"),
                **counts,
            )
            if not db.execute(made).rowcount:
                raise AlreadyExistsError(f"collection {name!r} already exists")
            existing = sa.select(sa.func.count()).where(collections.c.settings.is_not(None))
            if db.execute(existing).scalar_one() > limits.COLLECTIONS:
                raise ResourceExhaustedError(f"the limit is {limits.COLLECTIONS:,} collections")
            head = read_head(db, name)
            history.record(db, head)
            return head

    def update(
        self,
        old: Head,
        settings: CollectionSettings,
        reread: Sequence[PreparedEntry] = (),
        queries: Sequence[LabelledQuery] | None = None,
    ) -> Head:
        """Changes the settings of `old`, together with the entries that now read otherwise.

        Any `queries` take the place of those that are kept.
        """
        with self._database.writing() as db:
            head = advance(db, old.name)
            is_current = settings.reads_like(old.settings) or head.revision == old.revision + 1
            if head.settings != old.settings or not is_current:
                raise OvertakenError
            by_id.replace(db, head, reread)
            if queries is not None:
                _keep_queries(db, old.name, queries)
            if not settings.switch:
                _clear(db, old.name, staged_vectors)
            rereads_labels = head.feedback_count and not settings.reads_like(old.settings)
            if rereads_labels or settings.search_answers != old.settings.search_answers:
                # Indexes then start anew.
                db.execute(update_head(old.name).values(base_revision=head.revision))
            db.execute(update_head(old.name).values(settings=settings.model_dump(mode="json")))
            return read_head(db, old.name)

    def drop(self, name: str) -> int:
        with self._database.writing() as db:
            head = advance(db, name)
            _clear(
                db, name, entries, staged_vectors, labelled_queries, revisions, feedback, query_log
            )
            db.execute(update_head(name).values(settings=None))
            return head.revision

    def upsert(
        self,
        name: str,
        batch: Sequence[PreparedEntry],
        under: CollectionSettings,
        if_match: Etags = NO_ETAGS,
    ) -> int:
        with self._database.writing() as db:
            head = advance(db, name)
            require_etags(db, name, if_match)
            if not head.settings.reads_like(under):
                raise OvertakenError
            if head.feedback_count:
                new = [item.entry for item in batch]
                old = [item.entry for item in by_id.prepared(db, name, [entry.id for entry in new])]
                labels.follow_questions(db, head, new, old)
                labels.remove_answered(db, head, new, old)
            by_id.replace(db, head, batch)
            return head.revision

    def delete(self, name: str, ids: Sequence[str], if_match: Etags = NO_ETAGS) -> tuple[int, int]:
        """The new revision, and how many of the entries were there."""
        with self._database.writing() as db:
            head = advance(db, name)
            require_etags(db, name, if_match)
            return head.revision, by_id.delete(db, head, ids)

    def delete_selected(self, selection: Selection, if_match: Etags = NO_ETAGS) -> tuple[int, int]:
        """As `delete`, of all that meet the selection's criteria by now."""
        with self._database.writing() as db:
            head = advance(db, selection.head.name)
            require_etags(db, head.name, if_match)
            ids = ids_of(db, current_keys(db, head, selection))
            return head.revision, by_id.delete(db, head, ids)

    def merge(
        self,
        name: str,
        merged: PreparedEntry,
        sources: Etags,
        under: CollectionSettings,
        if_match: Etags,
    ) -> int:
        """Puts `merged` in place of the entries that it was made from, one of which has its id."""
        keep = merged.entry.id
        others = [entry_id for entry_id in sources if entry_id != keep]
        with self._database.writing() as db:
            head = advance(db, name)
            require_etags(db, name, if_match)
            if not head.settings.reads_like(under) or read_etags(db, name, sources) != sources:
                raise OvertakenError
            if queries := _kept_queries(db, name):
                _keep_queries(db, name, relabelled(queries, others, keep))
            labels.move(db, head, others, keep)
            by_id.delete(db, head, others)
            by_id.replace(db, read_head(db, name), [merged])  # the count of entries has changed
            return head.revision

    def add_feedback(self, name: str, given: Sequence[Feedback]) -> int:
        with self._database.writing() as db:
            head = advance(db, name)
            stored = by_id.stored_ids(db, name, list({label.entry_id for label in given}))
            for number, label in enumerate(given):
                if label.entry_id and label.entry_id not in stored:
                    raise InvalidArgumentError(
                        f"feedback[{number}] names {quote(label.entry_id)}, "
                        "which is not an entry's id"
                    )
            by_id.reindex(db, head, labels.add(db, head, given))
            return head.revision

    def delete_feedback(self, name: str, ids: Sequence[str]) -> tuple[int, int]:
        with self._database.writing() as db:
            head = advance(db, name)
            by_id.reindex(db, head, removed := labels.remove(db, head, feedback.c.id.in_(ids)))
            return head.revision, len(removed)

    def feedback(self, name: str) -> list[Feedback]:
        with self._database.reading() as db:
            return labels.read(db, read_head(db, name).name)

    def get(self, name: str, ids: Sequence[str]) -> dict[str, Entry]:
        with self._database.reading() as db:
            read_head(db, name)
            query = by_id.select(name).where(by_id.HAS_ID)
            found, is_cut = entries_up_to(db, query, len(ids), limits.RESPONSE_BYTES, ids=ids)
            if is_cut:
                raise response_too_large()
            return {entry.id: entry for entry in found}

    def page(self, name: str, after_id: str, size: int) -> Page:
        """In order of id."""
        with self._database.reading() as db:
            total = read_head(db, name).entry_count
            query = by_id.select(name).where(entries.c.id > after_id).order_by(entries.c.id)
            return Page(*entries_up_to(db, query.limit(size + 1), size, _PAGE_BYTES), total)

    def page_selected(self, selection: Selection, after_id: str, size: int) -> Page:
        """As `page`, of all that meet the selection's criteria by now."""
        with self._database.reading() as db:
            keys = current_keys(db, head := read_head(db, selection.head.name), selection)
            first = first_keys(db, head.name, keys, after_id, size + 1)
            query = sa.select(*COLUMNS).where(HAS_KEY).order_by(entries.c.id)
            found = entries_up_to(db, query, size, _PAGE_BYTES, keys=first)
            return Page(*found, len(keys), "" if len(keys) else selection.note)

    def vectors(self, name: str, ids: Sequence[str]) -> dict[str, NDArray[np.float16]]:
        """Of these entries' phrasings, by their text."""
        with self._database.reading() as db:
            return {
                phrasing.text: vector
                for item in by_id.prepared(db, name, ids)
                for phrasing, vector in zip(item.phrasings, item.vectors, strict=True)
            }

    def stored_ids(self, name: str, ids: Sequence[str]) -> set[str]:
        with self._database.reading() as db:
            read_head(db, name)
            return by_id.stored_ids(db, name, ids)

    def tokens(self) -> dict[str, str]:
        """Each collection's, which changes with every write."""
        with self._database.reading() as db:
            return {row.name: row.token for row in db.execute(sa.select(*_TOKENS))}

    def changes(self, name: str, since: history.Version | None) -> Generator[Changes]:
        """What has happened after `since`, in parts, which are none if nothing has.

        If `since` is too old, or belongs to another history, it gives everything from scratch.
        """
        with self._database.reading() as db:
            head = read_head(db, name)
            if since is not None and (since.revision, since.token) == (head.revision, head.token):
                return
            if since is None or not history.continues(db, head, since):
                every = labels.changes(db, head, None)
                yield from in_parts(db, live_rows(name), head, every, from_scratch=True)
                return
            removed = db.scalars(
                sa.select(entries.c.key).where(
                    entries.c.collection == name, entries.c.deleted_revision > since.revision
                )
            )
            added = live_rows(name).where(entries.c.created_revision > since.revision)
            keys, new = list(removed), labels.changes(db, head, since.revision)
            yield from in_parts(db, added, head, new, removed=keys)

    def change_queries(
        self, name: str, change: Callable[[list[LabelledQuery]], Sequence[LabelledQuery]]
    ) -> None:
        """No Match sees the labelled queries, so they need no revision."""
        with self._database.writing() as db:
            db.execute(update_head(name).values(token=collections.c.token))  # locks the row
            read_head(db, name)
            _keep_queries(db, name, change(_kept_queries(db, name)))

    def kept_queries(self, name: str) -> list[LabelledQuery]:
        with self._database.reading() as db:
            return _kept_queries(db, name)


def _kept_queries(db: sa.Connection, name: str) -> list[LabelledQuery]:
    own = labelled_queries.c.collection == name
    kept = db.scalar(sa.select(labelled_queries.c.queries).where(own))
    return [LabelledQuery(**query) for query in kept or ()]


def _keep_queries(db: sa.Connection, name: str, queries: Sequence[LabelledQuery]) -> None:
    _clear(db, name, labelled_queries)
    row = {"collection": name, "queries": list(map(asdict, queries))}
    db.execute(labelled_queries.insert(), row)


def _clear(db: sa.Connection, name: str, *tables: sa.Table) -> None:
    for table in tables:
        db.execute(table.delete().where(table.c.collection == name))
