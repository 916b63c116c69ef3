"""The two halves of BM25, with the SOTM paper's constants."""

import math

from samesay_methods.compiled import compiled

K1 = 2.0
B = 0.75
MOST_SATURATION = K1 + 1


@compiled(int, int)
def idf(containing: int, total: int) -> float:
    """Stays positive however common the term is, so that small collections rank sensibly."""
    return math.log(1 + (total - containing + 0.5) / (containing + 0.5))


@compiled(float, float, float)
def saturation(count: float, length: float, mean_length: float) -> float:
    """A term's share of its IDF in a text of this length that holds it this many times."""
    return count * (K1 + 1) / (count + K1 * (1 - B + B * length / mean_length))
