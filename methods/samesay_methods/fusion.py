"""Combines a query's signals into one logit for each candidate."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

Signals = Mapping[str, NDArray[np.floating]]
Vectors = NDArray[np.float32]

_SPARSE_COSINE, _CROWDED_COSINE = 0.3, 0.85
_SHARPNESS, _RIDGE = 2.0, 0.1
_MOST_RECONSTRUCTORS = 64
_SAME_DIRECTION = 0.995


class Fusion(BaseModel, frozen=True):
    """Two sets of weights: where many entries crowd round a query, the encoder counts for less."""

    sparse: dict[str, float]
    crowded: dict[str, float]
    pair_model: float = 0

    def logits(self, signals: Signals, crowding: float) -> NDArray[np.float64]:
        weights = [
            weight + crowding * (self.crowded[name] - weight)
            for name, weight in self.sparse.items()
        ]
        columns = np.array([signals[name] for name in self.sparse], np.float64)
        logits: NDArray[np.float64] = (np.array(weights)[:, None] * columns).sum(axis=0)
        return logits


def crowding_at(cosine: float) -> float:
    """From 0 to 1, given the cosine of the query's tenth nearest entry."""
    return min(max((cosine - _SPARSE_COSINE) / (_CROWDED_COSINE - _SPARSE_COSINE), 0), 1) ** 2


def unit(vectors: Vectors) -> Vectors:
    lengths = np.sqrt(np.vecdot(vectors, vectors))[..., None]
    return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)


def vector_signals(
    query: Vectors, phrasings: Vectors, cosines: Vectors, firsts: NDArray[np.int64]
) -> dict[str, NDArray[np.floating]]:
    """For candidates whose runs of phrasings start at `firsts`.

    `reconstruction` is each candidate's part when kernel ridge regression writes the query as a
    sum of the nearest phrasings. What candidates share cancels, so it shows what sets one apart.
    """
    count = len(firsts)
    owners, means = np.arange(count), phrasings
    if count < len(phrasings):
        sizes = np.diff(firsts, append=len(phrasings))
        owners = owners.repeat(sizes)
        shares = (owners == np.arange(count)[:, None]) / sizes[:, None]
        means = shares.astype(np.float32) @ phrasings
    centroids = unit(means)
    nearest = np.argsort(-cosines, kind="stable")[:_MOST_RECONSTRUCTORS]
    basis = phrasings[nearest]
    kernel = _kernel(basis @ basis.T) + _RIDGE * np.eye(len(basis), dtype=np.float32)
    parts = np.bincount(owners[nearest], np.linalg.solve(kernel, _kernel(cosines[nearest])), count)
    copies = centroids @ centroids.T > _SAME_DIRECTION  # they split one part between them
    return {
        "cosine": np.maximum.reduceat(cosines, firsts),
        "centroid": np.vecdot(centroids, query),
        "breadth": 1 - np.vecdot(centroids, means),  # how widely an entry's own phrasings differ
        "reconstruction": (copies * parts).sum(axis=1),
    }


def _kernel(cosines: Vectors) -> Vectors:
    return np.asarray(np.exp(_SHARPNESS * (cosines - 1)))
