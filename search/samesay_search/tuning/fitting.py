"""Fits weights to labelled queries, and measures them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress, islice, product
from statistics import fmean

import numpy as np

from samesay.types import Figures
from samesay_methods import metrics
from samesay_methods.calibration import PRECISIONS, Calibration, Decisions, Threshold, fit_threshold
from samesay_methods.fusion import Fusion
from samesay_methods.glossary import Phrasing
from samesay_methods.logistic import Floats, fit_logistic, fit_softmax, softmax
from samesay_methods.verifying.alignment import text_of
from samesay_methods.verifying.conflicts import Conflict
from samesay_search.index.top_k import Mask
from samesay_search.index.view import View
from samesay_search.matching.evidence import evidence_of
from samesay_search.matching.methods import AUTO, Method
from samesay_search.matching.ranking import Ranking
from samesay_search.matching.recall import Candidates
from samesay_search.model import Model

_PAIR_WEIGHTS = (0, 0.03, 0.06, 0.12, 0.25, 0.4, 0.6, 1, 1.5)
_LEAST_WEIGHT = 0.01
_COST_OF_A_PAIR = 0.005  # in log-likelihood, so that a model that adds little is asked little


@dataclass(frozen=True, slots=True)
class Trial:
    """A labelled query, and the one or more candidates that it got."""

    view: View
    query: Phrasing
    allowed: Mask
    candidates: Candidates
    relevant: frozenset[int]  # slots
    importance: float = 1
    conflicts: dict[int, Conflict | None] = field(default_factory=dict)  # no weight changes them

    def rightness(self, rows: list[int]) -> list[bool]:
        return [slot in self.relevant for slot in self.view.slots[rows].tolist()]

    def ranked(self, fusion: Fusion, method: Method = AUTO) -> Ranking:
        text = text_of(self.query.text, self.query, self.view.glossary)
        return Ranking.of(
            self.view, text, self.allowed, self.candidates, fusion, method, self.conflicts
        )


@dataclass(frozen=True, slots=True)
class Observation:
    """What a ranking showed of its first hit, and how that turned out."""

    evidence: dict[str, float]
    rank: metrics.Rank
    answerable: bool
    importance: float

    @classmethod
    def of(cls, trial: Trial, ranking: Ranking) -> Observation:
        right = trial.rightness(ranking.rows)
        rank = right.index(True) + 1 if True in right else None
        return cls(evidence_of(ranking), rank, bool(trial.relevant), trial.importance)

    @property
    def has_conflict(self) -> bool:
        return bool(self.evidence["contradicted"])


type Scored = Sequence[tuple[Observation, float]]


def fit_fusion(trials: Sequence[Trial], prior: Fusion, l2_strength: float) -> Fusion:
    """`l2_strength` is how many trials' worth the prior counts for."""
    names = list(prior.sparse)
    trials = [trial for trial in trials if trial.relevant]
    if not trials:
        return prior
    sizes = np.array([len(trial.candidates.rows) for trial in trials])
    signals = np.column_stack(
        [np.concatenate([trial.candidates.signal(name) for trial in trials]) for name in names]
    )
    crowding = np.repeat([trial.candidates.crowding for trial in trials], sizes)[:, None]
    weights = fit_softmax(
        np.hstack((signals * (1 - crowding), signals * crowding)),
        np.concatenate([trial.rightness(trial.candidates.rows) for trial in trials]),
        sizes,
        _importance([trial.importance for trial in trials]),
        np.array([side[name] for side in (prior.sparse, prior.crowded) for name in names]),
        l2_strength / len(trials),
    )
    sparse, crowded = (_named(names, half) for half in np.split(weights, 2))
    return Fusion(sparse=sparse, crowded=crowded, pair_model=prior.pair_model)


def order_kept(fusion: Fusion) -> Fusion:
    """For a method with one signal, whose order must stand whatever its scale."""
    sparse = {name: max(weight, _LEAST_WEIGHT) for name, weight in fusion.sparse.items()}
    crowded = {name: max(fusion.crowded[name], weight / 4) for name, weight in sparse.items()}
    return Fusion(sparse=sparse, crowded=crowded)


