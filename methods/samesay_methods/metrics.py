"""Figures of merit for ranked results and for scored pairs."""

from collections.abc import Collection, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Metrics = dict[str, float | None]

Rank = int | None
"""The place of the first right hit, from 1, or None if there is none."""


class Outcome(NamedTuple):
    """How one labelled query fared."""

    answerable: bool
    rank: Rank
    score: float  # of the first hit
    decision: str


def first_right(found: Sequence[object], relevant: Collection[object]) -> Rank:
    return next((place for place, hit in enumerate(found, 1) if hit in relevant), None)


def precision_at(k: int, ranks: Sequence[Rank]) -> float:
    """The SOTM paper's P@K: the share of queries with a right entry in the top k."""
    return fmean(rank is not None and rank <= k for rank in ranks)


def mean_reciprocal_rank(ranks: Sequence[Rank]) -> float:
    return fmean(1 / rank if rank else 0 for rank in ranks)


def calibration_error(scores: Sequence[float], right: Sequence[bool], bins: int = 10) -> float:
    """The expected gap between score and accuracy, over bins of equal width."""
    gaps = [0.0] * bins
    for score, is_right in zip(scores, right, strict=True):
        gaps[min(int(score * bins), bins - 1)] += score - is_right
    return sum(map(abs, gaps)) / len(scores)


def decision_figures(outcomes: Sequence[Outcome]) -> Metrics:
    """How far decisions can be trusted. A figure is None where no query bears on it."""
    answerable = [outcome for outcome in outcomes if outcome.answerable]
    others = [outcome for outcome in outcomes if not outcome.answerable]
    return {
        "precision": _share([o.rank == 1 for o in outcomes if o.decision == "match"]),
        "coverage": _share([o.rank == 1 and o.decision == "match" for o in answerable]),
        "unanswerable_match": _share([o.decision == "match" for o in others]),
        "unanswerable_none": _share([o.decision == "none" for o in others]),
        "calibration_error": calibration_error(
            [o.score for o in outcomes], [o.rank == 1 for o in outcomes]
        ),
    }


def ranking_figures(outcomes: Sequence[Outcome]) -> Metrics:
    return rank_figures([outcome.rank for outcome in outcomes if outcome.answerable])


def rank_figures(ranks: Sequence[Rank]) -> Metrics:
    return {
        **{f"p_at_{k}": precision_at(k, ranks) if ranks else None for k in (1, 3, 5)},
        "mrr": mean_reciprocal_rank(ranks) if ranks else None,
    }


def _share(truths: Sequence[bool]) -> float | None:
    return fmean(truths) if truths else None


def pair_figures(
    scores: Sequence[float], labels: Sequence[float], threshold: float | None
) -> Metrics:
    """For labels of 0 and 1, or else Spearman's correlation for graded ones.

    With no threshold, each half of the pairs is judged by the one that suits the other half best.
    """
    from scipy.stats import rankdata

    values, truth = np.array(scores, np.float64), np.array(labels, np.float64)
    if not set(labels) <= {0, 1}:
        is_flat = np.ptp(values) == 0 or np.ptp(truth) == 0
        ranks = rankdata(values), rankdata(truth)
        return {"spearman": None if is_flat else float(np.corrcoef(*ranks)[0, 1])}
    same, is_odd = truth > 0, np.arange(len(truth)) % 2 > 0
    if threshold is None:
        even, odd = (_best_threshold(values[half], same[half]) for half in (~is_odd, is_odd))
        said = values >= np.where(is_odd, even, odd)
    else:
        said = values >= threshold
    positives, negatives = int(same.sum()), int((~same).sum())
    wins = float(rankdata(values)[same].sum()) - positives * (positives + 1) / 2
    return {
        "accuracy": float((said == same).mean()),
        "majority": max(positives, negatives) / len(same),
        "f1": 2 * int((said & same).sum()) / max(int(said.sum()) + positives, 1),
        "auc": wins / (positives * negatives) if positives and negatives else None,
    }


def _best_threshold(values: NDArray[np.float64], same: NDArray[np.bool_]) -> float:
    distinct, places = np.unique(values, return_inverse=True)
    gains = np.bincount(places, 1 - 2.0 * same).cumsum()  # of saying "no" up to each value
    cuts = [-np.inf, *(distinct[1:] + distinct[:-1]) / 2, np.inf]
    return float(cuts[int(np.argmax([0, *gains]))])
