"""Large tables of words, which load at once and which forked processes share.

A dict of the same words takes ten times the memory, and each lookup writes a reference count, so
every worker would soon have a copy of its own.
"""

import importlib.util
import inspect
from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import marisa_trie
import msgpack

from samesay_methods.derived import DerivedFile


class Contents(NamedTuple):
    rows: Mapping[str, Sequence[float]]  # each word's numbers
    notes: Any = None  # plain data about the whole table


class WordTrie:
    """`ids` gives each word a place in the `columns`."""

    def __init__(self, packed: bytes) -> None:
        trie, columns, self.notes = msgpack.unpackb(packed)
        self.ids = marisa_trie.Trie().frombytes(trie)
        self.columns = [memoryview(column).cast("d") for column in columns]

    @classmethod
    def cached(
        cls, name: str, make: Callable[[], Contents], sources: Iterable[bytes | Path]
    ) -> Self:
        """`make` runs only if its own file, or one of its `sources`, is new to the cache."""
        file = DerivedFile(name, [*sources, Path(inspect.getfile(make)), Path(__file__)])
        return cls(file.read_or_make(lambda: _packed(make())))

    def get(self, word: str, default: float = 0, column: int = 0) -> float:
        place = self.ids.get(word)
        return default if place is None else self.columns[column][place]


def library_file(package: str, name: str) -> Path:
    """Found without importing the package, which may be slow."""
    spec = importlib.util.find_spec(package)
    assert spec and spec.origin, f"{package} is not installed"
    return Path(spec.origin).parent / name


def _packed(contents: Contents) -> bytes:
    trie = marisa_trie.Trie(contents.rows, num_tries=1)  # more would be smaller, and slower
    rows = [contents.rows[trie.restore_key(place)] for place in range(len(trie))]
    columns = [array("d", column).tobytes() for column in zip(*rows, strict=True)]
    return bytes(msgpack.packb((trie.tobytes(), columns, contents.notes)))
