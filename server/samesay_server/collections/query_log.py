"""Holds logged queries in memory, and writes them in the background, so that no Match waits."""

import asyncio
import logging
import time
from collections import Counter, defaultdict
from collections.abc import Callable

from samesay import limits
from samesay_search.query_log import LoggedQuery, LogPart
from samesay_server.collections.store.log import LogStore, Pending

log = logging.getLogger(__name__)

_WRITE_SECONDS = 0.5
_TIDY_SECONDS = 60
_MOST_PENDING_BYTES = 32 * 2**20
_BYTES_PER_QUERY = 200
_BYTES_BETWEEN_TRIMS = limits.LOG_BYTES // 20


class QueryLog:
    def __init__(self, store: LogStore) -> None:
        self._store = store
        self._pending = defaultdict[str, list[Pending]](list)
        self._pending_bytes = 0
        self._untrimmed_bytes = Counter[str]()
        self._writing = asyncio.Lock()

    def record(self, name: str, query: LoggedQuery) -> None:
        """If the database falls far behind, queries go unlogged."""
        if self._pending_bytes < _MOST_PENDING_BYTES:
            size = _BYTES_PER_QUERY + len(query[0]) + (len(repr(query[3])) if query[3] else 0)
            self._pending[name].append((time.time(), query))
            self._pending_bytes += size
            self._untrimmed_bytes[name] += size

    async def read(self, name: str) -> list[LogPart]:
        await self.write()
        return await asyncio.to_thread(self._store.read, name)

    async def clear(self, name: str) -> None:
        await asyncio.to_thread(self._store.clear, name)

    async def write(self) -> None:
        async with self._writing:
            if pending := self._pending:
                self._pending, self._pending_bytes = defaultdict(list), 0
                await _attempt("written", self._store.append, pending)

    async def keep_writing(self) -> None:
        tidied_at = -float(_TIDY_SECONDS)
        while True:
            await asyncio.sleep(_WRITE_SECONDS)
            await self.write()
            if is_due := time.monotonic() - tidied_at >= _TIDY_SECONDS:
                tidied_at = time.monotonic()
                await _attempt("expired", self._store.expire)
            for name, size in list(self._untrimmed_bytes.items()):
                if is_due or size >= _BYTES_BETWEEN_TRIMS:
                    del self._untrimmed_bytes[name]
                    await _attempt("trimmed", self._store.trim, name)


async def _attempt[*T](verb: str, action: Callable[[*T], None], *arguments: *T) -> None:
    try:
        await asyncio.to_thread(action, *arguments)
    except Exception as error:  # its message may quote a query
        log.warning("The query log could not be %s: %s", verb, type(error).__name__)
