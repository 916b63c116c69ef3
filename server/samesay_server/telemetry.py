"""Metrics and logs. Neither holds a user's text, or a key."""

import functools
import logging
import time
import traceback
from collections.abc import Iterator
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import orjson
import prometheus_client
from prometheus_client import Counter, Gauge, Histogram
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

if TYPE_CHECKING:
    from samesay_server.cache.cache import Cache
    from samesay_workers.pool import Pool

REQUEST_ID: ContextVar[str] = ContextVar("request_id", default="")

prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]
_SECONDS = (0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)
CALLS = Counter("samesay_calls", "Calls that have ended.", ["call", "code"])
CALL_SECONDS = Histogram(
    "samesay_call_seconds", "Of calls that succeed.", ["call"], buckets=_SECONDS
)
STAGE_SECONDS = Histogram(
    "samesay_stage_seconds", "Of a Match's stages.", ["stage"], buckets=_SECONDS
)
BATCH_SIZE = Histogram("samesay_batch_size", "Texts a batch.", buckets=[2**n for n in range(11)])
DECISIONS = Counter("samesay_decisions", "Results of Match.", ["decision"])
IN_FLIGHT = Gauge("samesay_calls_in_flight", "Calls that have been admitted and have not ended.")


@functools.cache
def _labelled(metric: Any, *labels: str) -> Any:
    return metric.labels(*labels)


def count(counter: Counter, *labels: str) -> None:
    _labelled(counter, *labels).inc()


class Stopwatch:
    def __init__(self) -> None:
        self._last = time.perf_counter()

    def ended(self, stage: str) -> None:
        now = time.perf_counter()
        _labelled(STAGE_SECONDS, stage).observe(now - self._last)
        self._last = now


class EngineCollector:
    """Reads what the pool and the cache count anyway, when Prometheus asks."""

    def __init__(self, pool: Pool, cache: Cache) -> None:
        self._pool, self._cache = pool, cache

    def collect(self) -> Iterator[Metric]:
        pool = self._pool
        yield GaugeMetricFamily("samesay_workers", "Workers that are up.", pool.alive)
        yield CounterMetricFamily("samesay_worker_restarts", "Workers replaced.", pool.restarts)
        queue = GaugeMetricFamily("samesay_queue_seconds", "Work that waits.", labels=["line"])
        for line, seconds in zip(("quick", "bulk"), pool.backlog_seconds(), strict=True):
            queue.add_metric([line], seconds)
        lookups = CounterMetricFamily(
            "samesay_cache_lookups", "By outcome.", labels=["kind", "outcome"]
        )
        for kind, counts in list(self._cache.counts.items()):
            for outcome, number in list(counts.items()):
                lookups.add_metric([kind, outcome], number)
        yield from (queue, lookups)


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
