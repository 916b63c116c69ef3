"""Combines a query's signals into one logit for each candidate."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

Vectors = NDArray[np.float32]

CLOSE_CALL = 0.7
"""In logits: the runner-up is at least half as likely as the first."""
_SPARSE_COSINE, _CROWDED_COSINE = 0.3, 0.85


class Fusion(BaseModel, frozen=True):
    """Two sets of weights: where many entries crowd round a query, the encoder counts for less."""

    sparse: dict[str, float]
    crowded: dict[str, float]
    pair_model: float = 0
    pair_reach: float = (
        CLOSE_CALL  # how far behind the first, in logits, a rival is worth asking about
    )

    def logits(
        self, names: Sequence[str], signals: NDArray[np.float64], crowding: float
    ) -> list[float]:
        """From a row of signals for each name. Equal columns give equal logits, to the last bit."""
        sparse, crowded = self.sparse, self.crowded
        weights = [
            (sparse[name] + crowding * (crowded[name] - sparse[name]),) if name in sparse else (0,)
            for name in names
        ]
        logits: list[float] = np.add.reduce(signals * weights).tolist()
        return logits


def crowding_at(cosine: float) -> float:
    """From 0 to 1, given the cosine of the query's tenth nearest entry."""
    return min(max((cosine - _SPARSE_COSINE) / (_CROWDED_COSINE - _SPARSE_COSINE), 0), 1) ** 2


def unit(vectors: Vectors) -> Vectors:
    lengths = np.sqrt(np.vecdot(vectors, vectors))[..., None]
    return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)
