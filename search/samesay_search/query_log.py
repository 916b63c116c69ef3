"""What the query log holds, and the counts that are made from it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

import orjson

from samesay.types import DayUsage, Decision

LoggedQuery = tuple[str, Decision, str, dict[str, Any]]
"""A text, its decision, its first hit's id or "", and its filter."""


class LogPart(NamedTuple):
    """The queries that one server logged within about a second."""

    time: float
    queries: str  # JSON, which only workers parse


def logged_queries(parts: Iterable[LogPart]) -> Iterator[tuple[float, LoggedQuery]]:
    return ((time, query) for time, queries in parts for query in orjson.loads(queries))


def count_usage(parts: Iterable[LogPart]) -> tuple[list[DayUsage], Counter[str]]:
    """Each day's decisions, and how often each id was the match."""
    days, answers = defaultdict[date, Counter[str]](Counter), Counter[str]()
    for time, queries in parts:
        decisions = days[datetime.fromtimestamp(time, UTC).date()]
        for _, decision, entry_id, _ in orjson.loads(queries):
            decisions[decision] += 1
            answers[entry_id] += decision == "match"
    usage = [DayUsage(day, own["match"], own["unsure"], own["none"]) for day, own in days.items()]
    return sorted(usage, key=lambda own: own.day), +answers
