"""The steps of a Match, from a batch of texts to their decisions."""

from collections.abc import Sequence
from dataclasses import replace

from samesay_methods.glossary import Phrasing
from samesay_methods.verifying.alignment import text_of
from samesay_search.matching import verdict
from samesay_search.matching.answers import with_answers
from samesay_search.matching.candidates import find_candidates
from samesay_search.matching.comparing import LABEL_CONFLICT
from samesay_search.matching.conclusion import Conclusion
from samesay_search.matching.corrections import corrected, without_labels, without_wrong_entries
from samesay_search.matching.defaults import defaults
from samesay_search.matching.methods import Method
from samesay_search.matching.query import Asked, Models, Query
from samesay_search.matching.ranking import CLOSE_CANDIDATES, Ranking
from samesay_search.matching.reading import Reading, readings
from samesay_search.matching.verifying import Claim, verified
from samesay_search.model import Model
from samesay_search.tally import Stopwatch

_WORTH_QUOTING = 0.3  # less than other hits need, since a person can judge a quote at a glance


def match(method: Method, models: Models, asked: Sequence[Asked]) -> list[Conclusion]:
    asked = list(map(without_wrong_entries, asked))
    queries, conclusions = by_questions(method, models, asked)
    _retry_without_labels(method, models, asked, queries, conclusions)
    _search_answers(method, models, asked, queries, conclusions)
    return list(map(corrected, asked, queries, conclusions, strict=True))


def _retry_without_labels(
    method: Method,
    models: Models,
    asked: Sequence[Asked],
    queries: list[Query],
    conclusions: list[Conclusion],
) -> None:
    """A label that differs from a query in a detail must not cost it the match that it had."""
    places = [
        n for n, own in enumerate(queries) if own.hits and own.hits[0].conflict is LABEL_CONFLICT
    ]
    if places:
        again = by_questions(method, models, [without_labels(asked[place]) for place in places])
        for place, query, new in zip(places, *again, strict=True):
            if new.decision == "match":
                queries[place], conclusions[place] = query, new


def _search_answers(
    method: Method,
    models: Models,
    asked: Sequence[Asked],
    queries: Sequence[Query],
    conclusions: list[Conclusion],
) -> None:
    places = [
        place
        for place, (search, _) in enumerate(asked if method.searches_answers else ())
        if conclusions[place].decision != "match" and search.view.answers.total_length
    ]
    if not places:
        return
    watch = Stopwatch()
    weights = [asked[n].search.weights.answers or defaults()[method.name].answers for n in places]
    found = with_answers([queries[place] for place in places], weights, models.encoder)
    for place, hits in zip(places, found, strict=True):
        if hits:
            (search, text), old = asked[place], conclusions[place]
            query = replace(queries[place], hits=hits)
            new = _conclude(asked[place], search.view.glossary.read(text), query)
            is_offered = (old.decision, new.decision) != ("none", "none")
            is_offered |= hits[0] is not queries[place].hits[0] and hits[0].score >= _WORTH_QUOTING
            conclusions[place] = new._replace(decision="unsure" if is_offered else "none")
    watch.ended("answers")


def by_questions(
    method: Method, models: Models, asked: Sequence[Asked]
) -> tuple[list[Query], list[Conclusion]]:
    """For each text: its whole reading, with the hits of all its readings, and its conclusion."""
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
    _verify(queries, models.encoder)
    for whole, *question in by_text:
        if question:
            whole.hits = verdict.merged(whole.search.view, whole.hits, question[0].hits)
    wholes = [whole for whole, *_ in by_text]
    conclusions = list(map(_conclude, asked, typed, wholes, strict=True))
    watch.ended("decide")
    return wholes, conclusions


def _read(method: Method, asked: Asked, typed: Phrasing) -> list[Query]:
    view, allowed, *_ = asked.search
    found = (
        readings(view, typed, allowed, asked.text) if method.repairs_queries else [Reading(typed)]
    )
    # Hits change places where two readings are merged, and where synonyms are told apart.
    may_be_reordered = len(found) > 1 or bool(view.glossary.synonyms_in(asked.text))
    return [
        Query(
            asked.search, phrasing, notes, may_be_reordered, phrasing.text if notes else asked.text
        )
        for phrasing, notes in found
    ]


def _rank(method: Method, query: Query) -> None:
    view, allowed, weights, *_ = query.search
    if query.candidates.rows:
        text = text_of(query.written, query.phrasing, view.glossary)
        query.ranking = Ranking.of(
            view, text, allowed, query.candidates, weights.fusion, method, {}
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
    count = None if query.may_be_reordered else max(query.search.top_k, CLOSE_CANDIDATES)
    if query.ranking:
        calibration = query.search.weights.calibration
        query.hits = verdict.scored(query.ranking, calibration, query.notes, count)


def _verify(queries: Sequence[Query], encoder: Model) -> None:
    """Of the hits that would be a match, holds back those whose differences may matter."""
    places, claims = [], []
    for query in queries:
        view, _, weights, *_ = query.search
        leaders = query.hits if query.may_be_reordered else query.hits[:CLOSE_CANDIDATES]
        for place, hit in enumerate(leaders):
            least = weights.calibration.threshold(view.head.settings.precision, hit.density)
            if query.ranking and hit.score >= least and not hit.conflict:
                for row in query.ranking.rows_to_verify(hit.row):
                    places.append((query, place, view.is_label.item(row)))
                    claims.append(Claim(query.ranking, row, query.truncated))
    for (query, place, is_label), conflict in zip(places, verified(claims, encoder), strict=True):
        if conflict and not (hit := query.hits[place]).conflict:
            query.hits[place] = hit._replace(conflict=LABEL_CONFLICT if is_label else conflict)


def _conclude(asked: Asked, typed: Phrasing, query: Query) -> Conclusion:
    view, allowed, weights, top_k, _ = query.search
    return verdict.conclusion(
        view,
        asked.text,
        typed,
        allowed,
        query.hits,
        query.candidates.spare,
        top_k,
        weights.calibration,
        query.truncated,
    )
