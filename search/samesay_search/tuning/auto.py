"""Fits `auto` to a collection's examples, and compares it with the weights in use."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from samesay.types import Figures
from samesay_methods.calibration import Calibration, Threshold
from samesay_methods.fusion import Fusion
from samesay_search.index.view import View
from samesay_search.matching.defaults import defaults
from samesay_search.records import Tuning, Weights
from samesay_search.tuning import fitting
from samesay_search.tuning.examples import FOLDS, Example, are_enough, typical
from samesay_search.tuning.fitting import Observation, Trial
from samesay_search.tuning.folds import Folds

_ENOUGH_QUERIES = 200  # to lower a threshold, since variants may be easier than real queries
_FUSION_L2 = 0.5
_CALIBRATION_L2 = 3.0
WHITENED = ("whitened_cosine", "whitened_centroid", "whitened_reconstruction")
# What variants show differs too much between collections for the shipped weights to use it.
OF_VARIANTS = ("phrasings", "phrasings_by_crowding", "breadth")
_DIGEST = np.dtype("<u4")

Labelled = list[tuple[Example, Trial]]
HeldOut = list[tuple[Example, Observation, float]]


@dataclass(frozen=True)
class Fit:
    weights: Weights
    trials: Labelled
    held_out: HeldOut


def fit_auto(folds: Folds) -> Fit:
    """Every figure that it gives comes from weights that were fitted without that example."""
    shipped, whitening = defaults()["auto"], folds.whitening()
    trials = [pair for n in range(FOLDS) for pair in folds.trials(n, folds.whitening(without=n))]
    extra = dict.fromkeys(WHITENED if whitening else (), 0.0)
    prior = Fusion(
        sparse=shipped.fusion.sparse | extra,
        crowded=shipped.fusion.crowded | extra,
        pair_model=shipped.fusion.pair_model,
    )
    first = dict.fromkeys(OF_VARIANTS, 0.0) | shipped.calibration.first | extra
    start = shipped.calibration.model_copy(update={"first": first})

    seen: list[tuple[Example, Observation]] = []
    for fold in range(FOLDS):
        fusion = fitting.fit_fusion(_without(trials, fold), prior, _FUSION_L2)
        seen += [(e, Observation.of(t, t.ranked(fusion))) for e, t in trials if e.fold == fold]
    can_calibrate = are_enough([example for example, _ in typical(seen)])

    def calibrated(observations: list[Observation]) -> Calibration:
        if not can_calibrate:
            return start
        return fitting.fit_calibration(observations, start, _CALIBRATION_L2)

    held_out: HeldOut = []
    for fold in range(FOLDS):
        calibration = calibrated(_without(typical(seen), fold))
        held_out += [(e, o, calibration.chances(o.evidence)[0]) for e, o in seen if e.fold == fold]

    calibration = calibrated([o for _, o in typical(seen)])
    thresholds = _thresholds(typical(held_out), start) if can_calibrate else start.thresholds
    weights = Weights(
        fusion=fitting.fit_fusion([trial for _, trial in trials], prior, _FUSION_L2),
        calibration=calibration.model_copy(update={"thresholds": thresholds}),
        whitening=whitening,
        is_standardised=True,
    )
    return Fit(weights, trials, held_out)


def _without[T](items: list[tuple[Example, T]], fold: int) -> list[T]:
    return [item for example, item in items if example.fold != fold]


def _thresholds(held_out: HeldOut, shipped: Calibration) -> list[Threshold]:
    from_queries = [(seen, score) for example, seen, score in held_out if example.row is None]
    if len(from_queries) >= _ENOUGH_QUERIES:
        return fitting.fit_thresholds([from_queries], shipped.density)
    scored = [(seen, score) for _, seen, score in held_out]
    return fitting.fit_no_lower(scored, shipped.density, shipped.thresholds)


def unseen(examples: Sequence[Example], tuning: Tuning | None) -> list[Example]:
    """Those that a tuning did not learn from. Its digests may be of texts alone."""
    known = seen_digests(tuning) if tuning else set()
    return [e for e in examples if known.isdisjoint((e.digest, e.labelled_digest))]


def compare(folds: Folds, fit: Fit) -> tuple[Figures, Figures]:
    """The weights in use and the new ones, on the same examples, which neither has learned from."""
    view, old = folds.view, folds.view.head.settings.tuning
    fresh = unseen(folds.examples, old)
    queries = [example for example in fresh if example.row is None]
    judged = set(queries if are_enough(queries) else fresh)

    weights, trials = defaults()["auto"], fit.trials
    if old:
        weights = old.weights
        folds = replace(folds, view=view.measured(view.reference, weights.is_standardised))
        trials = [pair for n in range(FOLDS) for pair in folds.trials(n, weights.whitening)]
    seen = [(e, Observation.of(t, t.ranked(weights.fusion))) for e, t in trials if e in judged]
    before = [(e, o, weights.calibration.chances(o.evidence)[0]) for e, o in seen]
    after = [item for item in fit.held_out if item[0] in judged]
    return _figures(view, before, weights), _figures(view, after, fit.weights)


def seen_digests(tuning: Tuning) -> set[int]:
    return set(np.frombuffer(base64.b64decode(tuning.seen), _DIGEST).tolist())


def tuning_of(folds: Folds, fit: Fit) -> Tuning:
    seen = np.array([example.labelled_digest for example in folds.examples], _DIGEST).tobytes()
    figures = _figures(folds.view, fit.held_out, fit.weights)
    return Tuning(weights=fit.weights, figures=figures, seen=base64.b64encode(seen).decode())


def _figures(view: View, scored: HeldOut, weights: Weights) -> Figures:
    observed = [(seen, score) for _, seen, score in scored]
    return fitting.figures(observed, weights.calibration, view.head.settings.precision)
