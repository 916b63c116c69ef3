"""Refuses, at the door, work that would only wait."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from samesay.errors import ResourceExhaustedError
from samesay_workers.pool import Pool

_QUICK_SECONDS = 1.0  # of queries that wait for a worker
_BULK_SECONDS = 30.0
_MOST_CALLS = 1_000
MOST_BULK_CALLS = 16
_MOST_BULK_BYTES = 32 * 2**20
_ROOM_FOR_THE_MODEST = 1.5
_FEW_CALLS = 4
_RETRY_SECONDS = 0.5


class Admission:
    """Past a limit, callers with less than half their share still get in, for a while."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._calls: Counter[str] = Counter()
        self._bulk_calls = self._bulk_bytes = 0
        self.in_flight = 0

    @contextmanager
    def admitted(self, caller: str, size: int, is_bulk: bool, needs_model: bool) -> Iterator[None]:
        own, (quick, bulk) = self._calls[caller], self._pool.backlog_seconds()
        load = max(self.in_flight / _MOST_CALLS, needs_model * quick / _QUICK_SECONDS)
        if is_bulk or own >= _FEW_CALLS:
            load = max(load, needs_model * bulk / _BULK_SECONDS)
        if is_bulk:
            load = max(
                load, self._bulk_calls / MOST_BULK_CALLS, self._bulk_bytes / _MOST_BULK_BYTES
            )
        is_modest = 2 * own * len(self._calls) < self.in_flight
        if load >= (_ROOM_FOR_THE_MODEST if is_modest else 1):
            raise ResourceExhaustedError("the server is overloaded; try again", _RETRY_SECONDS)
        self._count(caller, 1, size, is_bulk)
        try:
            yield
        finally:
            self._count(caller, -1, size, is_bulk)

    def _count(self, caller: str, change: int, size: int, is_bulk: bool) -> None:
        self.in_flight += change
        self._bulk_calls += change * is_bulk
        self._bulk_bytes += change * is_bulk * size
        self._calls[caller] += change
        if not self._calls[caller]:
            del self._calls[caller]
