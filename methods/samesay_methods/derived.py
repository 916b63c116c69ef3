"""Keeps what is slow to derive in the model cache. A file that is lost or damaged is made again."""

import contextlib
import os
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import BinaryIO

import platformdirs
import xxhash

CACHE_VARIABLE = "SAMESAY_MODEL_CACHE"
_CHECKSUM_BYTES = 16


class DerivedFile:
    may_fork = False
    """Making fragments the heap. A process that has no threads, and ignores SIGCHLD, sets this."""

    def __init__(self, name: str, inputs: Iterable[bytes | Path]) -> None:
        """`inputs` are all that the content depends on, including the code that derives it."""
        parts = (part.read_bytes() if isinstance(part, Path) else part for part in inputs)
        self._name = f"{name}-{xxhash.xxh3_128_hexdigest(b''.join(map(_checksum, parts)))}"

    def read(self) -> bytes | None:
        with contextlib.suppress(OSError, RuntimeError), self._path().open("rb") as file:
            return _checked(file)
        return None

    def write(self, content: bytes) -> None:
        """Does nothing if the cache can't be written."""
        with contextlib.suppress(OSError, RuntimeError):
            (path := self._path()).parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
                (staged := Path(scratch, path.name)).write_bytes(_checksum(content) + content)
                staged.replace(path)

    def read_or_make(self, make: Callable[[], bytes]) -> bytes:
        if (content := self.read()) is None:
            self.write(content := (self.may_fork and _made_in_child(make)) or make())
        return content

    def _path(self) -> Path:
        """Raises RuntimeError for a user who has no home."""
        cache = os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_path() / "samesay"
        return Path(cache, "derived", self._name)


def _made_in_child(make: Callable[[], bytes]) -> bytes | None:
    """None after any failure, which the caller then meets for itself."""
    ends = os.pipe()
    reading, writing = os.fdopen(ends[0], "rb"), os.fdopen(ends[1], "wb")
    with contextlib.suppress(OSError), reading, writing:
        if not os.fork():
            try:
                reading.close()
                writing.write(_checksum(content := make()) + content)
                writing.close()
            finally:
                os._exit(0)
        writing.close()
        return _checked(reading)
    return None


def _checked(file: BinaryIO) -> bytes | None:
    checksum, content = file.read(_CHECKSUM_BYTES), file.read()
    return content if checksum == _checksum(content) else None


def _checksum(content: bytes) -> bytes:
    return xxhash.xxh3_128_digest(content)
