"""A collection's tuning as text, for a dump."""

import numpy as np
from pydantic import BaseModel, ValidationError

from samesay.checks import check_each, check_query
from samesay.errors import FailedPreconditionError, InvalidArgumentError
from samesay.types import LabelledQuery
from samesay_methods.calibration import PRECISIONS
from samesay_server.index.view import View
from samesay_server.matching.defaults import defaults
from samesay_server.records import CollectionSettings, Tuning, Weights
from samesay_server.tuning.auto import WHITENED, seen_digests


class Backup(BaseModel, frozen=True):
    fingerprints: list[str]
    tuning: Tuning | None
    queries: list[LabelledQuery]


def fingerprints(settings: CollectionSettings) -> list[str]:
    return [ref.fingerprint for ref in (settings.encoder, settings.pair_model) if ref]


def read_backup(text: str, view: View) -> Backup:
    """Refuses anything that a query would later trip over."""
    try:
        backup = Backup.model_validate_json(text)
        if backup.fingerprints != fingerprints(view.head.settings):
            raise FailedPreconditionError("the tuning is for other models than the collection's")
        check_each(backup.queries, "tuning.queries", check_query)
        if tuning := backup.tuning:
            seen_digests(tuning)
            for method, weights in (*tuning.others.items(), ("auto", tuning.weights)):
                _check_weights(weights, defaults()[method], view, method == "auto")
    except ValidationError, ValueError, KeyError:
        raise InvalidArgumentError("tuning is not what GetTuning gave") from None
    return backup


def _check_weights(weights: Weights, shipped: Weights, view: View, is_auto: bool) -> None:
    fusion, calibration, extra = weights.fusion, weights.calibration, set[str]()
    if weights.whitening and is_auto:
        width = view.vectors.levels.shape[1] if len(view.live) else weights.whitening.width
        extra.update(WHITENED if np.isfinite(weights.whitening(np.ones(width, "f"))).all() else ())
    tables = fusion.sparse, fusion.crowded, calibration.first, calibration.others
    numbers = [fusion.pair_model, fusion.pair_reach, *(v for own in tables for v in own.values())]
    if not (
        fusion.sparse.keys() == fusion.crowded.keys() == shipped.fusion.sparse.keys() | extra
        and {*calibration.first, *calibration.others} <= shipped.calibration.first.keys() | extra
        and len(calibration.bars) == len(PRECISIONS)
        and all(0 < bar.score <= 1 and 0 <= bar.rise <= 10 for bar in calibration.bars)
        and all(abs(number) < 1e6 for number in numbers)
    ):
        raise ValueError
