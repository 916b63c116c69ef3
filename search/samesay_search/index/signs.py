"""Binary quantisation: a bit a component, for a quick first pass over a large collection."""

from typing import Any, NamedTuple, Self

import numba
import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

from samesay_methods.compiled import array, compiled
from samesay_methods.fusion import Vectors
from samesay_search.index.top_k import Indices, Mask

Bits = NDArray[np.uint64]

_ROWS_PER_BLOCK = 2_048
_SAMPLE_ROWS = 10_000


@intrinsic  # type: ignore[untyped-decorator]
def _popcount(context: Any, word: Any) -> Any:
    return numba.uint64(numba.uint64), lambda _, builder, __, arguments: builder.ctpop(*arguments)


@compiled(array("uint64", 2), array("uint64"), array("uint64"))
def _distances(bits: Bits, query: Bits, strong: Bits) -> NDArray[np.uint16]:
    """Hamming distances, in which the query's strong components count three times."""
    distances = np.zeros(bits.shape[1], np.uint16)
    for start in range(0, len(distances), _ROWS_PER_BLOCK):
        sums = distances[start : start + _ROWS_PER_BLOCK]
        for word in range(len(query)):
            block, own, heavy = bits[word, start : start + len(sums)], query[word], strong[word]
            for row in range(len(sums)):
                differing = block[row] ^ own
                sums[row] += _popcount(differing) + np.uint64(2) * _popcount(differing & heavy)
    return distances


@compiled(array("uint16"), array("boolean"), int, int)
def _smallest(distances: NDArray[np.uint16], allowed: Mask, most: int, count: int) -> Indices:
    """The allowed rows with the `count` smallest distances, and any that tie with the last."""
    histogram = np.zeros(most + 1, np.int64)
    for row in range(len(distances)):
        histogram[distances[row]] += allowed[row]
    limit, total = 0, histogram[0]
    while total < count and limit < most:
        limit += 1
        total += histogram[limit]
    rows, size = np.empty(total, np.int64), 0
    for row in range(len(distances)):
        if distances[row] <= limit and allowed[row]:
            rows[size] = row
            size += 1
    return rows


def _packed(flags: Mask) -> Bits:
    """Each row's flags as 64-bit words."""
    padded = np.zeros((len(flags), -(-flags.shape[1] // 64) * 64), np.bool_)
    padded[:, : flags.shape[1]] = flags
    return np.packbits(padded, axis=1).view(np.uint64)


class Signs(NamedTuple):
    """Whether each component is above its mean. An encoder's vectors all lean one way."""

    mean: Vectors
    bits: Bits  # a column for each vector, so that one instruction covers several

    @classmethod
    def of(cls, levels: NDArray[np.int8], scales: Vectors) -> Self:
        step = len(levels) // _SAMPLE_ROWS + 1
        mean = (levels[::step] * scales[::step, None]).mean(axis=0)
        blocks = (slice(n, n + _ROWS_PER_BLOCK) for n in range(0, len(levels), _ROWS_PER_BLOCK))
        bits = [_packed(levels[block] * scales[block, None] > mean) for block in blocks]
        return cls(mean, np.ascontiguousarray(np.concatenate(bits).T))

    @property
    def row_count(self) -> int:
        return int(self.bits.shape[1])

    def nearest(self, query: Vectors, count: int, allowed: Mask) -> Indices:
        """About `count` allowed rows, among which the nearest are likely to be."""
        centred = query - self.mean
        strength = np.abs(centred)
        signs, strong = _packed(np.array((centred > 0, strength > strength.mean())))
        return _smallest(_distances(self.bits, signs, strong), allowed, 3 * len(query), count)


NO_SIGNS = Signs(np.empty(0, np.float32), np.empty((0, 0), np.uint64))
