"""BM25's loops over postings. The search is MaxScore, a window at a time.

Once enough rows score well, a row that holds only the commonest terms can't beat them. Those terms'
long lists are then no longer read, only searched for the rows that rarer terms bring up.
"""

import numpy as np
from numpy.typing import NDArray

from samesay_methods.bm25 import idf, saturation
from samesay_methods.compiled import array, compiled
from samesay_methods.logistic import Floats
from samesay_server.index.best import Best, Indices, Mask, filled, no_best, offer
from samesay_server.index.postings import RUNS, Runs, seek, spans

Lengths = NDArray[np.int32]

_WINDOW = 4_096
_CAUTION = 0.9  # below 1, more lists are read, and far fewer rows are left to look up
_STEPS_PER_SEEK = 12
_QUERY = RUNS, array("int32"), float, array("int64"), array("float64")


@compiled(RUNS, RUNS, array("int64"))
def containing(runs: Runs, dead: Runs, terms: Indices) -> Indices:
    """How many live rows hold each term."""
    counts = np.zeros(len(terms), np.int64)
    for sign, own in ((1, runs), (-1, dead)):
        for run in own:
            if len(run[0]):
                starts, stops = spans(run, terms)
                for n in range(len(terms)):
                    counts[n] += sign * (stops[n] - starts[n])
    return counts


@compiled(RUNS, RUNS, int, array("int64"))
def weigh(runs: Runs, dead: Runs, row_count: int, terms: Indices) -> tuple[Floats, float]:
    """Each term's IDF among the live rows, and their sum."""
    idfs = np.array([idf(count, row_count) for count in containing(runs, dead, terms)])
    return idfs, idfs.sum() + 1e-9


@compiled()
def _drop_hopeless(sums: Floats, touched: NDArray[np.uint32], found: int, least: float) -> int:
    kept = 0
    for number in range(found):
        place = touched[kept] = touched[number]
        is_kept = sums[place] >= least
        sums[place] *= is_kept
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
    optimism: float,
) -> Best:
    """`optimism` is the most that a term is taken to give, as a multiple of its IDF."""
    order, best = np.argsort(-idfs, kind="mergesort"), no_best(count, 0.0)
    terms, idfs, floors = terms[order], idfs[order], best[1]
    hope = np.zeros(len(terms) + 1)  # from each term on, the rarest first
    for n in range(len(terms) - 1, -1, -1):
        hope[n] = hope[n + 1] + optimism * idfs[n]
    sums, touched = np.zeros(_WINDOW), np.empty(_WINDOW + 1, np.uint32)
    essential = len(terms)
    for run in runs:
        _, _, rows, counts = run
        cursors, stops = spans(run, terms)
        while True:
            while essential > 1 and hope[essential - 1] < _CAUTION * floors[-1]:
                essential -= 1
            base, found = len(lengths), 0
            for n in range(essential):
                if cursors[n] < stops[n]:
                    base = min(base, rows[cursors[n]])
            if base == len(lengths):
                break
            sizes = lengths[base : base + _WINDOW]
            for n in range(len(terms)):
                if n >= essential:
                    found = _drop_hopeless(sums, touched, found, floors[-1] - hope[n])
                    if not found:
                        break
                start = cursors[n] if n < essential else seek(rows, cursors[n], stops[n], base)
                stop = cursors[n] = seek(
                    rows, start, min(stops[n], start + _WINDOW), base + _WINDOW
                )
                if n < essential or stop - start < _STEPS_PER_SEEK * found:
                    for at in range(np.uint64(start), np.uint64(stop)):
                        place = touched[found] = np.uint32(rows[at] - base)
                        if n < essential or sums[place]:
                            found += sums[place] == 0
                            sums[place] += idfs[n] * saturation(
                                counts[at], sizes[place], mean_length
                            )
                    continue
                for place in touched[:found]:
                    at = seek(rows, start, stop, base + place)
                    if at < stop and rows[at] == base + place:
                        sums[place] += idfs[n] * saturation(counts[at], sizes[place], mean_length)
            for place in touched[:found]:
                if sums[place] >= floors[-1] and allowed[base + place]:
                    offer(best, base + place, sums[place], owners)
                sums[place] = 0
    return filled(best)


@compiled(*_QUERY, array("int64"))
def measure(
    runs: Runs, lengths: Lengths, mean_length: float, terms: Indices, idfs: Floats, wanted: Indices
) -> tuple[Floats, Mask]:
    """For some rows, in order: their scores, and which of the terms each holds."""
    scores, holds = np.zeros(len(wanted)), np.zeros((len(wanted), len(terms)), np.bool_)
    for run in runs:
        _, _, rows, counts = run
        starts, stops = spans(run, terms)
        for n in range(len(terms)):
            at, stop = starts[n], stops[n]
            for place, row in enumerate(wanted):
                at = seek(rows, at, stop, row)
                if at == stop:
                    break
                if rows[at] == row:
                    scores[place] += idfs[n] * saturation(counts[at], lengths[row], mean_length)
                    holds[place, n] = True
    return scores, holds
