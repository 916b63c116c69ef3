"""What each Match method runs to get its candidates."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samesay_methods.glossary import Phrasing
from samesay_methods.logistic import sigmoid
from samesay_methods.ssf import Bag
from samesay_methods.whitening import Whitening
from samesay_methods.word_weights import idf_bag, written_words
from samesay_server.cache.cache import Cache
from samesay_server.index.best import Mask
from samesay_server.index.view import View
from samesay_server.matching import recall
from samesay_server.matching.recall import DEPTH, Candidates
from samesay_server.models.model import Model
from samesay_server.offload import offload_if
from samesay_server.similarity.ssf import ssf_scores
from samesay_server.words.sources import WordVectors

METHODS = ("auto", "bm25", "embedding", "sotm", "ssf")


class Recalled(NamedTuple):
    candidates: Candidates
    truncated: bool = False


@dataclass(frozen=True)
class Search:
    """What one call searches, and with what."""

    view: View
    allowed: Mask
    where: str  # names the mask, for the cache
    top_k: int
    encoder: Model
    pair_model: Model | None
    words: WordVectors | None
    cache: Cache
    slow: bool

    async def recall(
        self, method: str, queries: Sequence[Phrasing], whitening: Whitening | None = None
    ) -> list[Recalled]:
        if method == "bm25":
            own = self.top_k, self.allowed
            return await offload_if(
                self.slow,
                lambda: [Recalled(recall.by_words(self.view, q.words, *own)) for q in queries],
            )
        if method == "sotm":
            return await self._sotm(queries)
        if method == "ssf":
            return await self._ssf(queries)
        vectors = await self.encoder.embed([query.text for query in queries], "query")

        def search() -> list[Candidates]:
            view, count, allowed = self.view, self.top_k, self.allowed
            # All the scans come first, since each empties the CPU's caches.
            found = [view.nearest(vector, max(count, DEPTH), allowed) for vector in vectors.values]
            if method == "embedding":
                return list(map(recall.by_vector, found))
            return [
                recall.by_all_signals(view, *own, allowed, whitening)
                for own in zip(queries, vectors.values, found, strict=True)
            ]

        return list(
            map(Recalled, await offload_if(self.slow, search), vectors.truncated, strict=True)
        )

    async def _best_phrasings(self, queries: Sequence[Phrasing]) -> list[Candidates]:
        """Cached by a query's words, so that many ways of typing it share one set."""
        view, count = self.view, max(self.top_k, DEPTH)

        def search(item: str) -> bytes:
            return recall.by_words(view, json.loads(item), count, self.allowed, False).packed(view)

        async def compute(missing: Sequence[str]) -> list[bytes]:
            return await offload_if(self.slow, lambda: list(map(search, missing)))

        scope = repr((view.head.token, count, self.where))
        packed = await self.cache.fetch(
            "bm25", scope, [json.dumps(q.words) for q in queries], compute
        )
        return await offload_if(self.slow, lambda: [Candidates.unpacked(view, p) for p in packed])

    async def _sotm(self, queries: Sequence[Phrasing]) -> list[Recalled]:
        """The paper's method: the pair model on BM25's ten best phrasings."""
        assert self.pair_model
        found = await self._best_phrasings(queries)
        outputs = await self.pair_model.run_groups(
            [
                [(query.text, self.view.phrasings[row].text) for row in candidates.rows]
                for query, candidates in zip(queries, found, strict=True)
            ]
        )
        return await offload_if(
            self.slow,
            lambda: [
                Recalled(
                    self._rescored(own, "pair_model", o.values, sigmoid(o.values)), any(o.truncated)
                )
                for own, o in zip(found, outputs, strict=True)
            ],
        )

    async def _ssf(self, queries: Sequence[Phrasing]) -> list[Recalled]:
        """SSF on BM25's ten best phrasings, with the collection's own IDF."""
        assert self.words
        found = await self._best_phrasings(queries)

        def bag(phrasing: Phrasing) -> Bag:
            stems = dict(zip(written_words(phrasing), phrasing.words, strict=True))
            return idf_bag(list(stems), lambda word: self.view.words.idf(stems[word]))

        groups = await offload_if(
            self.slow,
            lambda: [
                (bag(query), [bag(self.view.phrasings[row]) for row in candidates.rows])
                for query, candidates in zip(queries, found, strict=True)
            ],
        )
        scored = await ssf_scores(groups, self.words, "indexed", self.cache)
        scores = [np.array([score for score, _ in own]) for own in scored]
        return await offload_if(
            self.slow,
            lambda: [
                Recalled(self._rescored(own, "ssf", values, values))
                for own, values in zip(found, scores, strict=True)
            ],
        )

    def _rescored(
        self,
        candidates: Candidates,
        name: str,
        signal: NDArray[np.floating],
        raw: NDArray[np.floating],
    ) -> Candidates:
        """Each entry's best phrasing by a new signal."""
        order, rows = np.argsort(-signal, kind="stable"), np.array(candidates.rows, np.int64)
        kept = order[self.view.firsts_of_entries(rows[order].tolist())]
        return Candidates(
            rows[kept].tolist(),
            (*candidates.names, name),
            np.vstack((candidates.signals, signal))[:, kept],
            raw[kept].tolist(),
            candidates.crowding,
            dict.fromkeys(candidates.spare, 0.0),
        )
