"""Metrics and logs. Neither holds a user's text, or a key."""

import itertools
import logging
import traceback
from collections.abc import Iterator
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import orjson
import prometheus_client
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)

from samesay_search.tally import SECONDS, SIZES, TALLY, Tally

if TYPE_CHECKING:
    from samesay_workers.pool import Pool

REQUEST_ID: ContextVar[str] = ContextVar("request_id", default="")
IN_FLIGHT = prometheus_client.Gauge(
    "samesay_calls_in_flight", "Calls that have been admitted and have not ended."
)

_COUNTERS = {
    "calls": ("Calls that have ended.", ["call", "code"]),
    "decisions": ("Results of Match.", ["decision"]),
    "cache_lookups": ("By outcome.", ["kind", "outcome"]),
}
_HISTOGRAMS: dict[str, tuple[str, list[str], tuple[float, ...]]] = {
    "call_seconds": ("Of calls that succeed.", ["call"], SECONDS),
    "stage_seconds": ("Of the stages of a batch of queries.", ["stage"], SECONDS),
    "batch_size": ("Texts a batch.", [], SIZES),
}


def total_tally(pool: Pool) -> Tally:
    """Of this process and its workers."""
    total = pool.tally()
    total.update(dict(TALLY))
    return total


class EngineCollector:
    """Reads what the server counts anyway, when Prometheus asks."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    def collect(self) -> Iterator[Metric]:
        pool, tally = self._pool, total_tally(self._pool)
        yield GaugeMetricFamily("samesay_workers", "Workers that are up.", pool.alive)
        yield CounterMetricFamily("samesay_worker_restarts", "Workers replaced.", pool.restarts)
        queue = GaugeMetricFamily("samesay_queue_seconds", "Work that waits.", labels=["line"])
        for line, seconds in zip(("quick", "bulk"), pool.backlog_seconds(), strict=True):
            queue.add_metric([line], seconds)
        yield queue
        for name, (description, labels) in _COUNTERS.items():
            counter = CounterMetricFamily(f"samesay_{name}", description, labels=labels)
            for key in sorted(key for key in tally if key[0] == name):
                counter.add_metric(key[1:], tally[key])
            yield counter
        for name in _HISTOGRAMS:
            yield _histogram(name, tally)


def _histogram(name: str, tally: Tally) -> Metric:
    description, labels, bounds = _HISTOGRAMS[name]
    histogram = HistogramMetricFamily(f"samesay_{name}", description, labels=labels)
    edges = [*(str(float(bound)) for bound in bounds), "+Inf"]
    for label in sorted({key[1] for key in tally if key[0] == name}):
        counts = itertools.accumulate(tally[name, label, n] for n in range(len(edges)))
        buckets = list(zip(edges, counts, strict=True))
        histogram.add_metric([label][: len(labels)], buckets, tally[name, label, "sum"])
    return histogram


class LogFormatter(logging.Formatter):
    """One JSON object a line, or else the message and then its fields as `name=value`."""

    def __init__(self, style: str) -> None:
        super().__init__()
        self._style_name = style

    def format(self, record: logging.LogRecord) -> str:
        fields: dict[str, Any] = dict(getattr(record, "fields", {}))
        if self._style_name != "embedded" and (request_id := REQUEST_ID.get()):
            fields["request_id"] = request_id
        if record.exc_info and record.exc_info[0]:  # not its message, which may quote the input
            frames = traceback.extract_tb(record.exc_info[2])
            fields["error"] = record.exc_info[0].__name__
            fields["at"] = [f"{frame.filename}:{frame.lineno}" for frame in frames]
        moment = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        if self._style_name == "json":
            head = {"time": moment, "level": record.levelname, "message": record.getMessage()}
            return orjson.dumps(head | fields, default=str).decode()
        prefix = "samesay:" if self._style_name == "embedded" else moment
        return " ".join([prefix, record.getMessage(), *(f"{k}={v}" for k, v in fields.items())])
