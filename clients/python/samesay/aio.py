"""The asyncio client, with the same methods as the blocking one."""

from collections.abc import Generator
from typing import Any, Self, Unpack

import grpc

from samesay.feedback import FeedbackOperations
from samesay.operations import ClientOperations, CollectionOperations
from samesay.transport import (
    DEFAULT_ADDRESS,
    Connection,
    ConnectionOptions,
    awaitable,
)


class AsyncCollection(FeedbackOperations):
    """A handle on one collection. Awaiting the handle checks that the collection exists."""

    info = awaitable(CollectionOperations._info)
    count = awaitable(CollectionOperations._count)
    update = awaitable(CollectionOperations._update)
    upsert = awaitable(CollectionOperations._upsert)
    get = awaitable(CollectionOperations._get)
    entries = awaitable(CollectionOperations._entries)
    delete = awaitable(CollectionOperations._delete)
    merge = awaitable(CollectionOperations._merge)
    match = awaitable(CollectionOperations._match)
    match_many = awaitable(CollectionOperations._match_many)
    tune = awaitable(CollectionOperations._tune)
    get_tuning = awaitable(CollectionOperations._get_tuning)
    set_tuning = awaitable(CollectionOperations._set_tuning)
    duplicates = awaitable(CollectionOperations._duplicates)
    feedback = awaitable(FeedbackOperations._feedback)
    add_feedback = awaitable(FeedbackOperations._add_feedback)
    list_feedback = awaitable(FeedbackOperations._list_feedback)
    undo_feedback = awaitable(FeedbackOperations._undo_feedback)
    unanswered = awaitable(FeedbackOperations._unanswered)
    usage = awaitable(FeedbackOperations._usage)
    clear_log = awaitable(FeedbackOperations._clear_log)

    def __await__(self) -> Generator[Any, None, Self]:
        yield from self.info().__await__()
        return self


class AsyncClient(ClientOperations[AsyncCollection]):
    """A connection to a server. Make it inside the event loop that will use it."""

    _collection_class = AsyncCollection

    def __init__(
        self, address: str = DEFAULT_ADDRESS, **options: Unpack[ConnectionOptions]
    ) -> None:
        self.address = address
        self._connection = Connection(grpc.aio, address, **options)

    create_collection = awaitable(ClientOperations[AsyncCollection]._create_collection)
    list_collections = awaitable(ClientOperations[AsyncCollection]._list_collections)
    delete_collection = awaitable(ClientOperations[AsyncCollection]._delete_collection)
    list_models = awaitable(ClientOperations[AsyncCollection]._list_models)
    get_model = awaitable(ClientOperations[AsyncCollection]._get_model)
    embed = awaitable(ClientOperations[AsyncCollection]._embed)
    similar_words = awaitable(ClientOperations[AsyncCollection]._similar_words)
    score_pairs = awaitable(ClientOperations[AsyncCollection]._score_pairs)
    similarity = awaitable(ClientOperations[AsyncCollection]._similarity)
    rank = awaitable(ClientOperations[AsyncCollection]._rank)
    rank_sentences = awaitable(ClientOperations[AsyncCollection]._rank_sentences)
    cache_stats = awaitable(ClientOperations[AsyncCollection]._cache_stats)

    async def close(self) -> None:
        await self._connection.channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
