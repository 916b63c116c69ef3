"""Exact inner-product search with FAISS, over half-precision vectors."""

import math
from dataclasses import dataclass
from typing import Any, Self

import faiss
import numpy as np
from numpy.typing import NDArray

from samesay_server.index.runs import append_run

_SMALL_RUN = 256
_MOST_FOR_ALL_PAIRS = 20_000


@dataclass(frozen=True, slots=True)
class _Run:
    """FAISS can't search an index while it grows, so a run is never changed."""

    start: int
    index: Any
    vectors: NDArray[np.float16]  # the index's own memory

    @classmethod
    def of(cls, start: int, vectors: NDArray[np.float16]) -> Self:
        index = faiss.IndexScalarQuantizer(
            vectors.shape[1], faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_INNER_PRODUCT
        )
        index.add_sa_codes(vectors.view(np.uint8))
        codes = faiss.rev_swig_ptr(index.codes.data(), index.codes.size())
        return cls(start, index, codes.view(np.float16).reshape(vectors.shape))

    def __len__(self) -> int:
        return len(self.vectors)

    def merged(self, later: "_Run") -> "_Run":
        return _Run.of(self.start, np.concatenate((self.vectors, later.vectors)))

    def search(
        self, query: NDArray[np.float32], count: int, allowed: NDArray[np.bool_]
    ) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        parameters = None
        allowed = allowed[self.start : self.start + len(self)]
        if not allowed.all():
            bitmap = np.packbits(allowed, bitorder="little")
            selector = faiss.IDSelectorBitmap(bitmap)
            parameters = faiss.SearchParameters(sel=selector)
        scores, rows = self.index.search(query[None], min(count, len(self)), params=parameters)
        found = rows >= 0  # FAISS pads with -1
        return rows[found] + self.start, scores[found]


def neighbour_search(vectors: NDArray[np.float32]) -> Any:
    """A FAISS index for finding each vector's near neighbours, without trying every pair."""
    count, width = vectors.shape
    if count <= _MOST_FOR_ALL_PAIRS:
        index = faiss.IndexFlatIP(width)
    else:
        cells = int(math.sqrt(count))
        index = faiss.index_factory(width, f"IVF{cells},SQfp16", faiss.METRIC_INNER_PRODUCT)
        index.cp.max_points_per_centroid = 64
        index.nprobe = 4
        index.train(vectors)
    index.add(vectors)
    return index


class VectorIndex:
    def __init__(self, runs: tuple[_Run, ...] = ()) -> None:
        self._runs = runs

    def extended(self, vectors: list[NDArray[np.float16]]) -> "VectorIndex":
        if not vectors:
            return self
        run = _Run.of(sum(map(len, self._runs)), np.concatenate(vectors))
        return VectorIndex(append_run(self._runs, run, _Run.merged, _SMALL_RUN))

    def nearest(
        self, query: NDArray[np.float32], count: int, allowed: NDArray[np.bool_]
    ) -> NDArray[np.int64]:
        """Up to `count` allowed rows, best first."""
        if not self._runs:
            return np.empty(0, np.int64)
        found = [run.search(query, count, allowed) for run in self._runs]
        rows, scores = (np.concatenate(parts) for parts in zip(*found, strict=True))
        best: NDArray[np.int64] = rows[np.lexsort((rows, -scores))[:count]]
        return best

    def vectors(self, rows: NDArray[np.integer]) -> NDArray[np.float32]:
        if len(self._runs) == 1:
            return np.asarray(self._runs[0].index.reconstruct_batch(rows))
        result = np.empty((len(rows), self._runs[0].vectors.shape[1]), np.float32)
        for run in self._runs:
            inside = (rows >= run.start) & (rows < run.start + len(run))
            if inside.any():
                result[inside] = run.index.reconstruct_batch(rows[inside] - run.start)
        return result
