"""How the front process describes a collection to workers: a snapshot, and the changes since."""

import functools
import itertools
from dataclasses import dataclass, field
from typing import NamedTuple

from samesay_search.index.files import SnapshotFile
from samesay_search.records import Head

LEAST_FILE_BYTES = 2**18
"""A smaller snapshot is kept in memory."""

MOST_CHANGE_BYTES = 12 * 2**20
"""Each worker has its own copy of the changes since a snapshot, so they are kept to about this."""

_numbers = itertools.count(1)


class StoredSegment(NamedTuple):
    """A segment's bytes, which the front process keeps and never reads."""

    content: bytes | SnapshotFile
    size: int
    entry_bytes: int  # of its entries' texts, answers and metadata
    has_variants: bool
    has_deletions: bool = False


class RevisionUpdate(NamedTuple):
    """What a worker lacks of a revision."""

    head: Head
    snapshot_id: int
    segments: tuple[StoredSegment, ...]
    is_whole: bool  # or else the segments follow those that the worker has


class RevisionName(NamedTuple):
    """All that a job says of its collection. A worker fetches the rest, once."""

    collection: str
    serial: int


@dataclass(frozen=True, eq=False)
class Revision:
    """Revisions with one `snapshot_id` differ only in how many of the same segments they have."""

    head: Head
    segments: tuple[StoredSegment, ...]
    snapshot_id: int = field(default_factory=_numbers.__next__)
    serial: int = field(default_factory=_numbers.__next__, init=False)

    @functools.cached_property
    def name(self) -> RevisionName:
        return RevisionName(self.head.name, self.serial)

    @functools.cached_property
    def mean_entry_bytes(self) -> int:
        return sum(own.entry_bytes for own in self.segments) // max(self.head.entry_count, 1)

    @property
    def file(self) -> SnapshotFile | None:
        content = self.segments[0].content
        return content if isinstance(content, SnapshotFile) else None

    @functools.cached_property
    def size(self) -> int:
        return sum(own.size for own in self.segments)

    @property
    def change_bytes(self) -> int:
        return self.size - self.segments[0].size

    @property
    def has_deletions(self) -> bool:
        return any(own.has_deletions for own in self.segments)

    @property
    def has_variants(self) -> bool:
        return any(own.has_variants for own in self.segments)

    def after(self, snapshot_id: int, count: int) -> RevisionUpdate:
        is_whole = snapshot_id != self.snapshot_id or count > len(self.segments)
        segments = self.segments if is_whole else self.segments[count:]
        return RevisionUpdate(self.head, self.snapshot_id, segments, is_whole)
