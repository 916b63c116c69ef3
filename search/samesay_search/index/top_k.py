"""A short list of the best rows so far, for compiled searches to fill."""

import numpy as np
from numpy.typing import NDArray

from samesay_methods.compiled import compiled
from samesay_methods.logistic import Floats

Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]
TopK = tuple[Indices, Floats]
"""Rows and their scores, best first. Of equal ones, the older comes first."""


@compiled()
def empty_top(count: int, floor: float) -> TopK:
    return np.full(count, -1), np.full(count, floor)


@compiled()
def offer(best: TopK, row: int, score: float, owners: Indices) -> None:
    """Keeps one row for each owner, or with no owners any rows."""
    rows, scores = best
    place = len(rows) - 1
    for other in range(place if len(owners) else 0):
        if rows[other] < 0 or owners[rows[other]] == owners[row]:
            place = other
            break
    if score < scores[place] or (score == scores[place] and row > rows[place]):
        return
    while place and (
        score > scores[place - 1] or (score == scores[place - 1] and row < rows[place - 1])
    ):
        rows[place], scores[place] = rows[place - 1], scores[place - 1]
        place -= 1
    rows[place], scores[place] = row, score


@compiled()
def filled(best: TopK) -> TopK:
    count = np.count_nonzero(best[0] >= 0)
    return best[0][:count], best[1][:count]
