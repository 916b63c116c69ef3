"""Calibrates `sotm` or `embedding` for a collection's own model."""

import asyncio

from samesay_methods.calibration import Calibration
from samesay_server.cache.cache import Cache
from samesay_server.matching.defaults import defaults
from samesay_server.matching.methods import Search
from samesay_server.models.model import Model
from samesay_server.records import Weights
from samesay_server.tuning import fitting
from samesay_server.tuning.examples import FOLDS
from samesay_server.tuning.fitting import Observation, Trial
from samesay_server.tuning.folds import Folds

_MOST_PER_FOLD = 40  # `sotm` scores ten pairs for each
_FUSION_PULL = 0.1
_CALIBRATION_PULL = 3.0


async def calibrated(
    method: str, folds: Folds, encoder: Model, pair_model: Model | None
) -> Weights:
    view, trials = folds.view, []
    for fold in range(FOLDS):
        for allowed, runs in folds.runs(fold, _MOST_PER_FOLD):
            search = Search(view, allowed, "", 1, encoder, pair_model, None, Cache(0), slow=True)
            recalled = await search.recall(method, [run.example.phrasing for run in runs])
            trials += [
                Trial(view, run.example.phrasing, allowed, found, run.relevant)
                for run, (found, _) in zip(runs, recalled, strict=True)
                if len(found.rows)
            ]
    return (
        await asyncio.to_thread(_fit, trials, defaults()[method]) if trials else defaults()[method]
    )


def _fit(trials: list[Trial], shipped: Weights) -> Weights:
    fusion = fitting.order_kept(fitting.fit_fusion(trials, shipped.fusion, _FUSION_PULL))
    seen = [Observation.of(trial, trial.ranked(fusion, is_auto=False)) for trial in trials]
    fitted = fitting.fit_calibration(seen, shipped.calibration, _CALIBRATION_PULL)
    scored = [(observation, fitted.chances(observation.evidence)[0]) for observation in seen]
    bars = fitting.no_lower(fitting.fit_bars([scored]), defaults()["auto"].calibration.bars)
    return Weights(
        fusion=fusion, calibration=Calibration(first=fitted.first, others=fitted.others, bars=bars)
    )
