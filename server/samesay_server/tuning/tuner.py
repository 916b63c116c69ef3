"""Tunes one collection, and keeps `auto`'s new weights only if they are better."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from weakref import WeakValueDictionary

from samesay.types import LabelledQuery, TuneReport
from samesay_methods.fusion import CLOSE_CALL
from samesay_server.catalog import Catalog
from samesay_server.index.view import View
from samesay_server.matching.defaults import defaults
from samesay_server.models.model import Model
from samesay_server.models.registry import Models
from samesay_server.records import Tuning
from samesay_server.tuning import auto, fitting, labels
from samesay_server.tuning.examples import FEWEST_EXAMPLES, are_enough, check_ids, examples_of
from samesay_server.tuning.folds import Folds
from samesay_server.tuning.plain import calibrated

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


class Tuner:
    def __init__(self, catalog: Catalog, models: Models) -> None:
        self._catalog = catalog
        self._models = models
        # One tuning of a collection at a time, so that each starts from the one before.
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def tune(self, name: str, queries: Sequence[LabelledQuery]) -> TuneReport:
        """Learns from these queries and from all that the collection has kept."""
        async with self._turns.setdefault(name, asyncio.Lock()):
            view = await self._catalog.view(name)
            await asyncio.to_thread(check_ids, view, queries)
            kept, forgotten = await self._keep(name, queries)
            tuning, report = await self._fit(view, kept)
            head = view.head
            if tuning != head.settings.tuning:
                head = await self._catalog.update(name, {"tuning": tuning}, like=head)
        note = report.note + _note_on_labels(len(kept), forgotten)
        return replace(report, note=note, revision=head.revision)

    async def retuned(self, view: View, kept: Sequence[LabelledQuery]) -> Tuning | None:
        """For a view with other models, from the queries of earlier tunings."""
        tuning, _ = await self._fit(view, kept)
        return tuning

    async def _keep(
        self, name: str, queries: Sequence[LabelledQuery]
    ) -> tuple[list[LabelledQuery], int]:
        """All the queries that are now kept, and how many old ones made way for these."""
        async with self._catalog.turn(name):
            kept = await self._catalog.kept_queries(name)
            if not queries:
                return kept, 0
            every = await asyncio.to_thread(labels.merged, kept, queries)
            kept = await asyncio.to_thread(labels.newest, every)
            await self._catalog.keep_queries(name, kept)
        return kept, len(every) - len(kept)

    async def _fit(
        self, view: View, queries: Sequence[LabelledQuery]
    ) -> tuple[Tuning | None, TuneReport]:
        """What the collection should use from now on."""
        settings = view.head.settings
        encoder = await self._models.recorded(settings.encoder)
        examples = await asyncio.to_thread(examples_of, view, queries, encoder.learned)
        if not are_enough(examples) or view.head.entry_count < 2:
            return settings.tuning, TuneReport(False, _TOO_LITTLE, len(examples), None, None, 0)
        if not are_enough(auto.unseen(examples, settings.tuning)):
            return settings.tuning, TuneReport(False, _TOO_LITTLE_NEW, len(examples), None, None, 0)
        vectors = await encoder.embed([example.phrasing.text for example in examples], "query")
        folds = Folds(view, examples, vectors.values)
        fit = await asyncio.to_thread(auto.fit_auto, folds)
        before, after = await asyncio.to_thread(auto.compare, folds, fit)
        # The loss is of the first hit's score, so it can be low for a ranking that is often wrong.
        gain = after.p_at_1 - before.p_at_1
        is_better = gain >= 0 and after.log_loss - gain < before.log_loss
        note = _BETTER if is_better else _NO_BETTER
        report = TuneReport(is_better, note, len(examples), before, after, 0)

        tuning = auto.tuning_of(folds, fit) if is_better else settings.tuning
        if settings.pair_model or not self._models.is_built_in(encoder):
            tuning = tuning or Tuning(weights=defaults()["auto"], figures=before, seen="")
            tuning = await self._for_own_models(tuning, folds, fit, encoder)
        return tuning, report

    async def _for_own_models(
        self, tuning: Tuning, folds: Folds, fit: auto.Fit, encoder: Model
    ) -> Tuning:
        """The shipped figures for other models say nothing of these, so there is no comparing."""
        weights, others = tuning.weights, {}
        if not self._models.is_built_in(encoder):
            others["embedding"] = await calibrated("embedding", folds, encoder, None)
        if ref := folds.view.head.settings.pair_model:
            model = await self._models.recorded(ref)
            if are_enough((unseen := folds.without(model.learned)).examples):
                others["sotm"] = await calibrated("sotm", unseen, encoder, model)
                trials = [trial for e, trial in fit.trials if e.digest not in model.learned]
                chosen = await fitting.pair_settings(
                    trials, fit.weights.fusion, model, _MOST_CLOSE_CALLS, _REACHES
                )
                fusion = weights.fusion.model_copy(update=chosen)
                weights = weights.model_copy(update={"fusion": fusion})
        return tuning.model_copy(update={"weights": weights, "others": others})


def _note_on_labels(kept: int, forgotten: int) -> str:
    note = f" Labelled queries kept for the next tuning: {kept:,}." if kept else ""
    if forgotten:
        note += f" That is the limit, so the oldest {forgotten:,} were forgotten."
    return note
