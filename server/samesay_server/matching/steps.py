"""The steps of a Match, from a query's text to its decision."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from samesay_methods.glossary import Phrasing
from samesay_methods.sameness import are_synonyms
from samesay_server.matching import verdict
from samesay_server.matching.conclusion import Conclusion
from samesay_server.matching.methods import Recalled, Search
from samesay_server.matching.ranking import Ranking
from samesay_server.matching.reading import Reading, readings
from samesay_server.matching.verdict import Scored
from samesay_server.models.model import Model
from samesay_server.offload import offload_if
from samesay_server.records import Weights
from samesay_server.telemetry import Stopwatch


class Query(NamedTuple):
    text: str
    typed: Phrasing
    readings: list[Reading]
    hits_to_score: int | None  # None for all


@dataclass(frozen=True)
class Steps:
    search: Search
    method: str
    weights: Weights

    async def run(self, texts: Sequence[str]) -> list[Conclusion]:
        watch = Stopwatch()
        queries = await self._each(self._read, texts)
        watch.ended("read")
        every = [reading for query in queries for reading in query.readings]
        phrasings = [reading.phrasing for reading in every]
        recalled = await self.search.recall(self.method, phrasings, self.weights.whitening)
        watch.ended("recall")
        rankings = await self._each(self._rank, zip(every, recalled, strict=True))
        if self.method == "auto" and self.search.pair_model:
            rankings = await self._settle_close_calls(rankings, self.search.pair_model)
        watch.ended("rank")
        counts = [query.hits_to_score for query in queries for _ in query.readings]
        found = await self._each(self._score, zip(every, rankings, counts, strict=True))
        if self.method in ("auto", "embedding"):
            await self._excuse_synonyms(found)
        parts = zip(recalled, found, strict=True)
        grouped = [(query, list(islice(parts, len(query.readings)))) for query in queries]
        conclusions = await self._each(self._conclude, grouped)
        watch.ended("decide")
        return conclusions

    async def _each[A, B](self, step: Callable[[A], B], items: Iterable[A]) -> list[B]:
        return await offload_if(self.search.slow, lambda: list(map(step, items)))

    def _read(self, text: str) -> Query:
        view = self.search.view
        typed = view.glossary.read(text)
        own = readings(view, typed) if self.method == "auto" else [Reading(typed)]
        # Where readings are merged or synonyms told apart, any candidate may end up among the hits.
        is_reordered = len(own) > 1 or view.glossary.synonyms_in(text)
        return Query(text, typed, own, None if is_reordered else max(self.search.top_k, 2))

    def _rank(self, item: tuple[Reading, Recalled]) -> Ranking | None:
        reading, (candidates, _) = item
        if not candidates.rows:
            return None
        view, allowed, is_auto = self.search.view, self.search.allowed, self.method == "auto"
        return Ranking.of(view, reading.phrasing, allowed, candidates, self.weights.fusion, is_auto)

    async def _settle_close_calls(
        self, rankings: list[Ranking | None], model: Model
    ) -> list[Ranking | None]:
        weight, reach = self.weights.fusion.pair_model, self.weights.fusion.pair_reach
        asked = await self._each(lambda r: r.close_pairs(reach) if r and weight else [], rankings)
        answers = await model.run_groups(asked)
        return [
            ranking.rescored(logits.values.tolist(), weight)
            if ranking and len(logits.values)
            else ranking
            for ranking, logits in zip(rankings, answers, strict=True)
        ]

    def _score(self, item: tuple[Reading, Ranking | None, int | None]) -> list[Scored]:
        reading, ranking, count = item
        return (
            verdict.scored(ranking, self.weights.calibration, reading.notes, count)
            if ranking
            else []
        )

    async def _excuse_synonyms(self, found: list[list[Scored]]) -> None:
        """Where only another word stands in the way of a match, asks the encoder about it."""
        doubts = [
            (hits, place, conflict)
            for hits in found
            for place, hit in enumerate(hits[:2])
            if hit.is_held_back and (conflict := hit.conflict) and conflict.may_be_synonym
        ]
        if not doubts:
            return
        outputs = await self.search.encoder.embed(
            [word for *_, conflict in doubts for word in conflict.words], "query"
        )
        for number, (hits, place, (kind, _, pair)) in enumerate(doubts):
            cosine = float(np.dot(*outputs.values[2 * number : 2 * number + 2]))
            if are_synonyms(*pair, cosine, kind == "subject") and not all(
                map(self.search.view.glossary.is_term, pair)
            ):
                hits[place] = hits[place]._replace(conflict=None)

    def _conclude(self, item: tuple[Query, list[tuple[Recalled, list[Scored]]]]) -> Conclusion:
        query, [((candidates, truncated), found), *question] = item
        if question:
            found = verdict.merged(self.search.view, found, question[0][1])
        return verdict.conclusion(
            self.search.view,
            query.text,
            query.typed,
            self.search.allowed,
            found,
            candidates.spare,
            self.search.top_k,
            self.weights.calibration,
            truncated,
        )
