"""Looks in memory, then in Redis, and computes what is left, once."""

import asyncio
import functools
import hashlib
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Sequence
from importlib.resources import files
from pathlib import Path

import cachetools

from samesay_server.cache.shared import SharedCache

LIFETIME_SECONDS = 24 * 3600
_BYTES_PER_ITEM = 400  # the key, and the bookkeeping round a value
_LARGEST_VALUE = 2**18
_ITEMS_PER_TURN = 500

Compute = Callable[[Sequence[str]], Awaitable[list[bytes]]]


class Cache:
    def __init__(self, memory_bytes: int, shared: SharedCache | None = None) -> None:
        self._memory: cachetools.TTLCache[bytes, bytes] = cachetools.TTLCache(
            memory_bytes, LIFETIME_SECONDS, getsizeof=_size
        )
        self._shared = shared
        self._running: dict[bytes, asyncio.Future[dict[bytes, bytes]]] = {}
        self.counts: defaultdict[str, Counter[str]] = defaultdict(Counter)

    async def fetch(
        self, kind: str, scope: str, items: Sequence[str], compute: Compute
    ) -> list[bytes]:
        """A value for each item, with at most one round trip to Redis.

        `scope` and an item must name all that the item's value depends on, apart from our code.
        """
        seed = hashlib.blake2b(repr((_code_version(), kind, scope)).encode(), digest_size=20)
        counts, keys, found = self.counts[kind], [], {}
        wanted: dict[bytes, str] = {}
        for number, item in enumerate(items, 1):
            digest = seed.copy()
            digest.update(item.encode())
            keys.append(key := f"samesay:{kind}:{digest.hexdigest()}".encode())
            if (value := self._memory.get(key)) is None:
                wanted[key] = item
            else:
                found[key] = value
                counts["memory_hits"] += 1
            if number % _ITEMS_PER_TURN == 0:
                await asyncio.sleep(0)
        while wanted:  # again only if a caller whose work we joined has failed or gone
            joined = {self._running[key] for key in wanted if key in self._running}
            if ours := {key: item for key, item in wanted.items() if key not in self._running}:
                found |= await self._produce(ours, compute, counts)
            for other in joined:
                shared = {
                    key: v for key, v in (await asyncio.shield(other)).items() if key in wanted
                }
                counts["joined"] += len(shared)
                found |= shared
            wanted = {key: item for key, item in wanted.items() if key not in found}
        return [found[key] for key in keys]

    async def _produce(
        self, wanted: dict[bytes, str], compute: Compute, counts: Counter[str]
    ) -> dict[bytes, bytes]:
        finished = asyncio.get_running_loop().create_future()
        self._running.update(dict.fromkeys(wanted, finished))
        values: dict[bytes, bytes] = {}
        try:
            if self._shared:
                values = await self._shared.get(list(wanted))
                counts["redis_hits"] += len(values)
            if missing := [key for key in wanted if key not in values]:
                counts["misses"] += len(missing)
                computed = await compute([wanted[key] for key in missing])
                values.update(zip(missing, computed, strict=True))
                if self._shared:
                    self._shared.put(
                        {k: values[k] for k in missing if len(values[k]) <= _LARGEST_VALUE}
                    )
            for key, value in values.items():
                if _size(value) <= min(self._memory.maxsize, _LARGEST_VALUE):
                    self._memory[key] = value
            return values
        finally:
            for key in wanted:
                del self._running[key]
            finished.set_result(values)


def _size(value: bytes) -> int:
    return len(value) + _BYTES_PER_ITEM


@functools.cache
def _code_version() -> str:
    """A digest of our code and its data, so that servers of two versions share nothing."""
    digest = hashlib.sha256()
    for package in (
        "samesay_methods",
        "samesay_models",
        "samesay_workers",
        "samesay_export",
        "samesay_server",
    ):
        for file in sorted(Path(str(files(package))).rglob("*")):
            if file.suffix in (".py", ".json", ".txt"):
                digest.update(file.read_bytes())
    return digest.hexdigest()
