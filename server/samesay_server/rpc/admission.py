"""Refuses, at the door, work that would only wait."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable

from samesay.errors import ResourceExhaustedError
from samesay_workers.pool import Pool

_QUICK_SECONDS = 1.0  # of queries that wait for a worker
_BULK_SECONDS = 30.0
MOST_CALLS = 1_000
MOST_BULK_CALLS = 16
_MOST_BULK_BYTES = 32 * 2**20
_ALLOWANCE_BELOW_SHARE = 1.5
_FEW_CALLS = 4
_BODIES_AT_ONCE = 8
_LARGE_REPLY_BYTES = 2**20
_MOST_REPLY_BYTES = 64 * 2**20
_RETRY_SECONDS = 0.5


def overloaded() -> ResourceExhaustedError:
    return ResourceExhaustedError("the server is overloaded; try again", _RETRY_SECONDS)


def is_below_share(calls: Counter[str], caller: str, total: int) -> bool:
    """Whether a caller has less than half its share."""
    return 2 * calls[caller] * len(calls) < total


class _Sender:
    def __init__(self) -> None:
        self.calls = 0
        self.turns = asyncio.Semaphore(_BODIES_AT_ONCE)


class Admission:
    """Fair-share admission: a connection below its share may exceed a limit."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._calls: Counter[str] = Counter()
        self._bulk_calls = self._bulk_bytes = 0
        self.in_flight = 0
        self._reply_bytes = 0
        self._senders: dict[str, _Sender] = {}

    async def read_in_turn(self, caller: str, read: Callable[[], Awaitable[bytes]]) -> bytes:
        """A body's size is unknown until it is whole, so each caller sends only a few at once."""
        sender = self._senders.get(caller) or self._senders.setdefault(caller, _Sender())
        sender.calls += 1
        try:
            async with sender.turns:
                return await read()
        finally:
            sender.calls -= 1
            if not sender.calls:
                del self._senders[caller]

    def hold_reply(self, size: int) -> int:
        """For a reply of about this size. Returns what to give to `release_reply`."""
        if size < _LARGE_REPLY_BYTES:
            return 0
        if self._reply_bytes >= _MOST_REPLY_BYTES:
            raise overloaded()
        self._reply_bytes += size
        return size

    def release_reply(self, size: int) -> None:
        self._reply_bytes -= size

    def check(self, caller: str, is_bulk: bool, needs_model: bool) -> None:
        own, (quick, bulk) = self._calls[caller], self._pool.backlog_seconds()
        load = max(self.in_flight / MOST_CALLS, needs_model * quick / _QUICK_SECONDS)
        if is_bulk or own >= _FEW_CALLS:
            load = max(load, needs_model * bulk / _BULK_SECONDS)
        if is_bulk:
            load = max(
                load, self._bulk_calls / MOST_BULK_CALLS, self._bulk_bytes / _MOST_BULK_BYTES
            )
        if load >= (
            _ALLOWANCE_BELOW_SHARE if is_below_share(self._calls, caller, self.in_flight) else 1
        ):
            raise overloaded()

    def count(self, caller: str, change: int, size: int, is_bulk: bool) -> None:
        """A call that has passed `check` counts 1 as it starts, and -1 as it ends."""
        self.in_flight += change
        self._bulk_calls += change * is_bulk
        self._bulk_bytes += change * is_bulk * size
        self._calls[caller] += change
        if not self._calls[caller]:
            del self._calls[caller]
