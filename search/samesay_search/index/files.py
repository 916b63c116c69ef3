"""A snapshot in a file: a segment's bytes, then a label, the label's length and a checksum."""

import contextlib
import mmap
import os
import struct
from collections.abc import Buffer, Iterable
from pathlib import Path
from typing import NamedTuple

import orjson
from xxhash import xxh3_128

from samesay_search.versions import index_version

SUFFIX = ".snapshot"

_LENGTH = struct.Struct("<I")
_CHECKSUM_BYTES = 16
_BLOCK_BYTES = 4 * 2**20


class Label(NamedTuple):
    """What a snapshot is of. `token` and `revision` tell which history it belongs to."""

    collection: str
    revision: int
    token: str
    size: int  # without spare rows
    entry_bytes: int
    has_variants: bool


class SnapshotFile(NamedTuple):
    """A file as it was when it was written or verified."""

    path: Path
    stamp: tuple[int, ...]

    def has_changed(self) -> bool:
        """A deleted file has not, for those that map it."""
        try:
            return _stamp(self.path.stat()) != self.stamp
        except FileNotFoundError:
            return False

    def is_intact(self) -> bool:
        return self.path.exists() and not self.has_changed()

    def mapped(self) -> mmap.mmap | None:
        """Privately, so that rows may be appended in memory. None if the file has changed."""
        with contextlib.suppress(FileNotFoundError), self.path.open("rb") as file:
            if _stamp(os.fstat(file.fileno())) == self.stamp:
                return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY, trackfd=False)
        return None


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns


def write_snapshot(path: Path, pieces: Iterable[Buffer], label: Label) -> SnapshotFile:
    """With no sync and no rename, since the checksum shows a file that is not whole."""
    trailer, checksum = orjson.dumps([index_version(), *label]), xxh3_128()
    try:
        with path.open("xb") as file:
            for piece in (*pieces, trailer, _LENGTH.pack(len(trailer))):
                checksum.update(piece)
                file.write(piece)
            file.write(checksum.digest())
    except OSError:
        path.unlink(missing_ok=True)
        raise
    return SnapshotFile(path, _stamp(path.stat()))


def verified(path: Path) -> tuple[SnapshotFile, Label] | None:
    """None if the file is damaged, or was written by other code."""
    with contextlib.suppress(OSError), path.open("rb") as file:
        status, checksum = os.fstat(file.fileno()), xxh3_128()
        end = status.st_size - _CHECKSUM_BYTES
        while block := file.read(max(min(_BLOCK_BYTES, end - file.tell()), 0)):
            checksum.update(block)
        if file.read() == checksum.digest():
            file.seek(end - _LENGTH.size)
            (length,) = _LENGTH.unpack(file.read(_LENGTH.size))
            file.seek(end - _LENGTH.size - length)
            version, *label = orjson.loads(file.read(length))
            if version == index_version():
                return SnapshotFile(path, _stamp(status)), Label(*label)
    return None
