"""The blocking client. It is safe to share between threads."""

from typing import Self, Unpack

import grpc

from samesay.feedback import FeedbackOperations
from samesay.operations import ClientOperations, CollectionOperations
from samesay.transport import (
    DEFAULT_ADDRESS,
    Connection,
    ConnectionOptions,
    blocking,
)


class Collection(FeedbackOperations):
    """A handle on one collection."""

    info = blocking(CollectionOperations._info)
    count = blocking(CollectionOperations._count)
    update = blocking(CollectionOperations._update)
    upsert = blocking(CollectionOperations._upsert)
    get = blocking(CollectionOperations._get)
    entries = blocking(CollectionOperations._entries)
    delete = blocking(CollectionOperations._delete)
    merge = blocking(CollectionOperations._merge)
    match = blocking(CollectionOperations._match)
    match_many = blocking(CollectionOperations._match_many)
    tune = blocking(CollectionOperations._tune)
    get_tuning = blocking(CollectionOperations._get_tuning)
    set_tuning = blocking(CollectionOperations._set_tuning)
    duplicates = blocking(CollectionOperations._duplicates)
    feedback = blocking(FeedbackOperations._feedback)
    add_feedback = blocking(FeedbackOperations._add_feedback)
    list_feedback = blocking(FeedbackOperations._list_feedback)
    undo_feedback = blocking(FeedbackOperations._undo_feedback)
    unanswered = blocking(FeedbackOperations._unanswered)
    usage = blocking(FeedbackOperations._usage)
    clear_log = blocking(FeedbackOperations._clear_log)


class Client(ClientOperations[Collection]):
    """A connection to a server. Its options are `timeout`, `key`, `tls` and `retry`."""

    _collection_class = Collection

    def __init__(
        self, address: str = DEFAULT_ADDRESS, **options: Unpack[ConnectionOptions]
    ) -> None:
        self.address = address
        self._connection = Connection(grpc, address, **options)

    create_collection = blocking(ClientOperations[Collection]._create_collection)
    list_collections = blocking(ClientOperations[Collection]._list_collections)
    delete_collection = blocking(ClientOperations[Collection]._delete_collection)
    list_models = blocking(ClientOperations[Collection]._list_models)
    get_model = blocking(ClientOperations[Collection]._get_model)
    embed = blocking(ClientOperations[Collection]._embed)
    similar_words = blocking(ClientOperations[Collection]._similar_words)
    score_pairs = blocking(ClientOperations[Collection]._score_pairs)
    similarity = blocking(ClientOperations[Collection]._similarity)
    rank = blocking(ClientOperations[Collection]._rank)
    rank_sentences = blocking(ClientOperations[Collection]._rank_sentences)
    cache_stats = blocking(ClientOperations[Collection]._cache_stats)

    def close(self) -> None:
        self._connection.channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
