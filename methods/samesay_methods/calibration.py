"""Turns what is known of the first hit into probabilities, and those into a decision."""

import bisect
import itertools
import math
import operator
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from samesay_methods.logistic import Floats

Evidence = Mapping[str, float]

DEFAULT_PRECISION = 0.9
PRECISIONS = (0.8, 0.85, 0.88, 0.9, 0.92, 0.94, 0.95, 0.96, 0.97, 0.98, 0.99)
DOUBTFUL = 0.45
"""The most that a hit with a conflict scores. Every threshold is higher."""

_SCORES = [percent / 100 for percent in range(50, 100)]
_RISES = [step / 10 for step in range(21)]
# A strong rival among unrelated entries: about one in ten has a higher cosine, and it shares no
# word with the query. The cosines are standard ones.
_UNRELATED = {
    "cosine": 0.4,
    "centroid": 0.4,
    "reconstruction": 0.27,  # of a lone phrasing at that cosine
    "character_lead": 1.0,  # which any lone entry has, since it is relative to the best candidate
    "pair_model": -10.0,
}


class Decisions(NamedTuple):
    """For each of some labelled queries, its first hit's score, its density and its outcome."""

    scores: Floats
    densities: Floats
    right: NDArray[np.bool_]


class Threshold(BaseModel, frozen=True):
    """The score that a match needs.

    It rises with the density of entries round the query. Where that is low, most scores are near
    0 or 1, so a few middling matches cost little precision. Where it is high, most are middling.
    """

    score: float
    rise: float

    def at(self, density: Any) -> Any:
        """For one density, or for an array of them."""
        return 1 / (1 + (1 / self.score - 1) * math.e ** (-self.rise * density))


class Calibration(BaseModel, frozen=True, validate_by_name=True, serialize_by_alias=True):
    first: dict[str, float]  # weights for the log-odds that the first hit is right
    others: dict[str, float]  # and, if it is wrong, that another hit is
    # One for each of PRECISIONS. Stored tunings have them under the alias.
    thresholds: Annotated[list[Threshold], Field(alias="bars")]
    offering: Threshold = Threshold(score=0.5, rise=0)  # for the two best scores together
    density: str = "density"  # the evidence that thresholds rise with

    def chances(self, evidence: Evidence) -> tuple[float, float]:
        """That the first hit is right, and that another is right in its place."""
        first = chance_of(self.first, evidence)
        others = (1 - first) * chance_of(self.others, evidence)
        trust = DOUBTFUL / 2 if evidence.get("unreadable") else 1
        return trust * first, trust * others

    def decide(
        self, precision: float, first: float, runner_up: float, density: float, has_conflict: bool
    ) -> Literal["match", "unsure", "none"]:
        """The one rule, for serving, tuning and evaluation."""
        if has_conflict and first > DOUBTFUL:
            return "unsure"  # the conflict may be a synonym, so a person should see the hit
        if first >= self.threshold(precision, density):
            return "match"
        return "unsure" if first + runner_up >= self.offering.at(density) else "none"

    def threshold(self, precision: float, density: float) -> float:
        """Never lower for a higher precision."""
        reached = bisect.bisect_left(PRECISIONS, precision) + 1
        if reached > len(PRECISIONS):
            return max(precision, self.threshold(PRECISIONS[-1], density))
        return float(max([threshold.at(density) for threshold in self.thresholds[:reached]]))


def chance_of(weights: Mapping[str, float], evidence: Evidence) -> float:
    logit = sum(
        map(operator.mul, weights.values(), map(evidence.__getitem__, weights), strict=True)
    )
    return float(1 + math.tanh(logit / 2)) / 2


def unrelated_signals(names: Sequence[str]) -> Floats:
    """A column of signals for an imagined entry that has nothing to do with the query."""
    return np.array([[_UNRELATED.get(name.removeprefix("whitened_"), 0.0)] for name in names])


def fit_threshold(
    precision: float, groups: Sequence[Decisions], checks: Sequence[Decisions] = ()
) -> Threshold:
    """The one with the most right matches that is this precise in each group, with a margin.

    It must be as precise in `checks`, whose matches don't count. Where there is none,
    a calibrated score of `precision` itself is the best that can be said.
    """
    best, most = Threshold(score=precision, rise=0), 0.0
    for rise, score in itertools.product(_RISES, _SCORES):
        threshold, coverage = Threshold(score=round(score, 2), rise=rise), 0.0
        for number, (scores, densities, right) in enumerate((*groups, *checks)):
            matched = right[scores >= threshold.at(densities)]
            spare = math.sqrt(precision * (1 - precision) / max(len(matched), 1)) / 2
            if len(matched) and matched.mean() - spare < precision:
                break
            coverage += matched.sum() / len(right) * (number < len(groups))
        else:
            if coverage > most:
                best, most = threshold, coverage
    return best
