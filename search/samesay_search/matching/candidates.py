"""Finds the candidates of a batch of queries: a method's recall, and then its scorer."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from samesay_methods.glossary import Phrasing
from samesay_methods.logistic import sigmoid
from samesay_methods.ssf import Bag
from samesay_methods.word_weights import idf_bag, written_words
from samesay_search.index.top_k import TopK
from samesay_search.index.view import View
from samesay_search.matching import recall
from samesay_search.matching.methods import Method
from samesay_search.matching.query import Models, Query
from samesay_search.matching.recall import DEPTH, Candidates
from samesay_search.similarity.ssf import ssf_scores


def find_candidates(method: Method, models: Models, queries: Sequence[Query]) -> None:
    _STEPS[method.recall](models, queries)
    if method.scorer:
        _STEPS[method.scorer](models, queries)


def _all_signals(models: Models, queries: Sequence[Query]) -> None:
    for query, vector, nearest in _nearest(models, queries):
        view, allowed, weights, *_ = query.search
        query.candidates = recall.by_all_signals(
            view, query.phrasing, vector, nearest, allowed, weights.whitening
        )


def _vectors(models: Models, queries: Sequence[Query]) -> None:
    for query, vector, nearest in _nearest(models, queries):
        query.candidates = recall.by_vector(query.search.view, query.phrasing, vector, nearest)


def _nearest(
    models: Models, queries: Sequence[Query]
) -> list[tuple[Query, NDArray[np.float32], TopK]]:
    """All the scans come before any other step, since each empties the CPU's caches."""
    outputs, found = models.encoder.embed([query.phrasing.text for query in queries], "query"), []
    for query, vector, truncated in zip(queries, *outputs, strict=True):
        search, query.truncated = query.search, truncated
        nearest = search.view.nearest(vector, max(search.top_k, DEPTH), search.allowed)
        found.append((query, vector, nearest))
    return found


def _entries_by_words(_: Models, queries: Sequence[Query]) -> None:
    for query in queries:
        view, allowed, _weights, top_k, _where = query.search
        query.candidates = recall.by_words(view, query.phrasing.words, top_k, allowed)


def _phrasings_by_words(models: Models, queries: Sequence[Query]) -> None:
    """BM25's ten best phrasings, cached by a query's words, which many ways of typing it share."""

    def name(query: Query) -> str:
        search = query.search
        count = max(search.top_k, DEPTH)
        return repr((search.view.head.token, count, search.where, query.phrasing.words))

    def search(query: Query) -> bytes:
        view, allowed, _, top_k, _ = query.search
        return recall.by_words(view, query.phrasing.words, top_k, allowed, False).packed(view)

    found = models.cache.fetch("bm25", queries, name, lambda missing: list(map(search, missing)))
    for query, packed in zip(queries, found, strict=True):
        query.candidates = Candidates.unpacked(query.search.view, packed)


def _pair_model(models: Models, queries: Sequence[Query]) -> None:
    assert models.pair_model
    pairs = [[(q.phrasing.text, stored.text) for stored in _phrasings(q)] for q in queries]
    for query, (logits, cut) in zip(queries, models.pair_model.run_groups(pairs), strict=True):
        _rescore(query, "pair_model", logits, sigmoid(logits))
        query.truncated = any(cut)


def _ssf(models: Models, queries: Sequence[Query]) -> None:
    assert models.words
    groups = [
        (_bag(q.search.view, q.phrasing), [_bag(q.search.view, own) for own in _phrasings(q)])
        for q in queries
    ]
    scored = ssf_scores(groups, models.words, "indexed", models.cache)
    for query, own in zip(queries, scored, strict=True):
        scores = np.array([score for score, _ in own])
        _rescore(query, "ssf", scores, scores)


def _phrasings(query: Query) -> list[Phrasing]:
    return [query.search.view.phrasings[row] for row in query.candidates.rows]


def _bag(view: View, phrasing: Phrasing) -> Bag:
    """With the collection's own IDF."""
    stems = dict(zip(written_words(phrasing), phrasing.words, strict=True))
    return idf_bag(list(stems), lambda word: view.words.idf(stems[word]))


def _rescore(
    query: Query, name: str, signal: NDArray[np.floating], raw_scores: NDArray[np.floating]
) -> None:
    """Keeps each entry's best phrasing by a new signal."""
    old = query.candidates
    order, rows = np.argsort(-signal, kind="stable"), np.array(old.rows, np.int64)
    kept = order[query.search.view.firsts_of_entries(rows[order].tolist())]
    query.candidates = Candidates(
        rows[kept].tolist(),
        (*old.names, name),
        np.vstack((old.signals, signal))[:, kept],
        raw_scores[kept].tolist(),
        old.crowding,
        dict.fromkeys(old.spare, 0.0),
    )


_STEPS: dict[str, Callable[[Models, Sequence[Query]], None]] = {
    "all_signals": _all_signals,
    "vectors": _vectors,
    "entries_by_words": _entries_by_words,
    "phrasings_by_words": _phrasings_by_words,
    "pair_model": _pair_model,
    "ssf": _ssf,
}
