"""The words of the entries that a query may see. Nothing outside its filter shows in a repair."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from samesay_methods.segment import spellings, stem
from samesay_search.index.top_k import Indices, Mask
from samesay_search.index.view import View

_MOST_ROWS_CHECKED = 500


@dataclass(frozen=True, slots=True)
class AllowedWords:
    """A `samesay_methods.repair.Lexicon`."""

    view: View
    allowed: Mask

    @property
    def has_chinese(self) -> bool:
        return self.view.has_chinese

    def count(self, word: str) -> int:
        count = self.view.words.count(word)
        return len(self._rows(word)) if count and self.allowed is not self.view.live else count

    def has_spelling(self, spelling: str) -> bool:
        rows = self._rows(stem(spelling))[:_MOST_ROWS_CHECKED].tolist()
        return any(spelling in spellings(self.view.phrasings[row].text) for row in rows)

    def find(self, keys: Sequence[str]) -> dict[str, set[str]]:
        lookup, vocabulary = self.view.lookup, self.view.vocabulary
        return {
            keys[place]: {vocabulary[number] for number in lookup.rows(keys[place]).tolist()}
            for place in np.flatnonzero(lookup.counts(keys)).tolist()
        }

    def _rows(self, word: str) -> Indices:
        rows = self.view.words.postings.rows(word)
        return rows[self.allowed[rows]]
