"""Makes a collection's segments, and decides where a snapshot is kept."""

import itertools
import logging
from collections.abc import Sequence
from pathlib import Path

from samesay_methods.fusion import Vectors
from samesay_search.index import segment
from samesay_search.index.files import Label, write_snapshot
from samesay_search.index.labels import NO_NEGATIVES, Labeller, Negatives
from samesay_search.index.layout import laid_out
from samesay_search.index.segment import Segment
from samesay_search.records import Head
from samesay_workers import tasks
from samesay_workers.context import Context
from samesay_workers.errors import StaleIndexError
from samesay_workers.loaded_views import opened
from samesay_workers.protocol import FetchRevision
from samesay_workers.revisions import (
    LEAST_FILE_BYTES,
    MOST_CHANGE_BYTES,
    RevisionName,
    StoredSegment,
)

log = logging.getLogger(__name__)


def index(context: Context, task: tasks.Index) -> tuple[StoredSegment, bool]:
    deletions = segment.NO_DELETIONS
    if task.previous and task.removed:
        deletions = context.views.get(task.previous).deletions(task.removed)
    parts = itertools.chain([task.rows], context.more_rows())
    labeller = _labeller(context, task)
    new = segment.indexed(parts, task.head.settings.search_answers, labeller)
    if task.labels.negatives is not None:
        old = context.views.get(task.previous).negatives if task.previous else NO_NEGATIVES
        new = new._replace(negatives=Negatives.of(task.labels.negatives, labeller, old))
    if not task.previous:
        return _stored_snapshot([new], task.head, task.file), True
    new = new._replace(deletions=deletions)
    if (change := _in_memory(new)).size <= MOST_CHANGE_BYTES:
        return change, False
    _, earlier = _segments(context, task.previous)
    return _stored_snapshot([*earlier, new], task.head, task.file), True


def compact(context: Context, task: tasks.Compact) -> StoredSegment:
    head, segments = _segments(context, task.revision)
    if task.file:
        return _stored_snapshot(segments, head, task.file)
    return _in_memory(segment.joined_changes(segments[1:]))


def _labeller(context: Context, task: tasks.Index) -> Labeller:
    def encode(texts: Sequence[str]) -> Vectors:
        assert task.encoder
        # Each new label of an entry brings its earlier ones back, so their vectors are cached.
        return context.model(task.encoder, skip_cache=False).embed(texts, "document").values

    return Labeller(task.labels.by_entry, task.head.settings.glossary(), encode)


def _segments(context: Context, name: RevisionName) -> tuple[Head, list[Segment]]:
    if not (whole := context.ask(FetchRevision(name.serial, 0, 0))):
        raise StaleIndexError
    return whole.head, list(map(opened, whole.segments))


def _stored_snapshot(segments: Sequence[Segment], head: Head, file: Path | None) -> StoredSegment:
    snapshot = segment.snapshot_of(segments)
    size = sum(memoryview(piece).nbytes for piece in laid_out(snapshot, with_spare_rows=False))
    if file and size >= LEAST_FILE_BYTES:
        label = Label(head.name, head.revision, head.token, size, *_contents(snapshot))
        try:
            written = write_snapshot(file, laid_out(snapshot, with_spare_rows=True), label)
        except OSError as error:
            log.warning("The index of %r is kept in memory: %s", head.name, error.strerror)
        else:
            return StoredSegment(written, size, *_contents(snapshot))
    return _in_memory(snapshot)


def _in_memory(own: Segment) -> StoredSegment:
    content = b"".join(laid_out(own, with_spare_rows=False))
    has_deletions = len(own.deletions.keys) > 0 or len(own.negatives.is_new) > 0
    return StoredSegment(content, len(content), *_contents(own), has_deletions)


def _contents(own: Segment) -> tuple[int, bool]:
    """The bytes of its entries, and whether any has variants."""
    return len(own.entries.content), len(own.slots) > len(own.keys)
