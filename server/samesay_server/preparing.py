"""Segments and embeds entries before they are stored."""

from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from samesay.types import Entry
from samesay_methods.glossary import Glossary, Phrasing
from samesay_server.index.view import View
from samesay_server.models.model import Model
from samesay_server.offload import in_slices, is_long, offload_if
from samesay_server.records import CollectionSettings, PreparedEntry

Vector = NDArray[np.float16]


async def prepare(
    entries: Sequence[Entry], glossary: Glossary, encoder: Model, stored: Mapping[str, Vector]
) -> list[PreparedEntry]:
    """A phrasing that is already stored keeps its vector."""

    async def read(texts: Sequence[str]) -> list[tuple[Phrasing, Vector]]:
        phrasings = await offload_if(is_long(texts), lambda: list(map(glossary.read, texts)))
        new = [phrasing.text for phrasing in phrasings if phrasing.text not in stored]
        vectors = iter((await encoder.embed(new, "document")).values.astype(np.float16))
        return [(p, stored[p.text] if p.text in stored else next(vectors)) for p in phrasings]

    def assemble(entry: Entry) -> PreparedEntry:
        phrasings, vectors = zip(*islice(done, 1 + len(entry.variants)), strict=True)
        return PreparedEntry(entry, list(phrasings), np.array(vectors))

    texts = [text for entry in entries for text in (entry.text, *entry.variants)]
    done = iter(await in_slices(read, texts))
    return await offload_if(len(texts) > 50, lambda: list(map(assemble, entries)))


def misread_entries(view: View, settings: CollectionSettings) -> list[Entry]:
    """The entries whose stored text or words would differ under these settings."""
    glossary = settings.glossary()
    rows = [
        row
        for row in np.flatnonzero(view.live).tolist()
        if glossary.read(view.wording(row)) != view.phrasings[row]
    ]
    return [view.entries[slot] for slot in np.unique(view.slots[rows])]
