"""The folder of snapshot files. Any of them may be deleted, since all come from the database."""

import contextlib
import hashlib
import logging
import secrets
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from samesay_search.index.files import SUFFIX, Label, SnapshotFile, verified
from samesay_workers.revisions import StoredSegment

log = logging.getLogger(__name__)


class SnapshotFolder:
    def __init__(self, path: Path, collections: Iterable[str]) -> None:
        """Files that belong to none of these collections are removed."""
        self._path = path
        self._unread: defaultdict[str, list[Path]] = defaultdict(list)
        with contextlib.suppress(OSError):  # snapshots are then kept in memory
            path.mkdir(mode=0o700, exist_ok=True)
        prefixes = set(map(_prefix, collections))
        for file in path.glob(f"*{SUFFIX}"):
            if (prefix := file.name.partition("-")[0]) in prefixes:
                self._unread[prefix].append(file)
            else:
                remove(file)

    def new_file(self, name: str) -> Path:
        return self._path / f"{_prefix(name)}-{secrets.token_hex(8)}{SUFFIX}"

    def has_unread(self, name: str) -> bool:
        return _prefix(name) in self._unread

    def take(self, name: str) -> tuple[StoredSegment, Label] | None:
        """The newest sound file that an earlier server left, once. Its others are removed."""
        files, sound = self._unread.pop(_prefix(name), []), []
        for file in files:
            if (found := verified(file)) and found[1].collection == name:
                sound.append(found)
        newest = max(sound, key=lambda found: found[1].revision, default=None)
        for file in files:
            if not (newest and newest[0].path == file):
                log.info("Removing an index file of %r that is damaged or out of date", name)
                remove(file)
        if not newest:
            return None
        snapshot, label = newest
        return StoredSegment(snapshot, label.size, label.entry_bytes, label.has_variants), label


def remove(file: Path | SnapshotFile | None) -> None:
    if file:
        with contextlib.suppress(OSError):
            (file if isinstance(file, Path) else file.path).unlink()


def _prefix(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:24]
