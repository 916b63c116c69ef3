"""Finds the nearest vectors, which are held in 8 bits a component.

A small collection is scanned whole. A large one also has 4-bit product codes in FAISS, whose scan
is several times quicker, and only the rows that it brings up are scored.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from samesay_methods.compiled import array, compiled, dot
from samesay_methods.fusion import Vectors
from samesay_server.index.best import Best, Indices, Mask, filled, no_best, offer
from samesay_server.index.columns import appended

Levels = NDArray[np.int8]

MOST_EXACT_ROWS = 20_000
_BLOCK = 2_048  # rows are coded this many at a time, and until then are scanned
_TRAINING_ROWS = 1_024
_GROWTH_TO_RETRAIN = 4
_FEWEST_FETCHED = 64
_TABLE = array("int8", 2), array("float32")
_NO_ROWS = np.empty(0, np.int64)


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
) -> Best:
    """Among the listed rows, and all from `start` on."""
    best = no_best(count, -np.inf)
    for number in range(start - len(listed), len(levels)):
        row = listed[start - number - 1] if number < start else number
        if row >= 0 and allowed[row]:  # FAISS pads with -1
            cosine = dot(levels[row], query) * scales[row]
            if cosine >= best[1][-1]:
                offer(best, row, cosine, owners)
    return filled(best)


@compiled(*_TABLE, array("int64"))
def _vectors(levels: Levels, scales: Vectors, rows: Indices) -> Vectors:
    vectors = np.empty((len(rows), levels.shape[1]), np.float32)
    for number, row in enumerate(rows):
        for place in range(levels.shape[1]):
            vectors[number, place] = levels[row, place] * scales[row]
    return vectors


@compiled(*_TABLE, int, int)
def _cosine(levels: Levels, scales: Vectors, row: int, other: int) -> float:
    return float(dot(levels[row], levels[other]) * (scales[row] * scales[other]))


@dataclass(frozen=True)
class VectorIndex:
    levels: Levels = field(default_factory=lambda: np.empty((0, 1), np.int8))
    scales: Vectors = field(default_factory=lambda: np.empty(0, np.float32))
    codes: Any = None  # FAISS can't search an index while it grows, so this one never changes
    trained_at: int = 0

    def extended(self, vectors: list[NDArray[np.float16]]) -> VectorIndex:
        if not vectors:
            return self
        new = np.concatenate(vectors, dtype=np.float32)
        new *= 127 / np.maximum(np.abs(new).max(axis=1, keepdims=True), 1e-9)
        scales = 1 / np.maximum(np.linalg.norm(np.rint(new, out=new), axis=1), 1)
        return replace(
            self, levels=appended(self.levels, new), scales=appended(self.scales, scales)
        )

    def coded(self) -> VectorIndex:
        """With codes for all but the last few rows, if there are enough to need them."""
        size, width = self.levels.shape
        if size <= MOST_EXACT_ROWS or (self.codes and size - self.codes.ntotal < _BLOCK):
            return self
        trained_at = self.trained_at
        if size < _GROWTH_TO_RETRAIN * trained_at:
            codes = faiss.clone_index(self.codes)
        else:
            parts = width // math.gcd(width, 2)
            codes = faiss.IndexPQFastScan(width, parts, 4, faiss.METRIC_INNER_PRODUCT)
            codes.pq.cp.niter, trained_at = 8, size
            codes.train(self.vectors(np.linspace(0, size - 1, _TRAINING_ROWS, dtype=np.int64)))
        for start in range(codes.ntotal, size, 8 * _BLOCK):
            codes.add(self.vectors(np.arange(start, min(start + 8 * _BLOCK, size))))
        return replace(self, codes=codes, trained_at=trained_at)

    def nearest(self, query: Vectors, count: int, allowed: Mask, owners: Indices) -> Best:
        """The nearest allowed row of each of the `count` nearest owners."""
        table, passing = (self.levels, self.scales, query), 0
        if self.codes:
            passing = int(np.count_nonzero(allowed))
        fetched = max(_FEWEST_FETCHED, 4 * count) * -(
            -len(owners) // (int(owners[-1]) + 1) if passing else 1
        )
        while passing > max(MOST_EXACT_ROWS, 16 * fetched):
            listed = self._by_codes(query, fetched, allowed if passing < len(allowed) else None)
            best = _nearest(*table, listed, self.codes.ntotal, allowed, owners, count)
            if len(np.unique(owners[listed])) >= count:
                return best
            fetched *= 8
        return _nearest(*table, _NO_ROWS, 0, allowed, owners, count)

    def vectors(self, rows: Indices) -> Vectors:
        return _vectors(self.levels, self.scales, rows)

    def cosine(self, row: int, other: int) -> float:
        return _cosine(self.levels, self.scales, row, other)

    def _by_codes(self, query: Vectors, count: int, allowed: Mask | None) -> Indices:
        parameters = None
        if allowed is not None:
            selector = faiss.IDSelectorBitmap(bitmap := np.packbits(allowed, bitorder="little"))
            parameters = faiss.SearchParameters(sel=selector)
            parameters.bitmap = bitmap  # FAISS holds only a pointer
        rows: Indices = self.codes.search(query[None], count, params=parameters)[1][0]
        return rows


def neighbour_search(vectors: Vectors) -> Any:
    """A FAISS index for finding each vector's near neighbours, without trying every pair."""
    count, width = vectors.shape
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
