"""Puts any async call under load, and sums up how it fared. It needs only the standard library."""

import asyncio
import itertools
import math
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

Send = Callable[[int], Awaitable[object]]
"""Makes the call with that number."""


@dataclass(frozen=True)
class Load:
    clients: int = 8
    rate: float | None = None  # calls a second, sent whether or not earlier ones have ended
    seconds: float = math.inf
    calls: float = math.inf


@dataclass(frozen=True)
class Summary:
    """Latencies are of the calls that succeeded, and are None if none did."""

    calls: int
    seconds: float
    per_second: float  # that succeeded
    p50_ms: float | None
    p95_ms: float | None
    p99_ms: float | None
    errors: dict[str, int]  # by status code


async def run_load(send: Send, load: Load) -> Summary:
    latencies: list[float] = []
    errors: Counter[str] = Counter()
    numbers, start = itertools.count(), time.perf_counter()

    async def call(number: int, intended: float) -> None:
        try:
            await send(number)
        except Exception as error:
            if not hasattr(error, "code"):
                raise
            errors[error.code.name] += 1
        else:
            latencies.append(1000 * (time.perf_counter() - intended))

    async def client() -> None:
        while (number := next(numbers)) < load.calls and time.perf_counter() - start < load.seconds:
            await call(number, time.perf_counter())

    async with asyncio.TaskGroup() as group:
        for _ in range(0 if load.rate else load.clients):
            group.create_task(client())
        while load.rate and (number := next(numbers)) < min(load.calls, load.rate * load.seconds):
            # Timed from when it was due, so a stall counts against every call that it delays.
            intended = start + number / load.rate
            await asyncio.sleep(intended - time.perf_counter())
            group.create_task(call(number, intended))

    seconds, count = time.perf_counter() - start, len(latencies)
    latencies.sort()
    p50, p95, p99 = (latencies[int(p * count)] if count else None for p in (0.5, 0.95, 0.99))
    return Summary(count + errors.total(), seconds, count / seconds, p50, p95, p99, dict(errors))