def pair_settings(
    trials: Sequence[Trial], fusion: Fusion, pair_model: Model, most: int, reaches: Sequence[float]
) -> dict[str, float]:
    """The weight and reach for a pair model under which the right entries are likeliest."""
    ranked = ((trial, trial.ranked(fusion)) for trial in trials if trial.relevant)
    calls = islice((call for call in ranked if call[1].close_pairs(max(reaches))), most)
    close = list(calls)
    outputs = pair_model.run_groups([own.close_pairs(max(reaches)) for _, own in close])

    def merit(choice: tuple[float, float]) -> float:
        (weight, reach), total = choice, 0.0
        for (trial, ranking), logits in zip(close, outputs, strict=True):
            if count := len(ranking.close_pairs(reach)):
                ranking = ranking.rescored(logits.values[:count].tolist(), weight)
            chance = sum(compress(softmax(ranking.logits), trial.rightness(ranking.rows)))
            total += trial.importance * (math.log(chance + 1e-3) - _COST_OF_A_PAIR * count)
        return total

    choices = product((fusion.pair_model, *_PAIR_WEIGHTS), reaches)
    weight, reach = max(choices, key=merit)
    return {"pair_model": weight, "pair_reach": reach}


def fit_calibration(
    seen: Sequence[Observation], prior: Calibration, l2_strength: float
) -> Calibration:
    """The thresholds stay those of the prior."""
    missed = [observation for observation in seen if observation.rank != 1]
    first = fit_chance(seen, [o.rank == 1 for o in seen], prior.first, l2_strength)
    others = fit_chance(missed, [o.rank is not None for o in missed], prior.others, l2_strength)
    return prior.model_copy(update={"first": first, "others": others})


def fit_thresholds(
    groups: Sequence[Scored], density: str, checks: Sequence[Scored] = ()
) -> list[Threshold]:
    """A hit with a conflict is never a match."""

    def decisions(group: Scored) -> Decisions:
        return Decisions(
            np.array([0 if seen.has_conflict else score for seen, score in group]),
            np.array([seen.evidence[density] for seen, _ in group]),
            np.array([seen.rank == 1 for seen, _ in group]),
        )

    own = list(map(decisions, groups)), list(map(decisions, checks))
    return [fit_threshold(precision, *own) for precision in PRECISIONS]


def fit_no_lower(scored: Scored, density: str, minimums: Sequence[Threshold]) -> list[Threshold]:
    """For each precision, the fitted threshold or the minimum: the higher, on these queries."""
    densities = np.array([seen.evidence[density] for seen, _ in scored])
    pairs = zip(fit_thresholds([scored], density), minimums, strict=True)
    return [max(pair, key=lambda own: own.at(densities).mean()) for pair in pairs]


def figures(scored: Scored, calibration: Calibration, precision: float) -> Figures:
    outcomes = []
    for seen, score in scored:
        density = seen.evidence[calibration.density]  # and no runner-up, which can't make a match
        decision = calibration.decide(precision, score, 0, density, seen.has_conflict)
        outcomes.append(metrics.Outcome(seen.answerable, seen.rank, score, decision))
    found = metrics.ranking_figures(outcomes) | metrics.decision_figures(outcomes)
    losses = [-math.log(max(o.score if o.rank == 1 else 1 - o.score, 1e-9)) for o in outcomes]
    return Figures(
        p_at_1=found["p_at_1"] or 0,
        precision=1 if found["precision"] is None else found["precision"],
        coverage=found["coverage"] or 0,
        calibration_error=found["calibration_error"] or 0,
        log_loss=fmean(losses),
    )


def fit_chance(
    seen: Sequence[Observation], labels: list[bool], prior: dict[str, float], l2_strength: float
) -> dict[str, float]:
    if not seen:
        return prior
    weights = fit_logistic(
        np.array([[observation.evidence[name] for name in prior] for observation in seen], float),
        np.array(labels),
        _importance([observation.importance for observation in seen]),
        np.array(list(prior.values())),
        l2_strength / len(seen),
    )
    return _named(list(prior), weights)


def _importance(values: list[float]) -> Floats:
    return np.array(values, np.float64) / sum(values)


def _named(names: list[str], weights: Floats) -> dict[str, float]:
    return dict(zip(names, weights.round(3).tolist(), strict=True))
