"""Makes a collection's segments, and decides where a snapshot is kept."""

import itertools
import logging
from collections.abc import Sequence
from pathlib import Path

from samesay_search.index import segment
from samesay_search.index.files import Label, write_snapshot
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
    new = segment.indexed(parts, task.head.settings.search_answers)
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
    return StoredSegment(content, len(content), *_contents(own), len(own.deletions.keys) > 0)


def _contents(own: Segment) -> tuple[int, bool]:
    """The bytes of its entries, and whether any has variants."""
    return len(own.entries.content), len(own.slots) > len(own.keys)
