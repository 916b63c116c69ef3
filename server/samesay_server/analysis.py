"""Turns users' text into phrasings, in the same way for entries and for queries."""

from collections.abc import Sequence

from samesay_methods.normalise import normalise
from samesay_methods.segment import words
from samesay_server.offload import is_long, offload_if
from samesay_server.records import Phrasing


async def normalised(texts: Sequence[str]) -> list[str]:
    return await offload_if(is_long(texts), lambda: [normalise(text) for text in texts])


async def segmented(texts: Sequence[str]) -> list[Phrasing]:
    return await offload_if(is_long(texts), lambda: [Phrasing(text, words(text)) for text in texts])
