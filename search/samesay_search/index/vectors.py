"""Finds the nearest vectors, which are held in 8 bits a component.

A small collection is scanned whole. In a large one, a scan of the signs picks the rows to score.
"""

import math
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba.extending import intrinsic
from numpy.typing import NDArray

from samesay_methods.compiled import array, compiled, dot
from samesay_methods.fusion import Vectors
from samesay_methods.lazy_faiss import load_faiss
from samesay_search.index.columns import appended
from samesay_search.index.signs import NO_SIGNS, Signs
from samesay_search.index.top_k import Indices, Mask, TopK, empty_top, filled, offer

Levels = NDArray[np.int8]

MOST_EXACT_ROWS = 20_000
_RESCORED_PER_HIT = 100
_QUERY_STEPS = 2**11  # so that a sum of 8,192 products fits 32 bits
_TABLE = array("int8", 2), array("float32")
_NO_ROWS = np.empty(0, np.int64)
_ROWS_AHEAD, _CACHE_LINE_BYTES = 8, 64


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(context: Any, address: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> None:
        pointer, flag = builder.inttoptr(arguments[0], ir.IntType(8).as_pointer()), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, flag, flag, flag])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [pointer.type], kind)
        builder.call(prefetch, [pointer, flag(0), flag(3), flag(1)])  # to read, soon, as data

    return numba.void(numba.intp), generate


@compiled()
def _whole_dot(levels: Levels, query: NDArray[np.int16]) -> int:
    """Written so that LLVM keeps it in 32 bits, which takes half the instructions of floats."""
    total = numba.int32(0)
    for place in range(len(levels)):
        total = numba.int32(total + numba.int32(levels[place]) * numba.int32(query[place]))
    return total  # type: ignore[no-any-return]


@compiled(*_TABLE, array("float32"), array("int64"), int, array("boolean"), array("int64"), int)
def _nearest(
    levels: Levels,
    scales: Vectors,
    query: Vectors,
    listed: Indices,
    start: int,
    allowed: Mask,
    owners: Indices,
    count: int,
) -> TopK:
    """Among the listed rows, and all from `start` on."""
    best, least = empty_top(count, -np.inf), -np.inf
    # A rounded query rules out nearly every row, and the rest are scored exactly.
    steps = _QUERY_STEPS / max(np.abs(query).max(), 1e-9)
    rounded, most_error = np.rint(query * steps).astype(np.int16), math.sqrt(len(query))
    for number in range(start - len(listed), len(levels)):
        row = listed[start - number - 1] if number < start else number
        if number + _ROWS_AHEAD < start:  # the CPU can't foresee where a listed row lies
            ahead = levels[listed[start - number - 1 - _ROWS_AHEAD]]
            for offset in range(0, len(ahead), _CACHE_LINE_BYTES):
                _prefetch(np.intp(ahead.ctypes.data) + offset)
        if allowed[row] and _whole_dot(levels[row], rounded) * scales[row] >= least:
            cosine = dot(levels[row], query) * scales[row]
            if cosine >= best[1][-1]:
                offer(best, row, cosine, owners)
                least = best[1][-1] * steps - most_error
    return filled(best)


@compiled(*_TABLE, array("int64"))
def _vectors(levels: Levels, scales: Vectors, rows: Indices) -> Vectors:
    vectors = np.empty((len(rows), levels.shape[1]), np.float32)
    for number, row in enumerate(rows):
        for place in range(levels.shape[1]):
            vectors[number, place] = levels[row, place] * scales[row]
    return vectors


@compiled(*_TABLE, array("float32"))
def cosines_with(levels: Levels, scales: Vectors, query: Vectors) -> Vectors:
    found = np.empty(len(levels), np.float32)
    for row in range(len(levels)):
        found[row] = dot(levels[row], query) * scales[row]
    return found


@compiled(*_TABLE, int, int)
def _cosine(levels: Levels, scales: Vectors, row: int, other: int) -> float:
    return float(dot(levels[row], levels[other]) * (scales[row] * scales[other]))


def quantised(vectors: NDArray[np.floating]) -> tuple[Levels, Vectors]:
    """Each vector's levels, and the scale that gives them a length of 1."""
    levels = vectors.astype(np.float32)
    levels *= 127 / np.maximum(np.abs(levels).max(axis=1, keepdims=True), 1e-9)
    scales = 1 / np.maximum(np.linalg.norm(np.rint(levels, out=levels), axis=1), 1)
    return levels.astype(np.int8), scales.astype(np.float32)


def signs_if_needed(levels: Levels, scales: Vectors) -> Signs:
    return Signs.of(levels, scales) if len(levels) > MOST_EXACT_ROWS else NO_SIGNS


@dataclass(frozen=True)
class VectorIndex:
    levels: Levels
    scales: Vectors
    signs: Signs  # of a snapshot's rows; later ones are always scored

    def extended(self, levels: Levels, scales: Vectors) -> VectorIndex:
        return VectorIndex(appended(self.levels, levels), appended(self.scales, scales), self.signs)

    def nearest(self, query: Vectors, count: int, allowed: Mask, owners: Indices) -> TopK:
        """The nearest allowed row of each of the `count` nearest owners."""
        table, coded = (self.levels, self.scales, query), self.signs.row_count
        passing = int(np.count_nonzero(allowed[:coded])) if coded else 0
        rescored = _RESCORED_PER_HIT * count
        while passing > max(MOST_EXACT_ROWS, 4 * rescored):
            listed = self.signs.nearest(query, rescored, allowed)
            # Rows of one owner are consecutive, and each hit needs several owners to choose from.
            if np.count_nonzero(np.diff(owners[listed])) >= 10 * count:
                return _nearest(*table, listed, coded, allowed, owners, count)
            rescored *= 8
        if 2 * passing < coded:
            return _nearest(*table, np.flatnonzero(allowed[:coded]), coded, allowed, owners, count)
        return _nearest(*table, _NO_ROWS, 0, allowed, owners, count)

    def vectors(self, rows: Indices) -> Vectors:
        return _vectors(self.levels, self.scales, rows)

    def cosine(self, row: int, other: int) -> float:
        return _cosine(self.levels, self.scales, row, other)


def neighbour_search(vectors: Vectors) -> Any:
    """A FAISS index for finding each vector's near neighbours, without trying every pair."""
    faiss, (count, width) = load_faiss(), vectors.shape
    if count <= MOST_EXACT_ROWS:
        index = faiss.IndexFlatIP(width)
    else:
        cells = int(math.sqrt(count))
        index = faiss.index_factory(width, f"IVF{cells},SQfp16", faiss.METRIC_INNER_PRODUCT)
        index.cp.max_points_per_centroid = 64
        index.nprobe = 4
        index.train(vectors)
    index.add(vectors)
    return index
