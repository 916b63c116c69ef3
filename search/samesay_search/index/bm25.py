"""BM25 over the live rows of one revision."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from samesay_methods import bm25
from samesay_methods.logistic import Floats
from samesay_search.index import maxscore
from samesay_search.index.columns import appended
from samesay_search.index.postings import EMPTY_RUN, Postings, Run, hashed, joined_runs, run_of
from samesay_search.index.top_k import Indices, Mask, TopK

EVERY_ROW = np.empty(0, np.int64)
"""As `owners`: each row stands for itself."""

_MOST_REMEMBERED = 20_000


class Documents(NamedTuple):
    """Rows of terms, inverted."""

    postings: Run
    lengths: maxscore.Lengths

    @classmethod
    def of(cls, documents: Sequence[Sequence[str]]) -> Self:
        return cls(run_of(documents), np.array(list(map(len, documents)), np.int32))

    @classmethod
    def joined(cls, parts: Sequence[Documents]) -> Self:
        runs, lengths = zip(*parts, strict=True)
        return cls(joined_runs(runs, list(map(len, lengths))), np.concatenate(lengths))


@dataclass(frozen=True)
class Bm25Index:
    """Any write changes every weight, so weights are worked out as postings are read."""

    postings: Postings
    dead: Postings  # of dead rows, to take from a term's count
    lengths: maxscore.Lengths
    row_count: int
    total_length: int
    _counts: dict[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, documents: Documents) -> Self:
        run, lengths = documents
        return cls(
            Postings.of(run), Postings.of(EMPTY_RUN), lengths, len(lengths), int(lengths.sum())
        )

    def advanced(self, added: Documents, removed: Documents) -> Bm25Index:
        return Bm25Index(
            self.postings.extended(added.postings, len(self.lengths)),
            self.dead.extended(removed.postings, 0),
            appended(self.lengths, added.lengths),
            self.row_count + len(added.lengths) - len(removed.lengths),
            self.total_length + int(added.lengths.sum()) - int(removed.lengths.sum()),
        )

    @property
    def mean_length(self) -> float:
        return self.total_length / max(self.row_count, 1)

    def count(self, term: str) -> int:
        """How many live rows hold a term."""
        if (count := self._counts.get(term)) is None:
            count = self.postings.counts([term]).item()
            if count and self.row_count < len(self.lengths):
                count -= self.dead.counts([term]).item()
            if count and len(self._counts) < _MOST_REMEMBERED:
                self._counts[term] = count
        return count

    def idf(self, term: str) -> float:
        return bm25.idf(self.count(term), self.row_count)

    def query(self, terms: Iterable[str]) -> Bm25Query:
        return Bm25Query(self, hashed(terms))


class Bm25Query:
    def __init__(self, index: Bm25Index, terms: Indices) -> None:
        runs = index.postings.runs
        # The full score is that of a row of average length with every term once.
        self.idfs, self.full_score = maxscore.idfs_of(runs, index.dead.runs, index.row_count, terms)
        self._arguments = runs, index.lengths, index.mean_length, terms, self.idfs

    def best(
        self,
        count: int,
        allowed: Mask,
        owners: Indices,
        max_saturation: float = bm25.MOST_SATURATION,
    ) -> TopK:
        """The best row of each of the `count` best owners. A lower bound is quicker, not exact."""
        return maxscore.search(*self._arguments, allowed, owners, count, max_saturation)

    def measure(self, rows: Indices) -> tuple[Floats, Mask]:
        return maxscore.measure(*self._arguments, rows)
