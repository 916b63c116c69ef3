"""Has a worker index what the store gives. Only the front process opens the database."""

import asyncio
import contextlib
import itertools
from collections.abc import AsyncIterator, Generator, Sequence
from pathlib import Path

from samesay_search.records import StoredRow
from samesay_server.collections.snapshot_folder import remove
from samesay_server.collections.store.rows import Changes
from samesay_server.models.registry import ModelRegistry
from samesay_workers import tasks
from samesay_workers.pool import Pool
from samesay_workers.revisions import Revision

_BYTES_PER_COST = 500


async def next_revision(
    pool: Pool,
    models: ModelRegistry,
    old: Revision | None,
    parts: Generator[Changes],
    file: Path | None,
) -> Revision:
    """The revision after some changes. A new snapshot is written to `file`, if it is large."""
    first, second = await asyncio.to_thread(lambda: (next(parts, None), next(parts, None)))
    if first is None:
        assert old
        return old
    old = None if first.from_scratch else old
    head, labels, previous = first.head, first.labels, old.name if old else None
    try:
        encoder = (await models.recorded(head.settings.encoder)).graph if any(labels) else None
        task = tasks.Index(head, previous, first.removed, first.rows, file, labels, encoder)
        if second:
            rows = _later_rows(second, parts)
            ((segment, is_snapshot),) = await pool.run_in_background(task, [None], rows)
        else:
            segment, is_snapshot = await pool.call(task, _cost(first, old))
    except BaseException:
        remove(file)
        with contextlib.suppress(ValueError):  # a thread is still reading
            parts.close()
        raise
    if old is None or is_snapshot:
        return pool.publish(Revision(first.head, (segment,)))
    is_changed = first.rows or first.removed or labels.negatives is not None
    segments = (*old.segments, segment) if is_changed else old.segments
    return pool.publish(Revision(first.head, segments, old.snapshot_id))


async def _later_rows(
    part: Changes | None, parts: Generator[Changes]
) -> AsyncIterator[Sequence[StoredRow]]:
    while part:
        yield part.rows
        part = await asyncio.to_thread(next, parts, None)


def _cost(changes: Changes, old: Revision | None) -> float:
    size = sum(len(phrasings) + len(vectors) for *_, phrasings, vectors in changes.rows)
    removed = len(changes.removed) * old.size / max(old.head.entry_count, 1) if old else 0
    by_entry, negatives = changes.labels
    labels = itertools.chain(negatives or (), *by_entry.values())
    tokens = sum(tasks.tokens_in(label.text) for label in labels)
    return 10 + tokens + (size + removed) / _BYTES_PER_COST


def compaction_cost(size: int) -> float:
    """Of merging segments of so many bytes, which is mostly copying."""
    return 100 + size / (4 * _BYTES_PER_COST)
