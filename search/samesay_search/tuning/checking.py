"""Checks a tuning that comes from outside, as in a dump."""

import numpy as np

from samesay_methods.calibration import PRECISIONS
from samesay_search.index.view import View
from samesay_search.matching.defaults import defaults
from samesay_search.matching.methods import AUTO
from samesay_search.records import Tuning, Weights
from samesay_search.tuning.auto import OF_VARIANTS, WHITENED, seen_digests


def is_usable(view: View, tuning: Tuning) -> bool:
    try:
        seen_digests(tuning)
        return all(
            _are_usable(weights, defaults()[method], view, method == AUTO.name)
            for method, weights in (*tuning.others.items(), (AUTO.name, tuning.weights))
        )
    except ValueError, KeyError:
        return False


def _are_usable(weights: Weights, shipped: Weights, view: View, may_whiten: bool) -> bool:
    fusion, calibration, extra = weights.fusion, weights.calibration, set[str]()
    if weights.whitening and may_whiten:
        width = view.vectors.levels.shape[1] if len(view.live) else weights.whitening.width
        extra.update(WHITENED if np.isfinite(weights.whitening(np.ones(width, "f"))).all() else ())
    evidence = shipped.calibration.first.keys() | extra | {*(OF_VARIANTS if may_whiten else ())}
    tables = fusion.sparse, fusion.crowded, calibration.first, calibration.others, weights.answers
    numbers = [fusion.pair_model, fusion.pair_reach, *(v for own in tables for v in own.values())]
    return (
        fusion.sparse.keys() == fusion.crowded.keys() == shipped.fusion.sparse.keys() | extra
        and {*calibration.first, *calibration.others} <= evidence
        and calibration.density in ("density", shipped.calibration.density)
        and weights.answers.keys() <= shipped.answers.keys()
        and len(calibration.thresholds) == len(PRECISIONS)
        and all(
            0 < threshold.score <= 1 and 0 <= threshold.rise <= 10
            for threshold in (*calibration.thresholds, calibration.offering)
        )
        and all(abs(number) < 1e6 for number in numbers)
    )
