"""Figures of merit for ranked results."""

from collections.abc import Collection, Sequence
from statistics import fmean
from typing import NamedTuple

Rank = int | None
"""The place of the first right hit, from 1, or None if there is none."""


class Outcome(NamedTuple):
    """How one labelled query fared."""

    answerable: bool
    rank: Rank
    score: float  # of the first hit
    decision: str


def first_right(found: Sequence[str], relevant: Collection[str]) -> Rank:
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


def decision_figures(outcomes: Sequence[Outcome]) -> dict[str, float | None]:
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


def ranking_figures(outcomes: Sequence[Outcome]) -> dict[str, float | None]:
    ranks = [outcome.rank for outcome in outcomes if outcome.answerable]
    return {
        **{f"p_at_{k}": precision_at(k, ranks) if ranks else None for k in (1, 3, 5)},
        "mrr": mean_reciprocal_rank(ranks) if ranks else None,
    }


def _share(truths: Sequence[bool]) -> float | None:
    return fmean(truths) if truths else None
