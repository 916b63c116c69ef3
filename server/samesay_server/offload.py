"""Keeps slow work off the event loop."""

import asyncio
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")

_SHORT_CHARACTERS = 1_000


async def offload_if(slow: bool, work: Callable[[], T]) -> T:
    """Quick work runs in place, since a trip to a thread would cost more than it does."""
    return await asyncio.to_thread(work) if slow else work()


def is_long(texts: Iterable[str]) -> bool:
    return sum(len(text) + 10 for text in texts) > _SHORT_CHARACTERS
