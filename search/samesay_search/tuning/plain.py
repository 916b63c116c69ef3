"""Calibrates `sotm` or `embedding` for a collection's own model."""

from samesay_search.matching.candidates import find_candidates
from samesay_search.matching.defaults import defaults
from samesay_search.matching.methods import Method
from samesay_search.matching.query import Models, Query, Search
from samesay_search.records import Weights
from samesay_search.tuning import fitting
from samesay_search.tuning.examples import FOLDS, typical
from samesay_search.tuning.fitting import Observation, Trial
from samesay_search.tuning.folds import Folds

_MOST_PER_FOLD = 40  # `sotm` scores ten pairs for each
_FUSION_L2 = 0.1
_CALIBRATION_L2 = 3.0


def calibrated(method: Method, folds: Folds, models: Models) -> Weights:
    view, shipped, trials = folds.view, defaults()[method.name], []
    for fold in range(FOLDS):
        for allowed, runs in folds.runs(fold, _MOST_PER_FOLD):
            runs = typical(runs)
            queries = [Query(Search(view, allowed, shipped), run.example.phrasing) for run in runs]
            find_candidates(method, models, queries)
            trials += [
                Trial(view, query.phrasing, allowed, query.candidates, run.relevant)
                for run, query in zip(runs, queries, strict=True)
                if query.candidates.rows
            ]
    return _fit(method, trials, shipped) if trials else shipped


def _fit(method: Method, trials: list[Trial], shipped: Weights) -> Weights:
    fusion = fitting.order_kept(fitting.fit_fusion(trials, shipped.fusion, _FUSION_L2))
    seen = [Observation.of(trial, trial.ranked(fusion, method)) for trial in trials]
    fitted = fitting.fit_calibration(seen, shipped.calibration, _CALIBRATION_L2)
    scored = [(observation, fitted.chances(observation.evidence)[0]) for observation in seen]
    minimums = defaults()["auto"].calibration.thresholds
    thresholds = fitting.fit_no_lower(scored, fitted.density, minimums)
    calibration = fitted.model_copy(update={"thresholds": thresholds})
    return Weights(fusion=fusion, calibration=calibration, is_standardised=True)
