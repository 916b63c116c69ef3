"""Match results, as they go on the wire. A key names the revision, so none is ever stale."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Sequence

import cachetools

from samesay.types import Decision
from samesay_search.cache import LARGEST_VALUE
from samesay_search.tally import TALLY

Packed = tuple[Decision, bytes]
Compute = Callable[[Sequence[str]], Awaitable[list[Packed]]]

_BYTES_PER_ITEM = 800  # the key, and the bookkeeping round a value


class ResultCache:
    def __init__(self, memory_bytes: int) -> None:
        self._memory = cachetools.LRUCache[Hashable, tuple[Packed, int]](memory_bytes, _size)
        self._running: dict[Hashable, list[asyncio.Future[Packed | None]]] = {}

    async def fetch(self, scope: Hashable, texts: Sequence[str], compute: Compute) -> list[Packed]:
        """A result for each text. `scope` must name all else that a result depends on."""
        if len(texts) == 1:
            return [await self._fetch_one(scope, texts[0], compute)]
        found = {text: own for text in texts if (own := self._get(scope, text))}
        missing = [text for text in dict.fromkeys(texts) if text not in found]
        for text, result in zip(missing, await compute(missing), strict=True):
            found[text] = result
            self._put(scope, text, result)
        return [found[text] for text in texts]

    async def _fetch_one(self, scope: Hashable, text: str, compute: Compute) -> Packed:
        """Equal queries in flight are computed once. None joins a batch, which may take long."""
        key, result = (scope, text), self._get(scope, text)
        while not result and key in self._running:  # again if the one that it joined has gone
            self._running[key].append(joined := asyncio.get_running_loop().create_future())
            if result := await joined:
                TALLY["cache_lookups", "result", "joined"] += 1
        if result:
            return result
        self._running[key] = []
        try:
            (result,) = await compute([text])
            self._put(scope, text, result)
            return result
        finally:
            for joined in self._running.pop(key):
                if not joined.done():
                    joined.set_result(result)

    def _get(self, scope: Hashable, text: str) -> Packed | None:
        if not (found := self._memory.get((scope, text))):
            return None
        TALLY["cache_lookups", "result", "memory_hits"] += 1
        return found[0]

    def _put(self, scope: Hashable, text: str, result: Packed) -> None:
        size = len(result[1]) + 2 * len(text) + _BYTES_PER_ITEM
        if size <= min(self._memory.maxsize, LARGEST_VALUE):
            self._memory[scope, text] = result, size


def _size(value: tuple[Packed, int]) -> int:
    return value[1]
