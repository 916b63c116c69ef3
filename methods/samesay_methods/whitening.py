"""A linear map of sentence vectors that shrinks the directions in which paraphrases differ."""

import base64
import functools

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from samesay_methods.fusion import Vectors, unit

_DIRECTIONS = 96
_SHRINKAGE = 0.5
_STORED = np.dtype("<f2")


class Whitening(BaseModel, frozen=True):
    """x becomes (x - mean)(I - AᵀA). `packed` is the mean and then A's rows, in base64."""

    width: int
    packed: str

    def __call__(self, vectors: Vectors) -> Vectors:
        mean, axes = _unpack(self.packed, self.width)
        centred = vectors - mean
        return unit(centred - centred @ axes.T @ axes)


def fit_whitening(vectors: Vectors, groups: NDArray[np.int64]) -> Whitening:
    """From vectors whose equal `groups` say the same. Half of the spread is taken as uniform."""
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    sums = np.zeros((len(sizes), vectors.shape[1]))
    np.add.at(sums, groups, vectors)
    residuals = vectors - (sums / sizes[:, None])[groups]
    spreads, axes = np.linalg.eigh(residuals.T @ residuals)
    spreads = (1 - _SHRINKAGE) * spreads + _SHRINKAGE * spreads.mean() + 1e-9
    kept = min(_DIRECTIONS, len(spreads) // 2)
    scales = np.sqrt(spreads[:-kept].mean() / spreads[-kept:])
    rows = np.vstack((vectors.mean(axis=0), (axes[:, -kept:] * np.sqrt(np.abs(1 - scales))).T))
    packed = base64.b64encode(rows.astype(_STORED).tobytes()).decode()
    return Whitening(width=vectors.shape[1], packed=packed)


@functools.lru_cache(maxsize=256)
def _unpack(packed: str, width: int) -> tuple[Vectors, Vectors]:
    rows = np.frombuffer(base64.b64decode(packed), _STORED).reshape(-1, width).astype(np.float32)
    return rows[0], rows[1:]
