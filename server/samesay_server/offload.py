"""Keeps slow work off the event loop, and out of the way of queries."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar

IS_BULK: ContextVar[bool] = ContextVar("is_bulk", default=False)
"""Whether this task's model runs should wait behind those of single queries."""

_SHORT_CHARACTERS = 1_000
_SLICE = 128
_SLICES_AT_ONCE = 3
_bulk_thread = ThreadPoolExecutor(1)  # more would only fight over the GIL


async def offload_if[T](slow: bool, work: Callable[[], T]) -> T:
    """Quick work runs in place, since a trip to a thread would cost more than it does."""
    if not slow:
        return work()
    if IS_BULK.get():
        return await asyncio.get_running_loop().run_in_executor(_bulk_thread, work)
    return await asyncio.to_thread(work)


def is_long(texts: Iterable[str]) -> bool:
    return sum(len(text) + 10 for text in texts) > _SHORT_CHARACTERS


async def in_slices[A, T](
    work: Callable[[Sequence[A]], Awaitable[list[T]]], items: Sequence[A]
) -> list[T]:
    """A few at a time, so that Python and the workers overlap, and memory stays bounded.

    If the caller goes, the slices that have not started never do.
    """
    if len(items) <= _SLICE:
        return await work(items)
    results: list[T] = []
    running: deque[asyncio.Future[list[T]]] = deque()
    before = IS_BULK.set(True)
    try:
        for start in range(0, len(items), _SLICE):
            running.append(asyncio.ensure_future(work(items[start : start + _SLICE])))
            if len(running) == _SLICES_AT_ONCE:
                results += await running.popleft()
        while running:
            results += await running.popleft()
        return results
    finally:
        IS_BULK.reset(before)
        for task in running:
            if not task.cancel() and not task.cancelled():
                task.exception()  # or asyncio would log that it was never looked at
