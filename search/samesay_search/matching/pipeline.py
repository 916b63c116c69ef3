"""The steps of a Match, from a batch of texts to their decisions."""

from collections.abc import Sequence

import numpy as np

from samesay_methods.glossary import Phrasing
from samesay_methods.sameness import are_synonyms
from samesay_search.matching import verdict
from samesay_search.matching.candidates import find_candidates
from samesay_search.matching.conclusion import Conclusion
from samesay_search.matching.methods import Method
from samesay_search.matching.query import Asked, Models, Query
from samesay_search.matching.ranking import Ranking
from samesay_search.matching.reading import Reading, readings
from samesay_search.model import Model
from samesay_search.tally import Stopwatch


def match(method: Method, models: Models, asked: Sequence[Asked]) -> list[Conclusion]:
    watch = Stopwatch()
    typed = [search.view.glossary.read(text) for search, text in asked]
    by_text = [_read(method, *own) for own in zip(asked, typed, strict=True)]
    queries = [query for own in by_text for query in own]
    watch.ended("read")

    find_candidates(method, models, queries)
    watch.ended("recall")

    for query in queries:
        _rank(method, query)
    if method.settles_close_calls and models.pair_model:
        _settle_close_calls(queries, models.pair_model)
    watch.ended("rank")

    for query in queries:
        _calibrate(query)
    if method.excuses_synonyms:
        _excuse_synonyms(queries, models.encoder)
    conclusions = list(map(_conclude, asked, typed, by_text, strict=True))
    watch.ended("decide")
    return conclusions


def _read(method: Method, asked: Asked, typed: Phrasing) -> list[Query]:
    view, allowed, *_ = asked.search
    found = readings(view, typed, allowed) if method.repairs_queries else [Reading(typed)]
    # Hits change places where two readings are merged, and where synonyms are told apart.
    may_be_reordered = len(found) > 1 or bool(view.glossary.synonyms_in(asked.text))
    return [Query(asked.search, phrasing, notes, may_be_reordered) for phrasing, notes in found]


def _rank(method: Method, query: Query) -> None:
    view, allowed, weights, *_ = query.search
    if query.candidates.rows:
        query.ranking = Ranking.of(
            view, query.phrasing, allowed, query.candidates, weights.fusion, method
        )


def _settle_close_calls(queries: Sequence[Query], pair_model: Model) -> None:
    def close_pairs(query: Query) -> list[tuple[str, str]]:
        fusion, ranking = query.search.weights.fusion, query.ranking
        return ranking.close_pairs(fusion.pair_reach) if ranking and fusion.pair_model else []

    outputs = pair_model.run_groups(list(map(close_pairs, queries)))
    for query, (logits, _) in zip(queries, outputs, strict=True):
        if query.ranking and len(logits):
            weight = query.search.weights.fusion.pair_model
            query.ranking = query.ranking.rescored(logits.tolist(), weight)


def _calibrate(query: Query) -> None:
    count = None if query.may_be_reordered else max(query.search.top_k, 2)
    if query.ranking:
        calibration = query.search.weights.calibration
        query.hits = verdict.scored(query.ranking, calibration, query.notes, count)


def _excuse_synonyms(queries: Sequence[Query], encoder: Model) -> None:
    """Where only another word stands in the way of a match, asks the encoder about it."""
    doubts = [
        (query, place, conflict)
        for query in queries
        for place, hit in enumerate(query.hits[:2])
        if hit.is_held_back and (conflict := hit.conflict) and conflict.may_be_synonym
    ]
    if not doubts:
        return
    vectors, _ = encoder.embed([word for *_, own in doubts for word in own.words], "query")
    for number, (query, place, (kind, _reason, pair)) in enumerate(doubts):
        cosine = float(np.dot(*vectors[2 * number : 2 * number + 2]))
        are_terms = all(map(query.search.view.glossary.is_term, pair))
        if are_synonyms(*pair, cosine, kind == "subject") and not are_terms:
            query.hits[place] = query.hits[place]._replace(conflict=None)


def _conclude(asked: Asked, typed: Phrasing, queries: Sequence[Query]) -> Conclusion:
    whole, *question = queries
    view, allowed, weights, top_k, _ = whole.search
    hits = verdict.merged(view, whole.hits, question[0].hits) if question else whole.hits
    return verdict.conclusion(
        view,
        asked.text,
        typed,
        allowed,
        hits,
        whole.candidates.spare,
        top_k,
        weights.calibration,
        whole.truncated,
    )
