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
from samesay_server.records import PreparedEntry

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


class Proofreader:
    """Finds the entries whose stored text or words would differ under a glossary.

    It remembers those that it found right. So when another server's write forces a second try, that
    one is quick enough to get in before the next write.
    """

    def __init__(self) -> None:
        self._glossary: Glossary | None = None
        self._right_keys = np.empty(0, np.int64)

    def misread_entries(self, view: View, glossary: Glossary) -> list[Entry]:
        unchecked = view.live
        if glossary is self._glossary:
            unchecked = unchecked & ~np.isin(view.keys, self._right_keys)[view.slots]
        rows = [
            row
            for row in np.flatnonzero(unchecked).tolist()
            if glossary.read(view.wording(row)) != view.phrasings[row]
        ]
        slots = np.unique(view.slots[rows])
        self._glossary, self._right_keys = glossary, np.delete(view.keys, slots)
        return [view.entries[slot] for slot in slots]
