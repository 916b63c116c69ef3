"""A worker's views of the collections that it has searched lately."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from cachetools import TTLCache

from samesay_search.index.files import SnapshotFile
from samesay_search.index.layout import segment_in
from samesay_search.index.segment import Segment
from samesay_search.index.view import View
from samesay_workers.errors import StaleIndexError
from samesay_workers.protocol import FetchRevision
from samesay_workers.revisions import RevisionName, RevisionUpdate, StoredSegment

IDLE_SECONDS = 60
"""A view that has not been used for this long is dropped, and with it any file that it maps."""

_PRIVATE_BYTES = 40 * 2**20
_BYTES_PER_VIEW = 50_000
_EARLIER_VIEWS, _EARLIER_SECONDS = 4, 2


class _Loaded(NamedTuple):
    view: View
    serial: int
    snapshot_id: int
    segment_count: int
    file: SnapshotFile | None
    private_bytes: int


class LoadedViews:
    def __init__(self, fetch: Callable[[FetchRevision], RevisionUpdate | None]) -> None:
        self._fetch = fetch
        self._newest = TTLCache[str, _Loaded, float](
            _PRIVATE_BYTES, IDLE_SECONDS, time.monotonic, lambda own: own.private_bytes
        )
        # For jobs that began before a write.
        self._earlier = TTLCache[int, _Loaded, float](
            _EARLIER_VIEWS, _EARLIER_SECONDS, time.monotonic
        )

    def get(self, name: RevisionName) -> View:
        """Raises StaleIndexError if the revision's file can't be trusted."""
        newest = self._newest.get(name.collection)
        if newest and newest.serial == name.serial:
            loaded = newest
        else:
            loaded = self._earlier.get(name.serial) or self._load(name.serial, newest)
        if loaded.file and loaded.file.has_changed():
            raise StaleIndexError
        if newest and newest.serial > name.serial:
            self._earlier[name.serial] = loaded
        else:
            self._newest[name.collection] = loaded
            if newest and newest is not loaded:
                self._earlier[newest.serial] = newest
        return loaded.view

    def drop_unused(self) -> None:
        self._newest.expire()
        self._earlier.expire()

    def _load(self, serial: int, newest: _Loaded | None) -> _Loaded:
        if newest and newest.serial > serial:  # only the newest view may be advanced
            newest = None
        known = (newest.snapshot_id, newest.segment_count) if newest else (0, 0)
        if not (update := self._fetch(FetchRevision(serial, *known))):
            raise StaleIndexError
        head, changes = update.head, list(update.segments)
        if update.is_whole or not newest:
            snapshot = changes.pop(0)
            file = snapshot.content if isinstance(snapshot.content, SnapshotFile) else None
            size = _BYTES_PER_VIEW + (0 if file else snapshot.size)
            newest = _Loaded(View.of(head, opened(snapshot)), 0, update.snapshot_id, 1, file, size)
        view = replace(newest.view, head=head, glossary=head.settings.glossary())
        for change in changes:
            view = view.advanced(head, opened(change))
        # A change is held as it came, and again in the columns and postings that it joined.
        size = newest.private_bytes + 2 * sum(change.size for change in changes)
        return newest._replace(
            view=view,
            serial=serial,
            segment_count=newest.segment_count + len(changes),
            private_bytes=min(size, _PRIVATE_BYTES * 3 // 4),
        )


def opened(stored: StoredSegment) -> Segment:
    if not isinstance(stored.content, SnapshotFile):
        return segment_in(bytearray(stored.content))
    if not (mapped := stored.content.mapped()):
        raise StaleIndexError
    return segment_in(mapped)
