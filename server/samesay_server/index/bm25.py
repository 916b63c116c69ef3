"""BM25 over the live rows of one revision."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from samesay_methods import bm25
from samesay_methods.logistic import Floats
from samesay_server.index import maxscore
from samesay_server.index.best import Best, Indices, Mask
from samesay_server.index.columns import appended
from samesay_server.index.postings import Postings, hashed

Documents = Iterable[Sequence[str]]

EVERY_ROW = np.empty(0, np.int64)
"""As `owners`: each row stands for itself."""


@dataclass(frozen=True)
class Bm25Index:
    """Any write changes every weight, so weights are worked out as postings are read."""

    postings: Postings = field(default_factory=Postings)
    dead: Postings = field(default_factory=Postings)  # of dead rows, to take from a term's count
    lengths: maxscore.Lengths = field(default_factory=lambda: np.empty(0, np.int32))
    row_count: int = 0
    total_length: int = 0
    _idfs: dict[str, float] = field(default_factory=dict)

    def advanced(self, added: Documents, removed: Documents) -> Bm25Index:
        (postings, sizes), (dead, gone) = self.postings.extended(added), self.dead.extended(removed)
        row_count = self.row_count + len(sizes) - len(gone)
        total_length = self.total_length + sum(sizes) - sum(gone)
        return Bm25Index(postings, dead, appended(self.lengths, sizes), row_count, total_length)

    @property
    def mean_length(self) -> float:
        return self.total_length / max(self.row_count, 1)

    def count(self, term: str) -> int:
        return int(maxscore.containing(self.postings.runs, self.dead.runs, hashed([term]))[0])

    def holds(self, term: str) -> bool:
        self.idf(term)
        return term in self._idfs

    def idf(self, term: str) -> float:
        if (known := self._idfs.get(term)) is None:
            known = bm25.idf(count := self.count(term), self.row_count)
            if count:  # or queries could grow the table without end
                self._idfs[term] = known
        return known

    def query(self, terms: Iterable[str]) -> Query:
        return Query(self, hashed(terms))


class Query:
    def __init__(self, index: Bm25Index, terms: Indices) -> None:
        runs = index.postings.runs
        # The full score is that of a row of average length with every term once.
        self.idfs, self.full_score = maxscore.weigh(runs, index.dead.runs, index.row_count, terms)
        self._arguments = runs, index.lengths, index.mean_length, terms, self.idfs

    def best(
        self, count: int, allowed: Mask, owners: Indices, optimism: float = bm25.MOST_SATURATION
    ) -> Best:
        """The best row of each of the `count` best owners. Less optimism is quicker, not exact."""
        return maxscore.search(*self._arguments, allowed, owners, count, optimism)

    def measure(self, rows: Indices) -> tuple[Floats, Mask]:
        return maxscore.measure(*self._arguments, rows)
