"""Has workers segment and embed entries, before they are stored."""

import asyncio
from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from samesay.types import Entry
from samesay_methods.glossary import Phrasing
from samesay_search.records import STORED_VECTOR, CollectionSettings, PreparedEntry
from samesay_server.models.loading import LoadedModel
from samesay_workers import tasks
from samesay_workers.pool import Pool

Vector = NDArray[np.float16]


async def prepare(
    pool: Pool,
    entries: Sequence[Entry],
    settings: CollectionSettings,
    encoder: LoadedModel,
    stored: Mapping[str, Vector],
) -> list[PreparedEntry]:
    """A phrasing that is already stored keeps its vector."""
    texts = [text for entry in entries for text in (entry.text, *entry.variants)]
    read = tasks.Read(settings.terms, settings.synonyms, settings.stop_words)
    phrasings: list[Phrasing] = await pool.run(read, texts, [2 + len(t) // 12 for t in texts])
    new = list(dict.fromkeys(own.text for own in phrasings if own.text not in stored))
    vectors = {**stored, **dict(zip(new, await encode(pool, encoder, new), strict=True))}

    def assemble() -> list[PreparedEntry]:
        remaining = iter(phrasings)
        groups = [list(islice(remaining, 1 + len(entry.variants))) for entry in entries]
        return [
            PreparedEntry(entry, own, np.array([vectors[phrasing.text] for phrasing in own]))
            for entry, own in zip(entries, groups, strict=True)
        ]

    return await asyncio.to_thread(assemble)


async def encode(pool: Pool, encoder: LoadedModel, texts: Sequence[str]) -> list[Vector]:
    packed = await pool.run(tasks.Encode(encoder.graph), texts, list(map(encoder.cost, texts)))
    return [np.frombuffer(own, STORED_VECTOR) for own in packed]
