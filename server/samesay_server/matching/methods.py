"""What each Match method runs to get its candidates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from samesay_methods.glossary import Phrasing
from samesay_methods.logistic import sigmoid
from samesay_methods.whitening import Whitening
from samesay_server.index.view import Mask, View
from samesay_server.matching import recall
from samesay_server.matching.recall import Candidates
from samesay_server.models.model import Model, Outputs
from samesay_server.offload import offload_if

METHODS = ("auto", "bm25", "embedding", "sotm")


class Recalled(NamedTuple):
    candidates: Candidates
    truncated: bool = False


@dataclass(frozen=True)
class Recaller:
    view: View
    allowed: Mask
    top_k: int
    encoder: Model
    pair_model: Model | None
    slow: bool

    async def recall(
        self, method: str, queries: Sequence[Phrasing], whitening: Whitening | None = None
    ) -> list[Recalled]:
        view, count, allowed = self.view, self.top_k, self.allowed
        if method == "bm25":
            return [Recalled(found) for found in await self._by_words(queries, per_entry=True)]
        if method == "sotm":
            return await self._sotm(queries)
        vectors = await self.encoder.embed([query.text for query in queries], "query")

        def search() -> list[Candidates]:
            if method == "embedding":
                return [recall.by_vector(view, vector, count, allowed) for vector in vectors.values]
            return [
                recall.by_all_signals(view, query, vector, count, allowed, whitening)
                for query, vector in zip(queries, vectors.values, strict=True)
            ]

        return list(map(Recalled, await offload_if(self.slow, search), vectors.truncated))

    async def _by_words(self, queries: Sequence[Phrasing], per_entry: bool) -> list[Candidates]:
        view, count, allowed = self.view, self.top_k, self.allowed
        return await offload_if(
            self.slow,
            lambda: [recall.by_words(view, q, count, allowed, per_entry) for q in queries],
        )

    async def _sotm(self, queries: Sequence[Phrasing]) -> list[Recalled]:
        """The paper's method: the pair model on BM25's ten best phrasings."""
        assert self.pair_model
        found = await self._by_words(queries, per_entry=False)
        logits = await self.pair_model.run_groups(
            [
                [(query.text, self.view.phrasings[row].text) for row in candidates.rows]
                for query, candidates in zip(queries, found, strict=True)
            ]
        )
        return await offload_if(self.slow, lambda: list(map(self._by_pair_model, found, logits)))

    def _by_pair_model(self, candidates: Candidates, logits: Outputs) -> Recalled:
        rescored = replace(
            candidates,
            signals={**candidates.signals, "pair_model": logits.values},
            raw_scores=sigmoid(logits.values),
            spare=dict.fromkeys(candidates.spare, 0.0),
        )
        order = np.argsort(-logits.values, kind="stable")
        _, firsts = np.unique(self.view.slots[candidates.rows[order]], return_index=True)
        return Recalled(rescored.taking(order[np.sort(firsts)]), any(logits.truncated))
