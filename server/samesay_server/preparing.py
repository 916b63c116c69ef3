"""Segments and embeds entries before they are stored."""

import asyncio
from collections.abc import Iterable, Sequence

import numpy as np

from samesay.types import Entry
from samesay_methods.glossary import Glossary
from samesay_server.index.view import View
from samesay_server.models.model import Model
from samesay_server.records import CollectionSettings, PreparedEntry


async def prepare(
    entries: Sequence[Entry], glossary: Glossary, encoder: Model, stored: Iterable[PreparedEntry]
) -> list[PreparedEntry]:
    """A phrasing that is already stored keeps its vector."""
    phrasings = await asyncio.to_thread(
        lambda: [[glossary.read(text) for text in (e.text, *e.variants)] for e in entries]
    )
    vectors = {
        phrasing.text: vector
        for old in stored
        for phrasing, vector in zip(old.phrasings, old.vectors, strict=True)
    }
    new = [phrasing.text for own in phrasings for phrasing in own if phrasing.text not in vectors]
    embedded = await encoder.embed(new, "document")

    def assemble() -> list[PreparedEntry]:
        vectors.update(zip(new, embedded.values.astype(np.float16), strict=True))
        return [
            PreparedEntry(entry, own, np.array([vectors[phrasing.text] for phrasing in own]))
            for entry, own in zip(entries, phrasings, strict=True)
        ]

    return await asyncio.to_thread(assemble)


def misread_entries(view: View, settings: CollectionSettings) -> list[Entry]:
    """The entries whose stored text or words would differ under these settings."""
    glossary = settings.glossary()
    rows = [
        row
        for row in np.flatnonzero(view.live).tolist()
        if glossary.read(view.wording(row)) != view.phrasings[row]
    ]
    return [view.entries[slot] for slot in np.unique(view.slots[rows])]
