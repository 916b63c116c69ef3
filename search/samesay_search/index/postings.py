"""Which rows hold a term, and how often.

Postings are a few immutable runs, each far larger than the next, so a write merges little.
"""

import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from samesay_methods.compiled import array as array_type
from samesay_methods.compiled import compiled
from samesay_search.index.columns import offsets_of
from samesay_search.index.top_k import Indices, Mask

Run = tuple[Indices, Indices, NDArray[np.int32], NDArray[np.uint16]]
"""Terms in order, where each one's postings start, and those postings' rows and counts."""

Runs = tuple[Run, ...]

_RUNS = 4  # always this many, some empty, so that compiled code has one type to take
_MERGE_RATIO = 12
_SMALL_RUN = 4_096

EMPTY_RUN: Run = (
    np.empty(0, np.int64),
    np.zeros(1, np.int64),
    np.empty(0, np.int32),
    np.empty(0, np.uint16),
)
RUN = numba.typeof(EMPTY_RUN)
RUNS = numba.typeof((EMPTY_RUN,) * _RUNS)


def hashed(terms: Iterable[str]) -> Indices:
    """A term is known by a 64-bit hash that is the same in every process."""
    return np.frombuffer(array.array("Q", map(xxh3_64_intdigest, map(str.encode, terms))), np.int64)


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


@compiled(RUNS, array_type("int64"))
def document_frequencies(runs: Runs, terms: Indices) -> Indices:
    """How many rows hold each term."""
    counts = np.zeros(len(terms), np.int64)
    for run in runs:
        starts, stops = spans(run, terms)
        for n in range(len(terms)):
            counts[n] += stops[n] - starts[n]
    return counts


@compiled(RUNS, int)
def _rows_with(runs: Runs, term: int) -> Indices:
    found = np.empty(0, np.int64)
    for run in runs:
        starts, stops = spans(run, np.array([term]))
        if starts[0] < stops[0]:
            found = np.concatenate((found, run[2][starts[0] : stops[0]]))
    return found


@compiled(RUN, RUN)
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


def run_of(documents: Sequence[Sequence[str]]) -> Run:
    """With a row for each document, from 0."""
    terms = hashed([term for document in documents for term in document])
    if not len(terms):
        return EMPTY_RUN
    rows = np.arange(len(documents), dtype=np.int32).repeat(list(map(len, documents)))
    order = np.argsort(terms, kind="stable")
    terms, rows = terms[order], rows[order]
    is_new_term = np.concatenate(([True], terms[1:] != terms[:-1]))
    firsts = np.flatnonzero(is_new_term | np.concatenate(([True], rows[1:] != rows[:-1])))
    counts = np.minimum(np.append(firsts[1:], len(rows)) - firsts, 2**16 - 1).astype(np.uint16)
    starts = np.append(np.flatnonzero(is_new_term[firsts]), len(firsts))
    return terms[is_new_term], starts, rows[firsts], counts


def _shifted(run: Run, first_row: int) -> Run:
    return run[0], run[1], run[2] + np.int32(first_row), run[3]


def joined_runs(runs: Sequence[Run], row_counts: Sequence[int]) -> Run:
    """One run, in which each one's rows follow those of the one before."""

    def merged(parts: Sequence[Run]) -> Run:
        if len(parts) == 1:
            return parts[0]
        # Halves of equal size, so that a large first run is copied once.
        sizes = offsets_of([len(part[2]) for part in parts])
        half = min(max(int(sizes.searchsorted(sizes[-1] // 2)), 1), len(parts) - 1)
        return _merged(merged(parts[:half]), merged(parts[half:]))

    firsts = offsets_of(row_counts).tolist()
    filled = [_shifted(run, first) for run, first in zip(runs, firsts, strict=False) if len(run[2])]
    return merged(filled) if filled else EMPTY_RUN


def kept_rows(run: Run, mask: Mask) -> Run:
    """Only the rows that the mask keeps, numbered from 0 again."""
    terms, edges, rows, counts = run
    if not len(rows):
        return run
    is_kept = mask[rows]
    sizes = np.add.reduceat(is_kept, edges[:-1], dtype=np.int64)
    numbers = np.cumsum(mask, dtype=np.int32) - 1
    return terms[sizes > 0], offsets_of(sizes[sizes > 0]), numbers[rows[is_kept]], counts[is_kept]


@dataclass(frozen=True, slots=True)
class Postings:
    """The first run is a snapshot's, which workers share, so it is never merged with others."""

    runs: Runs

    @classmethod
    def of(cls, run: Run) -> Postings:
        return cls((run, *[EMPTY_RUN] * (_RUNS - 1)))

    def extended(self, run: Run, first_row: int) -> Postings:
        if not len(run[2]):
            return self
        run, later = _shifted(run, first_row), [own for own in self.runs[1:] if len(own[2])]
        while later and (
            len(later) == _RUNS - 1
            or len(later[-1][2]) < max(_SMALL_RUN, _MERGE_RATIO * len(run[2]))
        ):
            run = _merged(later.pop(), run)
        return Postings((self.runs[0], *later, run, *[EMPTY_RUN] * _RUNS)[:_RUNS])

    def counts(self, terms: Iterable[str]) -> Indices:
        """How many rows hold each term, dead rows included."""
        return document_frequencies(self.runs, hashed(terms))

    def rows(self, term: str) -> Indices:
        """In order, dead rows included."""
        return _rows_with(self.runs, hashed([term]).item())
