"""The two halves of BM25, with the SOTM paper's constants."""

import math

import numpy as np
from numpy.typing import NDArray

K1 = 2.0
B = 0.75


def idf(containing: int, total: int) -> float:
    """Stays positive however common the term is, so that small collections rank sensibly."""
    return math.log(1 + (total - containing + 0.5) / (containing + 0.5))


def saturation(
    counts: NDArray[np.float32], lengths: NDArray[np.float32], mean_length: float
) -> NDArray[np.float32]:
    """A term's share of its IDF in texts of these lengths that hold it this many times."""
    return counts * (K1 + 1) / (counts + K1 * (1 - B + B * lengths / mean_length))
