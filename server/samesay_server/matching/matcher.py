"""The Match methods, from a query's text to its result."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, TypeVar

import numpy as np

from samesay.checks import check_choice
from samesay.errors import InvalidArgumentError
from samesay.types import Result
from samesay_methods.glossary import Phrasing
from samesay_methods.sameness import are_synonyms
from samesay_server.index.view import Mask, View
from samesay_server.matching import verdict
from samesay_server.matching.defaults import defaults
from samesay_server.matching.methods import METHODS, Recalled, Recaller
from samesay_server.matching.ranking import Ranking
from samesay_server.matching.reading import Reading, readings
from samesay_server.matching.verdict import Scored
from samesay_server.models.model import Model
from samesay_server.models.registry import Models
from samesay_server.offload import is_long, offload_if
from samesay_server.records import Weights

A = TypeVar("A")
B = TypeVar("B")

_QUICK_ROWS = 20_000


@dataclass(frozen=True, slots=True)
class Options:
    top_k: int
    method: str = "auto"
    where: Mapping[str, Any] = field(default_factory=dict)
    model: str = ""


class Matcher:
    def __init__(self, models: Models) -> None:
        self._models = models

    async def match(
        self, view: View, texts: Sequence[str], options: Options, weights: Weights | None = None
    ) -> list[Result]:
        """With the collection's own weights or the shipped ones, unless others are given."""
        method = check_choice(options.method, "method", METHODS)
        settings = view.head.settings
        encoder = await self._models.recorded(settings.encoder)
        pair_model = await self._pair_model(view, method, options.model)
        tuned = settings.tuning.weights if settings.tuning and method == "auto" else None
        slow = is_long(texts) or len(texts) * max(len(view.live), _QUICK_ROWS / 2) > _QUICK_ROWS
        call = _Call(
            view,
            view.allowed(options.where),
            method,
            options.top_k,
            weights or tuned or defaults()[method],
            encoder,
            pair_model,
            slow,
        )
        return await call.run(texts)

    async def _pair_model(self, view: View, method: str, name: str) -> Model | None:
        """`auto` uses only one that was chosen for it: the stock model adds too little."""
        if method not in ("auto", "sotm"):
            if name:
                raise InvalidArgumentError(f"model is only for auto and sotm, not for {method}")
            return None
        if not name and (recorded := view.head.settings.pair_model):
            return await self._models.recorded(recorded)
        if name or method == "sotm":
            return await self._models.named(name or "bert", "pair", "model")
        return None


@dataclass(frozen=True)
class _Call:
    view: View
    allowed: Mask
    method: str
    top_k: int
    weights: Weights
    encoder: Model
    pair_model: Model | None
    slow: bool

    async def run(self, texts: Sequence[str]) -> list[Result]:
        queries = await self._each(self._read, texts)
        every = [reading for _, own in queries for reading in own]
        recaller = Recaller(
            self.view, self.allowed, self.top_k, self.encoder, self.pair_model, self.slow
        )
        recalled = await recaller.recall(
            self.method, [r.phrasing for r in every], self.weights.whitening
        )
        rankings = await self._each(self._rank, zip(every, recalled, strict=True))
        if self.method == "auto" and self.pair_model:
            rankings = await self._settle_close_calls(rankings, self.pair_model)
        found = await self._each(self._score, zip(every, rankings, strict=True))
        if self.method in ("auto", "embedding"):
            await self._excuse_synonyms(found)
        parts = zip(recalled, found, strict=True)
        grouped = [(typed, list(islice(parts, len(own)))) for typed, own in queries]
        return await self._each(self._result, grouped)

    async def _each(self, step: Callable[[A], B], items: Iterable[A]) -> list[B]:
        return await offload_if(self.slow, lambda: list(map(step, items)))

    def _read(self, text: str) -> tuple[Phrasing, list[Reading]]:
        typed = self.view.glossary.read(text)
        return typed, readings(self.view, typed) if self.method == "auto" else [Reading(typed)]

    def _rank(self, item: tuple[Reading, Recalled]) -> Ranking | None:
        reading, (candidates, _) = item
        if not len(candidates.rows):
            return None
        logits = self.weights.fusion.logits(candidates.signals, candidates.crowding)
        ranking = Ranking.of(self.view, reading.phrasing, self.allowed, candidates, logits)
        return ranking.with_contradiction_settled() if self.method == "auto" else ranking

    async def _settle_close_calls(
        self, rankings: list[Ranking | None], model: Model
    ) -> list[Ranking | None]:
        weight = self.weights.fusion.pair_model
        asked = await self._each(lambda r: r.close_pairs() if r and weight else [], rankings)
        answers = await model.run_groups(asked)
        return [
            ranking.rescored(logits.values, weight) if ranking and len(logits.values) else ranking
            for ranking, logits in zip(rankings, answers, strict=True)
        ]

    def _score(self, item: tuple[Reading, Ranking | None]) -> list[Scored]:
        reading, ranking = item
        return verdict.scored(ranking, self.weights.calibration, reading.notes) if ranking else []

    async def _excuse_synonyms(self, found: list[list[Scored]]) -> None:
        """Where only "another subject" stands in the way of a match, asks the encoder about it."""
        doubts = [
            (hits, place, conflict.words)
            for hits in found
            for place, hit in enumerate(hits[:2])
            if hit.is_held_back and (conflict := hit.conflict) and conflict.kind == "subject"
        ]
        outputs = await self.encoder.embed([word for *_, pair in doubts for word in pair], "query")
        for number, (hits, place, pair) in enumerate(doubts):
            cosine = float(np.dot(*outputs.values[2 * number : 2 * number + 2]))
            if are_synonyms(*pair, cosine) and not all(map(self.view.glossary.is_term, pair)):
                hits[place] = replace(hits[place], conflict=None)

    def _result(self, item: tuple[Phrasing, list[tuple[Recalled, list[Scored]]]]) -> Result:
        typed, [((candidates, truncated), found), *question] = item
        if question:
            found = verdict.merged(self.view, found, question[0][1])
        return verdict.result(
            self.view,
            typed,
            self.allowed,
            found,
            candidates.spare,
            self.top_k,
            self.weights.calibration,
            truncated,
        )
