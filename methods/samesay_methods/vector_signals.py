"""What the vectors of a query's candidates say of each."""

import math

import numba
import numpy as np
from numpy.typing import NDArray

from samesay_methods.compiled import array, compiled, dot
from samesay_methods.cosine_scale import STANDARD, standardised
from samesay_methods.fusion import Vectors
from samesay_methods.logistic import Floats

VECTOR_SIGNALS = ("cosine", "centroid", "breadth", "reconstruction")

_SHARPNESS, _RIDGE = 2.0, 0.1
_MOST_RECONSTRUCTORS = 64
_SAME_DIRECTION = 0.995
_STANDARD_SPAN = STANDARD.same - STANDARD.unrelated
_SCALE = numba.types.UniTuple(numba.float64, 3)

type _Scale = tuple[float, float, float]


@compiled()
def _kernel(cosine: float, scale: _Scale) -> float:
    """The scale is applied as a straight line, which keeps the kernel positive definite."""
    unrelated, _, same = scale
    return math.exp(_SHARPNESS * _STANDARD_SPAN * (cosine - same) / (same - unrelated))


@compiled()
def _parts(phrasings: Vectors, cosines: Floats, asked: _Scale, stored: _Scale) -> Floats:
    """Each phrasing's weight when kernel ridge regression writes the query as their sum."""
    chosen = np.arange(len(cosines))
    if len(chosen) > _MOST_RECONSTRUCTORS:
        chosen = np.argsort(-cosines, kind="mergesort")[:_MOST_RECONSTRUCTORS]
    size = len(chosen)
    lower, solved = np.empty((size, size)), np.empty(size)
    for i in range(size):  # Cholesky's factor a row at a time, and the forward half of the solve
        solved[i] = _kernel(cosines[chosen[i]], asked)
        for j in range(i + 1):
            value = _kernel(dot(phrasings[chosen[i]], phrasings[chosen[j]]), stored)
            for k in range(j):
                value -= lower[i, k] * lower[j, k]
            lower[i, j] = value / lower[j, j] if j < i else math.sqrt(value + _RIDGE)
            solved[i] = solved[i] - lower[i, j] * solved[j] if j < i else solved[i] / lower[i, i]
    parts = np.zeros(len(cosines))
    for i in range(size - 1, -1, -1):
        for j in range(i + 1, size):
            solved[i] -= lower[j, i] * solved[j]
        parts[chosen[i]] = solved[i] = solved[i] / lower[i, i]
    return parts


@compiled(array("float32"), array("float32", 2), array("int64"), _SCALE, _SCALE)
def vector_signals(
    query: Vectors, phrasings: Vectors, edges: NDArray[np.int64], asked: _Scale, stored: _Scale
) -> tuple[Floats, Floats]:
    """A row for each signal, for candidates whose phrasings lie between `edges`, and each cosine.

    `breadth` is how widely an entry's own phrasings differ. `reconstruction` is its part when the
    query is written as a sum of the nearest phrasings. What candidates share then cancels, so it
    shows what sets one apart. All are on the standard scale, given the encoder's scales for a
    query with a stored text, and for two stored texts.
    """
    count, width = len(edges) - 1, len(query)
    cosines = np.empty(len(phrasings))
    for row in range(len(phrasings)):
        cosines[row] = dot(phrasings[row], query)
    parts, own_parts = _parts(phrasings, cosines, asked, stored), np.zeros(count)
    for row in range(len(phrasings)):
        cosines[row] = standardised(cosines[row], *asked)
    signals, centroids = np.zeros((4, count)), np.zeros((count, width), np.float32)
    for n in range(count):
        signals[0, n] = -1
        for row in range(edges[n], edges[n + 1]):
            signals[0, n] = max(signals[0, n], cosines[row])
            own_parts[n] += parts[row]
            for place in range(width):
                centroids[n, place] += phrasings[row, place]
        length = max(math.sqrt(dot(centroids[n], centroids[n])), 1e-9)
        for place in range(width):
            centroids[n, place] *= np.float32(1 / length)
        length /= edges[n + 1] - edges[n]
        mean_cosine = standardised(dot(centroids[n], query) * length, *asked)
        length = math.sqrt(max(standardised(length**2, *stored), 1e-3))
        signals[1, n], signals[2, n] = mean_cosine / length, 1 - length
    for n in range(count):
        for other in range(count):  # copies split one part between them
            is_near = abs(signals[1, n] - signals[1, other]) < 0.1
            if (
                is_near
                and standardised(dot(centroids[n], centroids[other]), *stored) > _SAME_DIRECTION
            ):
                signals[3, n] += own_parts[other]
    return signals, cosines
