"""Picks up what other servers write to the same database."""

import asyncio
import logging

from samesay.errors import Error
from samesay_server.collections.indexes import Indexes
from samesay_server.collections.store.store import Store

log = logging.getLogger(__name__)

_FOLLOW_SECONDS = 0.5


async def follow(store: Store, indexes: Indexes) -> None:
    """Whatever fails, it looks again. One collection's long rebuild holds up no other."""
    refreshing: set[str] = set()
    was_following = True

    async def refresh(name: str) -> None:
        try:
            await indexes.refresh(name)
        except Exception as error:
            log.warning("Collection %r could not catch up: %s", name, _cause(error))
        finally:
            refreshing.remove(name)

    async with asyncio.TaskGroup() as group:
        while True:
            await asyncio.sleep(_FOLLOW_SECONDS)
            try:
                tokens = await asyncio.to_thread(store.tokens)
            except Exception as error:
                if was_following:
                    log.warning("Serving what has been loaded, since %s", _cause(error))
                was_following = False
                continue
            was_following = True
            for name, revision in indexes.loaded.items():
                if tokens.get(name) != revision.head.token and name not in refreshing:
                    refreshing.add(name)
                    group.create_task(refresh(name))


def _cause(error: Exception) -> str:
    """Only our own errors are sure to quote no user's text."""
    return str(error) if isinstance(error, Error) else type(error).__name__
