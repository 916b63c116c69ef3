"""Columns that later views extend. An earlier view's column never sees the new rows."""

import bisect
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from samesay_search.index.top_k import Indices, Mask


def appended[A: NDArray[Any]](column: A, new: A) -> A:
    """Writes into the spare rows behind the column. Only its newest slice may be extended."""
    if not len(new):
        return column
    size, capacity = len(column) + len(new), column.base
    if not isinstance(capacity, np.ndarray) or len(capacity) < size:
        capacity = np.empty((2 * size, *new.shape[1:]), column.dtype)  # unused pages cost nothing
        capacity[: len(column)] = column.reshape(-1, *new.shape[1:])
    capacity[len(column) : size] = new
    return capacity[:size]  # type: ignore[return-value]


def offsets_of(sizes: Sequence[int] | Indices) -> Indices:
    """Where each of some consecutive items starts, and then where the last ends."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:], dtype=np.int64)
    return offsets


class Strings(NamedTuple):
    """Byte strings, laid end to end."""

    offsets: Indices
    content: NDArray[np.uint8]

    @classmethod
    def of(cls, items: Sequence[bytes]) -> Self:
        content = np.frombuffer(b"".join(items), np.uint8)
        return cls(offsets_of(list(map(len, items))), content)

    @classmethod
    def joined(cls, parts: Sequence[Strings]) -> Self:
        sizes = np.concatenate([np.diff(part.offsets) for part in parts])
        return cls(offsets_of(sizes), np.concatenate([part.content for part in parts]))

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    def at(self, number: int) -> bytes:
        return self.content[self.offsets.item(number) : self.offsets.item(number + 1)].tobytes()

    def kept(self, mask: Mask) -> Strings:
        sizes = np.diff(self.offsets)
        return Strings(offsets_of(sizes[mask]), self.content[mask.repeat(sizes)])


class Records[T]:
    """The strings of several segments as one list, each decoded when it is asked for."""

    def __init__(self, decode: Callable[[bytes], T], parts: Iterable[Strings] = ()) -> None:
        self._decode = decode
        self._parts = [part for part in parts if part.size]
        self._starts: list[int] = offsets_of([part.size for part in self._parts]).tolist()

    def extended(self, part: Strings) -> Records[T]:
        return Records(self._decode, (*self._parts, part)) if part.size else self

    def undecoded(self, mask: Mask) -> Iterator[tuple[int, memoryview]]:
        """The number and bytes of each record that the mask keeps."""
        for (offsets, content), first in zip(self._parts, self._starts, strict=False):
            kept, whole = np.flatnonzero(mask[first : first + len(offsets) - 1]), content.data
            spans = map(slice, offsets[kept].tolist(), offsets[kept + 1].tolist(), strict=True)
            yield from zip((first + kept).tolist(), map(whole.__getitem__, spans), strict=True)

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, number: int) -> T:
        part = bisect.bisect(self._starts, number) - 1
        return self._decode(self._parts[part].at(number - self._starts[part]))
