"""Turns log-odds into probabilities."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def sigmoid(logits: ArrayLike) -> NDArray[np.float64]:
    """In double precision, so that confident logits still give distinct probabilities."""
    return np.exp(-np.logaddexp(0, -np.asarray(logits, dtype=np.float64)))
