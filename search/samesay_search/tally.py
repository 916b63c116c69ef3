"""Counts for metrics. They are a plain dict, which is quick to update and to send."""

import bisect
import time
from collections import Counter
from typing import Any

SECONDS = (0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)
SIZES = tuple(2**n for n in range(11))


class Tally(Counter[tuple[Any, ...]]):
    """A key is a metric's name and then its labels."""

    def observe(self, name: str, label: str, value: float, bounds: tuple[float, ...]) -> None:
        """For a histogram, whose last label is a bucket's number, or "sum"."""
        self[name, label, bisect.bisect_left(bounds, value)] += 1
        self[name, label, "sum"] += value  # type: ignore[assignment]


TALLY = Tally()
"""This process's."""


class Stopwatch:
    """Times the stages of a batch of queries."""

    def __init__(self) -> None:
        self._last = time.perf_counter()

    def ended(self, stage: str) -> None:
        now = time.perf_counter()
        TALLY.observe("stage_seconds", stage, now - self._last, SECONDS)
        self._last = now
