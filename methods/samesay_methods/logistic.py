"""Logistic and softmax models: applying them, and fitting them."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


def sigmoid(logits: ArrayLike) -> Floats:
    """In double precision, so that confident logits still give distinct probabilities."""
    return np.exp(-np.logaddexp(0, -np.asarray(logits, dtype=np.float64)))


def softmax(logits: Sequence[float]) -> list[float]:
    """For a few values, where NumPy's overhead would be most of the time."""
    highest = max(logits)
    weights = [math.exp(logit - highest) for logit in logits]
    total = sum(weights)
    return [weight / total for weight in weights]


def fit_logistic(
    features: Floats,
    labels: NDArray[np.bool_],
    importance: Floats,
    prior: Floats,
    l2_strength: float,
) -> Floats:
    """Weights for the log-odds that a row's label is true."""

    def loss(logits: Floats) -> tuple[float, Floats]:
        value = importance @ (np.logaddexp(0, logits) - labels * logits)
        return float(value), importance * (sigmoid(logits) - labels)

    return _minimise(loss, features, prior, l2_strength, lowest=None)


def fit_softmax(
    features: Floats,
    labels: NDArray[np.bool_],
    sizes: NDArray[np.int64],
    importance: Floats,
    prior: Floats,
    l2_strength: float,
) -> Floats:
    """Weights, none negative, that put a true row first in each run of `sizes` rows."""
    starts = sizes.cumsum() - sizes
    importance = importance * np.logical_or.reduceat(labels, starts)

    def loss(logits: Floats) -> tuple[float, Floats]:
        odds = np.exp(logits - np.maximum.reduceat(logits, starts).repeat(sizes))
        total, right = np.add.reduceat(odds, starts), np.add.reduceat(odds * labels, starts) + 1e-30
        slope = odds * (
            (importance / total).repeat(sizes) - labels * (importance / right).repeat(sizes)
        )
        return float(importance @ np.log(total / right)), slope

    centred = features - (np.add.reduceat(features, starts) / sizes[:, None]).repeat(sizes, axis=0)
    return _minimise(loss, centred, prior, l2_strength, lowest=0)


def _minimise(
    loss: Callable[[Floats], tuple[float, Floats]],
    features: Floats,
    prior: Floats,
    l2_strength: float,
    lowest: float | None,
) -> Floats:
    """`l2_strength` holds each weight to its prior, in units of its feature's spread."""
    from scipy.optimize import minimize

    spread = features.std(axis=0)
    spread[spread < 1e-9] = 1
    spread = np.maximum(spread, 0.05)  # or a feature that is seldom seen could take any weight
    scaled, start = features / spread, prior * spread

    def objective(weights: Floats) -> tuple[float, Floats]:
        value, slope = loss(scaled @ weights)
        drift = weights - start
        value += l2_strength * float(drift @ drift)
        return value, scaled.T @ slope + 2 * l2_strength * drift

    bounds = [(lowest, None)] * len(prior)
    fitted: Floats = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    fitted /= spread
    return fitted
