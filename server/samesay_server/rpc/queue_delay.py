"""Measures the queue inside gRPC, where calls wait unseen while the event loop is busy.

gRPC keeps a first-in, first-out queue for each method, and tells nothing of it. So now and then the
server sends itself a marker. A call that comes out ahead of it has waited at least as long.
"""

import time
from collections import Counter
from typing import Any

import grpc

from samesay_server.rpc.admission import is_below_share

MARKER = "x-samesay-marker"

_CALLS_PER_MARKER = 200
_LONGEST_WAIT_SECONDS = 0.5
_FEWEST_AHEAD = 100  # with fewer, the server has only paused, and will soon catch up
_MARKER_DEADLINE_SECONDS = 10


class QueueDelay:
    def __init__(self, own: grpc.aio.Channel, path: str) -> None:
        self._send: Any = own.unary_unary(path)
        self._marker: Any = None
        self._sent_at = 0.0
        self._callers: Counter[str] = Counter()  # since the last marker was sent
        self._count = 0

    def is_overdue(self, caller: str) -> bool:
        """For each call, as it comes out."""
        self._callers[caller] += 1
        self._count += 1
        if self._marker and not self._marker.done():
            return (
                self._count > _FEWEST_AHEAD
                and time.monotonic() - self._sent_at > _LONGEST_WAIT_SECONDS
                and not is_below_share(self._callers, caller, self._count)
            )
        if self._count >= _CALLS_PER_MARKER:
            self._marker = self._send(
                b"", timeout=_MARKER_DEADLINE_SECONDS, metadata=((MARKER, ""),)
            )
            self._sent_at, self._count = time.monotonic(), 0
            self._callers.clear()
        return False
