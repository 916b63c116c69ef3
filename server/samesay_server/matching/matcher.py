"""The Match methods, from a query's text to its result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from samesay.checks import check_choice
from samesay.errors import InvalidArgumentError
from samesay.types import Decision, Hit, Result
from samesay_methods.logistic import sigmoid
from samesay_server.analysis import normalised, segmented
from samesay_server.index.view import Mask, View
from samesay_server.matching import recall
from samesay_server.matching.recall import Ranking
from samesay_server.models.registry import Models
from samesay_server.offload import offload_if
from samesay_server.records import Phrasing

METHODS = ("auto", "bm25", "embedding", "sotm")
_SOTM_CANDIDATES = 10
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

    async def match(self, view: View, texts: Sequence[str], options: Options) -> list[Result]:
        method = check_choice(options.method, "method", METHODS)
        if options.model and method != "sotm":
            raise InvalidArgumentError(f"model is only for the method sotm, not {method}")
        encoder = await self._models.recorded(view.head.settings.encoder)
        queries = await segmented(await normalised(texts))
        allowed, count = view.allowed(options.where), options.top_k
        slow = len(queries) * max(len(view.live), 5_000) > _QUICK_ROWS
        truncated = [False] * len(queries)
        if method in ("bm25", "sotm"):
            lead = _SOTM_CANDIDATES if method == "sotm" else 0
            rankings = await offload_if(
                slow,
                lambda: [recall.by_words(view, query, count, allowed, lead) for query in queries],
            )
            if method == "sotm":
                rankings, truncated = await self._rescore(view, queries, rankings, options.model)
        else:
            vectors = await encoder.embed([query.text for query in queries], "query")
            truncated = vectors.truncated
            rankings = await offload_if(
                slow,
                lambda: [
                    recall.fused(view, query, vector, count, allowed)
                    if method == "auto"
                    else recall.by_vector(view, vector, count, allowed)
                    for query, vector in zip(queries, vectors.values, strict=True)
                ],
            )
        return await offload_if(
            slow,
            lambda: [
                _result(view, query, ranking, cut, count, allowed)
                for query, ranking, cut in zip(queries, rankings, truncated, strict=True)
            ],
        )

    async def _rescore(
        self, view: View, queries: list[Phrasing], rankings: list[Ranking], name: str
    ) -> tuple[list[Ranking], list[bool]]:
        """Orders each query's first candidates by the pair model. The rest follow, scoring 0."""
        recorded = view.head.settings.pair_model
        if recorded and not name:
            model = await self._models.recorded(recorded)
        else:
            model = await self._models.named(name or "bert", "pair", "model")
        logits = await model.run(
            [
                (query.text, view.phrasings[row].text)
                for query, ranking in zip(queries, rankings, strict=True)
                for row in ranking.rows[:_SOTM_CANDIDATES]
            ]
        )
        rescored, truncated, start = [], [], 0
        for ranking in rankings:
            stop = start + min(len(ranking.rows), _SOTM_CANDIDATES)
            own = np.full(len(ranking.rows), -np.inf)
            own[: stop - start] = logits.values[start:stop]
            order = np.argsort(-own, kind="stable")
            _, firsts = np.unique(view.slots[ranking.rows[order]], return_index=True)
            order = order[np.sort(firsts)]
            rescored.append(Ranking(ranking.rows[order], sigmoid(own[order]), sigmoid(own[order])))
            truncated.append(any(logits.truncated[start:stop]))
            start = stop
        return rescored, truncated


def _result(
    view: View, query: Phrasing, ranking: Ranking, truncated: bool, count: int, allowed: Mask
) -> Result:
    same = view.same_text(query.text, allowed)[:count]
    raw = dict(zip(view.slots[ranking.rows].tolist(), ranking.raw_scores.tolist(), strict=True))
    found = [(row, 1.0, ["same text"]) for row in same.tolist()]
    found += [
        (row, strength, [])
        for row, strength in zip(ranking.rows.tolist(), ranking.strengths.tolist(), strict=True)
        if view.slots[row] not in view.slots[same]
    ]
    hits = []
    for row, score, reasons in found[:count]:
        slot = int(view.slots[row])
        entry = view.entries[slot]
        scores = score, raw.get(slot, 0.0)
        hits.append(
            Hit(
                entry.id,
                entry.text,
                entry.answer,
                entry.metadata,
                *scores,
                view.wording(row),
                reasons,
            )
        )
    best = hits[0].score if hits else 0
    decision: Decision = "match" if best >= 0.65 else "unsure" if best >= 0.45 else "none"
    return Result(decision, hits, truncated, view.head.revision)
