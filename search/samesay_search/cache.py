"""Looks in memory, then in the cache that servers share, and computes what is left.

Nothing is ever invalidated: an item's name covers all that its value depends on.
"""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

import cachetools

from samesay_search.tally import TALLY
from samesay_search.versions import code_version

LARGEST_VALUE = 2**18
_BYTES_PER_ITEM = 400  # the key, and the bookkeeping round a value


class SharedCache(Protocol):
    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]: ...

    def put(self, values: Mapping[bytes, bytes]) -> None: ...


class Cache:
    def __init__(self, memory_bytes: int, shared: SharedCache | None = None) -> None:
        self._memory = cachetools.LRUCache[bytes, bytes](memory_bytes, _size)
        self._shared = shared

    def fetch[T](
        self,
        kind: str,
        items: Sequence[T],
        name: Callable[[T], str],
        compute: Callable[[list[T]], Sequence[bytes]],
    ) -> list[bytes]:
        """A value for each item, with at most one round trip. Equal names are computed once."""
        keys = [_key(kind, name(item)) for item in items]
        found = {key: value for key in keys if (value := self._memory.get(key)) is not None}
        wanted = {key: item for key, item in zip(keys, items, strict=True) if key not in found}
        new = self._shared.get(list(wanted)) if self._shared and wanted else {}
        missing = [key for key in wanted if key not in new]
        for outcome, own in (("memory_hits", found), ("redis_hits", new), ("misses", missing)):
            TALLY["cache_lookups", kind, outcome] += len(own)
        if missing:
            new.update(zip(missing, compute([wanted[key] for key in missing]), strict=True))
            if self._shared:
                self._shared.put({k: new[k] for k in missing if len(new[k]) <= LARGEST_VALUE})
        for key, value in new.items():
            if _size(value) <= min(self._memory.maxsize, LARGEST_VALUE):
                self._memory[key] = value
        found |= new
        return [found[key] for key in keys]


class NoCache(Cache):
    """Computes everything, keeps nothing and counts nothing."""

    def __init__(self) -> None:
        pass

    def fetch[T](
        self,
        kind: str,
        items: Sequence[T],
        name: Callable[[T], str],
        compute: Callable[[list[T]], Sequence[bytes]],
    ) -> list[bytes]:
        return list(compute(list(items))) if items else []


NO_CACHE = NoCache()


def _key(kind: str, name: str) -> bytes:
    digest = hashlib.blake2b(f"{code_version()}{name}".encode(), digest_size=20)
    return f"samesay:{kind}:{digest.hexdigest()}".encode()


def _size(value: bytes) -> int:
    return len(value) + _BYTES_PER_ITEM
