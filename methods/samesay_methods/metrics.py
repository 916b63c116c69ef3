"""Figures of merit for ranked results."""

from collections.abc import Collection, Sequence
from statistics import fmean

Rank = int | None
"""The place of the first right hit, from 1, or None if there is none."""


def first_right(found: Sequence[str], relevant: Collection[str]) -> Rank:
    return next((place for place, hit in enumerate(found, 1) if hit in relevant), None)


def precision_at(k: int, ranks: Sequence[Rank]) -> float:
    """The SOTM paper's P@K: the share of queries with a right entry in the top k."""
    return fmean(rank is not None and rank <= k for rank in ranks)


def mean_reciprocal_rank(ranks: Sequence[Rank]) -> float:
    return fmean(1 / rank if rank else 0 for rank in ranks)
