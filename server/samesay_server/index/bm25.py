"""BM25 over the live rows of one revision."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samesay_methods import bm25
from samesay_server.index.postings import Postings, Rows


class Term(NamedTuple):
    rows: Rows
    weights: NDArray[np.float32]
    idf: float


class Bm25Index:
    """Any write changes every weight, so a term's weights are worked out when first asked for."""

    def __init__(self, postings: Postings, live: NDArray[np.bool_]) -> None:
        self.postings = postings
        self._live = live
        self._row_count = int(np.count_nonzero(live))
        self._mean_length = float(postings.lengths.sum(where=live)) / max(self._row_count, 1)
        self._terms: dict[str, Term] = {}
        nothing = postings.lengths[:0]
        self._unknown = Term(nothing, nothing.astype(np.float32), bm25.idf(0, self._row_count))

    def term(self, term: str) -> Term:
        return self._terms.get(term) or self._weigh(term)

    def scores(self, terms: Iterable[str]) -> NDArray[np.float64]:
        """A score for every row: 0 for those that are dead or have none of the terms."""
        rows, weights, _ = zip(self._unknown, *map(self.term, terms), strict=True)
        totals = np.bincount(
            np.concatenate(rows, dtype=np.intp),
            np.concatenate(weights, dtype=np.float64),
            minlength=len(self._live),
        )
        return totals.astype(np.float64, copy=False)  # with no postings, NumPy gives integers

    def _weigh(self, term: str) -> Term:
        rows = self.postings.rows(term)
        rows = rows[self._live[rows]]
        if not len(rows):
            return self._unknown  # not kept, or queries could grow the table without end
        edges = np.flatnonzero(np.concatenate(([True], rows[1:] != rows[:-1], [True])))
        rows, counts = rows[edges[:-1]], (edges[1:] - edges[:-1]).astype(np.float32)
        lengths = self.postings.lengths[rows].astype(np.float32)
        idf = bm25.idf(len(rows), self._row_count)
        found = Term(rows, idf * bm25.saturation(counts, lengths, self._mean_length), idf)
        self._terms[term] = found
        return found
