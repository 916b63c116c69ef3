"""The level of the cache that servers share, in Redis. Losing it costs speed only."""

import hashlib
import logging
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from redis import Redis
from redis.backoff import NoBackoff
from redis.retry import Retry

log = logging.getLogger(__name__)

_LIFETIME_SECONDS = 24 * 3600
_READ_SECONDS = 0.25
_WRITE_SECONDS = 2.0
_REST_SECONDS = 3.0
_GATHER_SECONDS = 0.05
_MOST_UNSENT_BYTES = 4 * 2**20
_SEAL_BYTES = 8


class RedisCache:
    def __init__(self, url: str) -> None:
        self._reader, self._writer = (
            Redis.from_url(
                url, socket_timeout=limit, socket_connect_timeout=limit, retry=Retry(NoBackoff(), 0)
            )
            for limit in (_READ_SECONDS, _WRITE_SECONDS)
        )
        self._resting_until = 0.0
        self._is_down = False
        self._unsent: dict[bytes, bytes] = {}
        self._unsent_bytes = 0
        self._has_unsent = threading.Condition()
        self._sending = threading.Lock()
        threading.Thread(target=self._keep_sending, daemon=True).start()

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        """A value that we did not write under that very key is a miss."""
        if time.monotonic() < self._resting_until:
            return {}
        stored = self._call(lambda: self._reader.mget(keys)) or ()
        return {
            key: value[_SEAL_BYTES:]
            for key, value in zip(keys, stored, strict=False)
            if isinstance(value, bytes) and value[:_SEAL_BYTES] == _seal(key, value[_SEAL_BYTES:])
        }

    def put(self, values: Mapping[bytes, bytes]) -> None:
        """Sent by another thread, under load with those of other batches, so none waits."""
        if self._is_down or self._unsent_bytes > _MOST_UNSENT_BYTES:
            return
        with self._has_unsent:
            self._unsent |= values
            self._unsent_bytes += sum(map(len, values.values()))
            self._has_unsent.notify()

    def flush(self) -> None:
        with self._sending:
            with self._has_unsent:
                values, self._unsent, self._unsent_bytes = self._unsent, {}, 0
            pipeline = self._writer.pipeline(transaction=False)
            for key, value in values.items():
                pipeline.set(key, _seal(key, value) + value, ex=_LIFETIME_SECONDS)
            if values:  # a full or read-only Redis refuses writes, and can still be read
                self._call(lambda: pipeline.execute(raise_on_error=False))

    def _keep_sending(self) -> None:
        while True:
            with self._has_unsent:
                self._has_unsent.wait_for(lambda: self._unsent)
            self.flush()
            time.sleep(_GATHER_SECONDS)

    def _call(self, command: Callable[[], Any]) -> Any:
        try:
            reply = command()
        except Exception as error:  # whatever goes wrong there, the batch goes on without it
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
