"""The level of the cache that servers share, in Redis. Losing it costs speed only."""

import asyncio
import hashlib
import logging
import time
from collections.abc import Awaitable, Mapping, Sequence
from typing import Any

from samesay.errors import InvalidArgumentError

log = logging.getLogger(__name__)

_READ_SECONDS = 0.25
_WRITE_SECONDS = 2.0
_REST_SECONDS = 3.0
_GATHER_SECONDS = 0.05
_MOST_UNSENT_BYTES = 16 * 2**20
_SEAL_BYTES = 8


class SharedCache:
    def __init__(self, url: str, lifetime_seconds: int) -> None:
        from redis.asyncio import Redis
        from redis.asyncio.retry import Retry
        from redis.backoff import NoBackoff

        try:
            # Our own deadline covers a whole call, so the client needs no timers or retries.
            self._redis = Redis.from_url(
                url, socket_timeout=None, retry=Retry(NoBackoff(), 0), max_connections=1024
            )
        except ValueError as error:
            raise InvalidArgumentError(f"redis: {error}") from None
        self._lifetime_seconds = lifetime_seconds
        self._resting_until = 0.0
        self._is_down = False
        self._unsent: dict[bytes, bytes] = {}
        self._unsent_bytes = 0
        self._sender: asyncio.Task[None] | None = None

    async def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        """A value that we did not write under that very key is a miss."""
        if time.monotonic() < self._resting_until:
            return {}
        if self._is_down:  # one caller tries again, and the others don't wait with it
            self._resting_until = time.monotonic() + _REST_SECONDS
        stored = await self._call(self._redis.mget(keys), _READ_SECONDS) or ()
        return {
            key: value[_SEAL_BYTES:]
            for key, value in zip(keys, stored, strict=False)
            if isinstance(value, bytes) and value[:_SEAL_BYTES] == _seal(key, value[_SEAL_BYTES:])
        }

    def put(self, values: Mapping[bytes, bytes]) -> None:
        """Sent a little later, with those of other requests, so that none waits for a write."""
        if self._is_down or self._unsent_bytes > _MOST_UNSENT_BYTES:
            return
        self._unsent |= values
        self._unsent_bytes += sum(map(len, values.values()))
        if self._sender is None:
            self._sender = asyncio.create_task(self._send())

    async def close(self) -> None:
        if self._sender:
            await self._sender
        await self._call(self._redis.aclose(), _READ_SECONDS)

    async def _send(self) -> None:
        while self._unsent:
            await asyncio.sleep(_GATHER_SECONDS)
            values, self._unsent, self._unsent_bytes = self._unsent, {}, 0
            pipeline = self._redis.pipeline(transaction=False)
            for key, value in values.items():
                pipeline.set(key, _seal(key, value) + value, ex=self._lifetime_seconds)
            # A full or read-only Redis refuses writes, and can still be read.
            await self._call(pipeline.execute(raise_on_error=False), _WRITE_SECONDS)
        self._sender = None

    async def _call(self, command: Awaitable[Any], seconds: float) -> Any:
        try:
            async with asyncio.timeout(seconds):
                reply = await command
        except Exception as error:  # whatever goes wrong there, the request goes on without it
            if not self._is_down:
                log.warning(
                    "Redis is not answering (%s); going on without it", type(error).__name__
                )
            self._is_down, self._resting_until = True, time.monotonic() + _REST_SECONDS
            return None
        if self._is_down:
            log.info("Redis is answering again")
            self._is_down, self._resting_until = False, 0.0
        return reply


def _seal(key: bytes, value: bytes) -> bytes:
    return hashlib.blake2b(key + value, digest_size=_SEAL_BYTES).digest()
