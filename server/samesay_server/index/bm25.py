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


class Search:
    """Figures for every row. They are 0 for a row that is dead or has none of the terms."""

    def __init__(self, terms: list[Term], row_count: int) -> None:
        rows, weights, self._idfs = zip(*terms, strict=True)
        self._sizes = list(map(len, rows))
        self._rows = np.concatenate(rows, dtype=np.intp)
        self._row_count = row_count
        self.scores = self._totals(np.concatenate(weights, dtype=np.float64))
        self.full_score: float = sum(self._idfs)  # of a row of average length with every term once

    def coverage(self) -> NDArray[np.float64]:
        """The share of the terms, by IDF, that a row holds."""
        return self._totals(np.repeat(np.array(self._idfs) / self.full_score, self._sizes))

    def _totals(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        totals = np.bincount(self._rows, values, minlength=self._row_count)
        return totals.astype(np.float64, copy=False)  # with no postings, NumPy gives integers


class Bm25Index:
    """Any write changes every weight, so a term's weights are worked out when first asked for."""

    def __init__(self, postings: Postings, live: NDArray[np.bool_]) -> None:
        self.postings = postings
        self._live = live
        self._row_count = int(np.count_nonzero(live))
        self.mean_length = float(postings.lengths.sum(where=live)) / max(self._row_count, 1)
        self._terms: dict[str, Term] = {}
        nothing = postings.lengths[:0]
        self._unknown = Term(nothing, nothing.astype(np.float32), bm25.idf(0, self._row_count))

    def term(self, term: str) -> Term:
        return self._terms.get(term) or self._weigh(term)

    def count(self, term: str) -> int:
        return len(self.term(term).rows)

    def rarity(self, term: str) -> float:
        """A term's IDF, as a share of the highest that there can be."""
        return self.term(term).idf / self._unknown.idf

    def search(self, terms: Iterable[str]) -> "Search":
        return Search([self._unknown._replace(idf=1e-9), *map(self.term, terms)], len(self._live))

    def _weigh(self, term: str) -> Term:
        rows = self.postings.rows(term)
        rows = rows[self._live[rows]]
        if not len(rows):
            return self._unknown  # not kept, or queries could grow the table without end
        edges = np.flatnonzero(np.concatenate(([True], rows[1:] != rows[:-1], [True])))
        rows, counts = rows[edges[:-1]], (edges[1:] - edges[:-1]).astype(np.float32)
        lengths = self.postings.lengths[rows].astype(np.float32)
        idf = bm25.idf(len(rows), self._row_count)
        found = Term(rows, idf * bm25.saturation(counts, lengths, self.mean_length), idf)
        self._terms[term] = found
        return found
