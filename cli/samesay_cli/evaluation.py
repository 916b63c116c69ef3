"""Measures one method on labelled queries."""

import statistics
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from samesay import Collection, LabelledQuery, Result
from samesay_cli.output import in_parts
from samesay_methods import metrics

_DEPTH = 10
_CUTS = [step / 100 for step in range(99, -1, -1)]
_BINS = 10
_WHY = {  # each kind of error, the worst first
    "wrong match": "An entry that is not the right one was given as the answer.",
    "missed": "The right entry did not come first, and nothing was given as the answer.",
    "right, but none": "The right entry came first, but scored too low to be offered.",
    "right, but unsure": "The right entry came first, but was only offered: its score was too low, "
    "another entry came close, or a detail differs.",
    "no answer, but unsure": "No entry is right, but one came close enough to be offered.",
}


@dataclass(frozen=True, slots=True)
class _Answered:
    query: LabelledQuery
    result: Result
    outcome: metrics.Outcome
    milliseconds: float


def first_answerable(queries: Sequence[LabelledQuery], limit: int | None) -> list[LabelledQuery]:
    """The first `limit` answerable queries, with the unanswerable ones that come among them."""
    places = [place for place, query in enumerate(queries) if query.relevant]
    return list(queries[: places[limit - 1] + 1] if limit and limit < len(places) else queries)


def measure(
    collection: Collection, queries: Sequence[LabelledQuery], method: str, texts: Mapping[str, str]
) -> dict[str, Any]:
    """All that a report says of one method. `texts` has the text of each relevant entry."""
    collection.match(collection.name, method=method, skip_log=True)  # loads the method's models
    answered = [_ask(collection, query, method) for (query,) in in_parts(queries, 1, method)]
    outcomes = [item.outcome for item in answered]
    times = sorted(item.milliseconds for item in answered)
    return {
        **metrics.ranking_figures(outcomes),
        **metrics.decision_figures(outcomes),
        "median_ms": statistics.median(times),
        "mean_ms": statistics.fmean(times),
        "p95_ms": times[int(0.95 * len(times))],
        "curve": _curve(outcomes),
        "reliability": _reliability(outcomes),
        "errors": _errors(answered, texts),
        "confusions": _confusions(answered, texts),
    }


def _ask(collection: Collection, query: LabelledQuery, method: str) -> _Answered:
    """One query at a time, and past the cache, so that the times are true latencies."""
    start = time.perf_counter()
    result = collection.match(query.text, top_k=_DEPTH, method=method, skip_cache=True)
    milliseconds = 1000 * (time.perf_counter() - start)
    return _Answered(query, result, outcome_of(query, result), milliseconds)


def outcome_of(query: LabelledQuery, result: Result) -> metrics.Outcome:
    rank = metrics.first_right([hit.id for hit in result.hits], query.relevant)
    score = result.hits[0].score if result.hits else 0
    return metrics.Outcome(bool(query.relevant), rank, score, result.decision)


def _curve(outcomes: Sequence[metrics.Outcome]) -> list[dict[str, float]]:
    """What would follow if every first hit from a given score up were taken as a match."""
    answerable = sum(outcome.answerable for outcome in outcomes)
    points = []
    for cut in _CUTS:
        right = [outcome.rank == 1 for outcome in outcomes if outcome.score > cut]
        if right and answerable:
            points.append(
                {
                    "score": cut,
                    "precision": sum(right) / len(right),
                    "coverage": sum(right) / answerable,
                }
            )
    return points


def _reliability(outcomes: Sequence[metrics.Outcome]) -> list[dict[str, float]]:
    bins: dict[int, list[metrics.Outcome]] = {}
    for outcome in outcomes:
        bins.setdefault(min(int(outcome.score * _BINS), _BINS - 1), []).append(outcome)
    return [
        {
            "score": statistics.fmean(outcome.score for outcome in own),
            "right": statistics.fmean(outcome.rank == 1 for outcome in own),
            "queries": len(own),
        }
        for _, own in sorted(bins.items())
    ]


def _errors(answered: Sequence[_Answered], texts: Mapping[str, str]) -> list[dict[str, Any]]:
    """Every query that got neither a right match nor a right none. The worst come first."""
    errors: list[dict[str, Any]] = []
    for item in answered:
        if kind := _kind_of_error(item.outcome):
            found = item.result.hits[:1]
            errors.append(
                {
                    "kind": kind,
                    "why": _WHY[kind],
                    "text": item.query.text,
                    "decision": item.outcome.decision,
                    "score": item.outcome.score,
                    "rank": item.outcome.rank,
                    "found": [{"id": hit.id, "text": hit.phrasing} for hit in found],
                    "expected": [{"id": i, "text": texts[i]} for i in item.query.relevant],
                    "reasons": [reason for hit in found for reason in hit.reasons],
                }
            )
    return sorted(errors, key=lambda error: (list(_WHY).index(error["kind"]), -error["score"]))


def _kind_of_error(outcome: metrics.Outcome) -> str:
    if outcome.rank == 1:
        return "" if outcome.decision == "match" else f"right, but {outcome.decision}"
    if outcome.decision == "match":
        return "wrong match"
    if outcome.answerable:
        return "missed"
    return "no answer, but unsure" if outcome.decision == "unsure" else ""


def _confusions(answered: Sequence[_Answered], texts: Mapping[str, str]) -> list[dict[str, Any]]:
    counts = Counter(
        (item.query.relevant[0], item.result.hits[0].id, item.result.hits[0].text)
        for item in answered
        if item.query.relevant and item.result.hits and item.outcome.rank != 1
    )
    return [
        {
            "expected": {"id": expected, "text": texts[expected]},
            "found": {"id": found, "text": text},
            "queries": count,
        }
        for (expected, found, text), count in counts.most_common()
    ]
