"""What picks entries for listing, counting or deleting: a filter, and a text that they contain."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from samesay.types import Entry
from samesay_search.index.filters import passing_metadata
from samesay_search.records import Head


class Criteria(NamedTuple):
    where: dict[str, Any]
    search: str = ""

    def passing(self, entries: Sequence[Entry]) -> list[bool]:
        """For a few entries that are in no index yet."""
        mask = passing_metadata([entry.metadata for entry in entries], self.where).tolist()
        folded = self.search.casefold()
        return [
            passes and contains(folded, own.id, own.text, own.variants, own.answer)
            for passes, own in zip(mask, entries, strict=True)
        ]


class Selection(NamedTuple):
    """The entries that met some criteria at one revision, by their keys in the store."""

    criteria: Criteria
    head: Head
    keys: NDArray[np.int64]
    note: str


def contains(folded: str, entry_id: str, text: str, variants: Sequence[str], answer: str) -> bool:
    """No text holds a NUL, so nothing is found across two of them."""
    return folded in "\0".join((entry_id, text, *variants, answer)).casefold()
