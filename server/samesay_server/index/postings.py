"""Which rows hold a term, and how often.

Postings are a few immutable runs, each far larger than the next, so a write rebuilds little.
"""

import array
from collections.abc import Iterable, Sequence

import numba
import numpy as np
from numpy.typing import NDArray

from samesay_methods.compiled import compiled
from samesay_server.index.best import Indices

Run = tuple[Indices, Indices, NDArray[np.int32], NDArray[np.uint16]]
"""Terms in order, where each one's postings start, and those postings' rows and counts."""
Runs = tuple[Run, ...]

_MOST_RUNS = 4  # always this many, some empty, so that compiled code has one type to take
_RATIO = 12
_SMALL_RUN = 4_096
_NO_RUN: Run = (
    np.empty(0, np.int64),
    np.zeros(1, np.int64),
    np.empty(0, np.int32),
    np.empty(0, np.uint16),
)
RUN = numba.typeof(_NO_RUN)
RUNS = numba.typeof((_NO_RUN,) * _MOST_RUNS)


def hashed(terms: Iterable[str]) -> Indices:
    """A term is known by its 64-bit hash, which saves keeping a vocabulary."""
    return np.array(list(map(hash, terms)), np.int64)


@compiled()
def seek(values: NDArray[np.integer], start: int, stop: int, wanted: int) -> int:
    """The first place from `start` whose value is no less than the wanted one."""
    size = stop - start
    while size > 1:  # with no branch on the values, which a CPU could not predict
        half = size >> 1
        start += half * (values[np.uint64(start + half - 1)] < wanted)
        size -= half
    return start + (size == 1 and values[start] < wanted)


@compiled()
def spans(run: Run, wanted: Indices) -> tuple[Indices, Indices]:
    """Where each term's postings start and stop."""
    terms, edges, _, _ = run
    starts, stops = np.zeros(len(wanted), np.int64), np.zeros(len(wanted), np.int64)
    for n in range(len(wanted)):
        place = seek(terms, 0, len(terms), wanted[n])
        if place < len(terms) and terms[place] == wanted[n]:
            starts[n], stops[n] = edges[place], edges[place + 1]
    return starts, stops


@compiled(RUNS, int)
def _rows_with(runs: Runs, term: int) -> Indices:
    found = np.empty(0, np.int64)
    for run in runs:
        starts, stops = spans(run, np.array([term]))
        if starts[0] < stops[0]:
            found = np.concatenate((found, run[2][starts[0] : stops[0]]))
    return found


@compiled(RUN, RUN, nogil=True)
def _merged(first: Run, later: Run) -> Run:
    most, size = len(first[0]) + len(later[0]), len(first[2]) + len(later[2])
    terms, starts = np.empty(most, np.int64), np.zeros(most + 1, np.int64)
    rows, counts = np.empty(size, np.int32), np.empty(size, np.uint16)
    places, made, size = np.zeros(2, np.int64), 0, 0
    while places[0] < len(first[0]) or places[1] < len(later[0]):
        is_first = places[1] == len(later[0]) or (
            places[0] < len(first[0]) and first[0][places[0]] < later[0][places[1]]
        )
        terms[made] = first[0][places[0]] if is_first else later[0][places[1]]
        for side, run in enumerate((first, later)):
            if places[side] < len(run[0]) and run[0][places[side]] == terms[made]:
                for place in range(run[1][places[side]], run[1][places[side] + 1]):
                    rows[size], counts[size] = run[2][place], run[3][place]
                    size += 1
                places[side] += 1
        made += 1
        starts[made] = size
    return terms[:made], starts[: made + 1], rows, counts


def _run_of(terms: Indices, rows: NDArray[np.int32]) -> Run:
    order = np.argsort(terms, kind="stable")
    terms, rows = terms[order], rows[order]
    is_new_term = np.concatenate(([True], terms[1:] != terms[:-1]))
    firsts = np.flatnonzero(is_new_term | np.concatenate(([True], rows[1:] != rows[:-1])))
    counts = np.diff(firsts, append=len(rows)).clip(max=2**16 - 1).astype(np.uint16)
    starts = np.append(np.flatnonzero(is_new_term[firsts]), len(firsts))
    return terms[is_new_term], starts, rows[firsts], counts


class Postings:
    def __init__(self, runs: Runs = (), row_count: int = 0) -> None:
        self._filled = runs
        self._row_count = row_count
        self.runs = runs + (_NO_RUN,) * (_MOST_RUNS - len(runs))

    def extended(self, documents: Iterable[Sequence[str]]) -> tuple[Postings, list[int]]:
        """With one more row for each document, and the documents' lengths."""
        hashes, sizes = array.array("q"), []
        for terms in documents:
            hashes.extend(map(hash, terms))
            sizes.append(len(terms))
        runs, count = self._filled, self._row_count + len(sizes)
        if hashes:
            rows = np.arange(self._row_count, count, dtype=np.int32).repeat(sizes)
            run = _run_of(np.frombuffer(hashes, np.int64), rows)
            while runs and (
                len(runs) == _MOST_RUNS or len(runs[-1][2]) < max(_SMALL_RUN, _RATIO * len(run[2]))
            ):
                runs, run = runs[:-1], _merged(runs[-1], run)
            runs = (*runs, run)
        return Postings(runs, count), sizes

    def rows(self, term: str) -> Indices:
        """In order, dead rows included."""
        return _rows_with(self.runs, hash(term))
