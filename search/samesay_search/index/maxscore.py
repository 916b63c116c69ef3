"""BM25's loops over postings. The search is MaxScore (Turtle and Flood, 1995), a window at a time.

Once enough rows score well, a row that holds only the commonest terms can't beat them. Those terms
are then "non-essential": their long lists are only searched for rows that the others bring up.
"""

import numpy as np
from numpy.typing import NDArray

from samesay_methods.bm25 import idf, saturation
from samesay_methods.compiled import array, compiled
from samesay_methods.logistic import Floats
from samesay_search.index.postings import RUNS, Run, Runs, document_frequencies, seek, spans
from samesay_search.index.top_k import Indices, Mask, TopK, empty_top, filled, offer

Lengths = NDArray[np.int32]
Places = NDArray[np.uint32]

_WINDOW = 4_096
_ESSENTIAL_MARGIN = 0.9  # below 1, more lists are read, and far fewer rows are left to look up
_STEPS_PER_SEEK = 12
_QUERY = RUNS, array("int32"), float, array("int64"), array("float64")


@compiled(RUNS, RUNS, int, array("int64"))
def idfs_of(runs: Runs, dead: Runs, row_count: int, terms: Indices) -> tuple[Floats, float]:
    """Each term's IDF among the live rows, and their sum."""
    every, gone = document_frequencies(runs, terms), document_frequencies(dead, terms)
    idfs = np.array([idf(every[n] - gone[n], row_count) for n in range(len(terms))])
    return idfs, idfs.sum() + 1e-9


@compiled()
def _max_scores(idfs: Floats, max_saturation: float) -> Floats:
    """The most that each term and those after it can add to a row's score."""
    bounds = np.zeros(len(idfs) + 1)
    for n in range(len(idfs) - 1, -1, -1):
        bounds[n] = bounds[n + 1] + max_saturation * idfs[n]
    return bounds


@compiled()
def _first_row(run: Run, cursors: Indices, stops: Indices, essential: int) -> int:
    """The next row that holds an essential term, or -1."""
    first = -1
    for n in range(essential):
        if cursors[n] < stops[n] and (first < 0 or run[2][cursors[n]] < first):
            first = run[2][cursors[n]]
    return first


@compiled()
def _prune(scores: Floats, touched: Places, found: int, least: float) -> int:
    """Drops the window's rows that score less than this, and returns how many are left."""
    kept = 0
    for number in range(found):
        place = touched[kept] = touched[number]
        is_kept = scores[place] >= least
        scores[place] *= is_kept
        kept += is_kept
    return kept


@compiled(*_QUERY, array("boolean"), array("int64"), int, float)
def search(
    runs: Runs,
    lengths: Lengths,
    mean_length: float,
    terms: Indices,
    idfs: Floats,
    allowed: Mask,
    owners: Indices,
    count: int,
    max_saturation: float,
) -> TopK:
    """`max_saturation` is the most that a term is taken to give, as a multiple of its IDF."""
    rarest_first, top = np.argsort(-idfs, kind="mergesort"), empty_top(count, 0.0)
    terms, idfs = terms[rarest_first], idfs[rarest_first]
    max_scores, essential = _max_scores(idfs, max_saturation), len(terms)
    scores, touched = np.zeros(_WINDOW), np.empty(_WINDOW + 1, np.uint32)
    for run in runs:
        _, _, rows, tfs = run
        cursors, stops = spans(run, terms)
        while True:
            threshold = top[1][-1]
            while essential > 1 and max_scores[essential - 1] < _ESSENTIAL_MARGIN * threshold:
                essential -= 1
            base, found = _first_row(run, cursors, stops, essential), 0
            if base < 0:
                break
            sizes = lengths[base : base + _WINDOW]
            for n in range(len(terms)):
                start = cursors[n]
                if n >= essential:
                    found = _prune(scores, touched, found, threshold - max_scores[n])
                    if not found:
                        break
                    start = seek(rows, start, stops[n], base)
                stop = cursors[n] = seek(
                    rows, start, min(stops[n], start + _WINDOW), base + _WINDOW
                )
                if n >= essential and stop - start >= _STEPS_PER_SEEK * found:
                    for place in touched[:found]:  # a long list, in which few rows are wanted
                        at = seek(rows, start, stop, base + place)
                        if at < stop and rows[at] == base + place:
                            tf = tfs[at]
                            scores[place] += idfs[n] * saturation(tf, sizes[place], mean_length)
                    continue
                for at in range(np.uint64(start), np.uint64(stop)):
                    place = touched[found] = np.uint32(rows[at] - base)
                    if n < essential or scores[place]:
                        found += scores[place] == 0
                        scores[place] += idfs[n] * saturation(tfs[at], sizes[place], mean_length)
            for place in touched[:found]:
                if scores[place] >= top[1][-1] and allowed[base + place]:
                    offer(top, base + place, scores[place], owners)
                scores[place] = 0
    return filled(top)


@compiled(*_QUERY, array("int64"))
def measure(
    runs: Runs, lengths: Lengths, mean_length: float, terms: Indices, idfs: Floats, wanted: Indices
) -> tuple[Floats, Mask]:
    """For some rows, in order: their scores, and which of the terms each holds."""
    scores, holds = np.zeros(len(wanted)), np.zeros((len(wanted), len(terms)), np.bool_)
    for run in runs:
        _, _, rows, tfs = run
        starts, stops = spans(run, terms)
        for n in range(len(terms)):
            at, stop = starts[n], stops[n]
            for place, row in enumerate(wanted):
                at = seek(rows, at, stop, row)
                if at == stop:
                    break
                if rows[at] == row:
                    scores[place] += idfs[n] * saturation(tfs[at], lengths[row], mean_length)
                    holds[place, n] = True
    return scores, holds
