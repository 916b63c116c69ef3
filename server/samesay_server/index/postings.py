"""Which rows hold a term, and how often."""

import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from samesay_server.index.runs import append_run

Rows = NDArray[np.int32]

_SMALL_RUN = 4_096


@dataclass(frozen=True, slots=True)
class _Run:
    """Postings in order of term, then of row. A row stands once for each time it has the term."""

    terms: NDArray[np.int64]
    starts: NDArray[np.int64]
    rows: Rows

    @classmethod
    def of(cls, terms: NDArray[np.int64], rows: Rows) -> Self:
        order = np.argsort(terms, kind="stable")
        terms = terms[order]
        starts = np.flatnonzero(np.concatenate(([True], terms[1:] != terms[:-1])))
        return cls(terms[starts], np.append(starts, len(terms)), rows[order])

    def __len__(self) -> int:
        return len(self.rows)

    def merged(self, later: "_Run") -> "_Run":
        terms = [np.repeat(run.terms, np.diff(run.starts)) for run in (self, later)]
        return _Run.of(np.concatenate(terms), np.concatenate((self.rows, later.rows)))

    def find(self, term: int) -> Rows:
        place = self.terms.searchsorted(term)
        if place == len(self.terms) or self.terms[place] != term:
            return self.rows[:0]
        return self.rows[self.starts[place] : self.starts[place + 1]]


class Postings:
    """A term is known by its 64-bit hash, which saves keeping a vocabulary."""

    def __init__(self, runs: tuple[_Run, ...] = (), lengths: Rows | None = None) -> None:
        self._runs = runs
        self.lengths = np.empty(0, np.int32) if lengths is None else lengths

    def extended(self, documents: Iterable[Sequence[str]]) -> "Postings":
        """With one more row for each document."""
        hashes, sizes = array.array("q"), []
        for terms in documents:
            hashes.extend(map(hash, terms))
            sizes.append(len(terms))
        lengths = np.concatenate((self.lengths, np.array(sizes, np.int32)))
        if not hashes:
            return Postings(self._runs, lengths)
        rows = np.repeat(np.arange(len(self.lengths), len(lengths), dtype=np.int32), sizes)
        run = _Run.of(np.frombuffer(hashes, np.int64), rows)
        return Postings(append_run(self._runs, run, _Run.merged, _SMALL_RUN), lengths)

    def rows(self, term: str) -> Rows:
        """In order, dead rows included, and repeated as often as they hold the term."""
        found = [run.find(hash(term)) for run in self._runs]
        return found[0] if len(found) == 1 else np.concatenate([self.lengths[:0], *found])
