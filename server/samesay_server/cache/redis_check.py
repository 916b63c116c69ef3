"""Refuses at start a Redis that the cache could never use."""

import asyncio

from redis import exceptions
from redis.asyncio import Redis

from samesay.errors import InvalidArgumentError

_WAIT_SECONDS = 2
_KEYS_IN_TWO_SLOTS = "samesay:a", "samesay:b"


async def check_redis(url: str) -> None:
    """Tries the cache's own kind of read, since an ACL may well forbid INFO."""
    try:
        redis = Redis.from_url(url)
    except ValueError as error:
        raise InvalidArgumentError(f"redis: {error}") from None
    try:
        async with asyncio.timeout(_WAIT_SECONDS), redis:
            await redis.mget(_KEYS_IN_TWO_SLOTS)
    except Exception as error:  # any other failure may pass, and is the cache's to report
        kinds = exceptions.ClusterCrossSlotError, exceptions.ClusterDownError
        if isinstance(error, kinds) or "not allowed in cluster mode" in str(error):
            raise InvalidArgumentError(
                "redis: that address is a Redis Cluster, which the cache can't use; give a single "
                "Redis, or leave out --redis"
            ) from None
