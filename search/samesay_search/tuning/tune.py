"""Tunes one collection, and keeps `auto`'s new weights only if they are better."""

from collections.abc import Sequence

from samesay.types import LabelledQuery, TuneReport
from samesay_methods.fusion import CLOSE_CALL
from samesay_search.index.view import View
from samesay_search.matching.defaults import defaults
from samesay_search.matching.methods import EMBEDDING, SOTM
from samesay_search.matching.query import Models
from samesay_search.records import Tuning
from samesay_search.tuning import auto, fitting
from samesay_search.tuning.examples import FEWEST_EXAMPLES, are_enough, examples_of
from samesay_search.tuning.folds import Folds
from samesay_search.tuning.plain import calibrated

_MOST_CLOSE_CALLS = 300
_REACHES = (CLOSE_CALL, 1.5, 3.0, 4.5)
_TOO_LITTLE = (
    f"Too little to learn from. Tuning needs two entries, and {FEWEST_EXAMPLES} or more variants "
    "or labelled queries that are worded differently, and that the encoder was not trained on."
)
_TOO_LITTLE_NEW = (
    f"The weights stay. Comparing them with new ones takes {FEWEST_EXAMPLES} or more variants or "
    "answerable queries that they did not learn from."
)
_BETTER = "The new weights are better on held-out examples, and are now in use."
_NO_BETTER = "The new weights are no better on held-out examples, so the old ones stay."


def tune(
    view: View, queries: Sequence[LabelledQuery], models: Models, is_stock_encoder: bool
) -> tuple[Tuning | None, TuneReport]:
    """What the collection should use from now on, and why."""
    old, examples = view.head.settings.tuning, examples_of(view, queries, models.encoder.learned)
    if not are_enough(examples) or view.head.entry_count < 2:
        return old, TuneReport(False, _TOO_LITTLE, len(examples), None, None, 0)
    if not are_enough(auto.unseen(examples, old)):
        return old, TuneReport(False, _TOO_LITTLE_NEW, len(examples), None, None, 0)
    vectors, _ = models.encoder.embed([example.phrasing.text for example in examples], "query")
    folds = Folds(view, examples, vectors)
    fit = auto.fit_auto(folds)
    before, after = auto.compare(folds, fit)
    # The loss is of the first hit's score, so it can be low for a ranking that is often wrong.
    gain = after.p_at_1 - before.p_at_1
    is_better = gain >= 0 and after.log_loss - gain < before.log_loss
    note = _BETTER if is_better else _NO_BETTER
    tuning = auto.tuning_of(folds, fit) if is_better else old
    if models.pair_model or not is_stock_encoder:
        tuning = tuning or Tuning(weights=defaults()["auto"], figures=before, seen="")
        tuning = _for_own_models(tuning, folds, fit, models, is_stock_encoder)
    return tuning, TuneReport(is_better, note, len(examples), before, after, 0)


def _for_own_models(
    tuning: Tuning, folds: Folds, fit: auto.Fit, models: Models, is_stock_encoder: bool
) -> Tuning:
    """The shipped figures for other models say nothing of these, so there is no comparing."""
    weights, others, pair_model = tuning.weights, {}, models.pair_model
    if not is_stock_encoder:
        others[EMBEDDING.name] = calibrated(EMBEDDING, folds, models)
    if pair_model and are_enough((unseen := folds.without(pair_model.learned)).examples):
        others[SOTM.name] = calibrated(SOTM, unseen, models)
        trials = [trial for e, trial in fit.trials if e.digest not in pair_model.learned]
        chosen = fitting.pair_settings(
            trials, fit.weights.fusion, pair_model, _MOST_CLOSE_CALLS, _REACHES
        )
        weights = weights.model_copy(update={"fusion": weights.fusion.model_copy(update=chosen)})
    return tuning.model_copy(update={"weights": weights, "others": others})
