"""Splits a large call into several that fit the server's limits."""

from collections.abc import Callable, Iterator, Sequence

from google.protobuf.message import Message

from samesay import limits

_ROOM = limits.MESSAGE_BYTES - 2**20  # the rest of a request is far smaller than this margin
_BYTES_PER_FIELD = 5


def split_texts(texts: Sequence[str], most: int = limits.BATCH_ITEMS) -> Iterator[Sequence[str]]:
    return _split(texts, most, lambda text: len(text.encode()))


def split_messages[M: Message](
    messages: Sequence[M], most: int = limits.BATCH_ITEMS
) -> Iterator[Sequence[M]]:
    return _split(messages, most, lambda message: message.ByteSize())


def _split[T](items: Sequence[T], most: int, size: Callable[[T], int]) -> Iterator[Sequence[T]]:
    """Always gives at least one part, so that the server still checks an empty call."""
    start = total = 0
    for position, item in enumerate(items):
        item_size = size(item) + _BYTES_PER_FIELD
        if position > start and (position - start == most or total + item_size > _ROOM):
            yield items[start:position]
            start, total = position, 0
        total += item_size
    yield items[start:]
