"""One revision of a collection, in memory. A query holds one view from start to end.

A row is one phrasing. A slot is one version of an entry, and owns a run of rows. Both are only
ever appended, so a view is a row count, a mask of live rows, statistics and settings.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesay import limits
from samesay.types import Entry
from samesay_methods.glossary import Glossary, Phrasing
from samesay_methods.normalise import exact_form
from samesay_methods.repair import Lexicon
from samesay_methods.segment import grams
from samesay_server.index.bm25 import Bm25Index
from samesay_server.index.filters import filtered, metadata_terms
from samesay_server.index.postings import Postings
from samesay_server.index.vectors import VectorIndex
from samesay_server.records import Changes, Head

Mask = NDArray[np.bool_]
Indices = NDArray[np.int64]

_PLACES_PER_KEY = limits.VARIANTS + 1


def highest_rows(scores: NDArray[np.float64], count: int) -> Indices:
    """The rows with the highest positive scores. Of equal ones, the older comes first."""
    floor = np.partition(scores, -count)[-count] if count < len(scores) else 0
    rows = np.flatnonzero(scores >= floor if floor > 0 else scores > 0)
    return rows[np.argsort(-scores[rows], kind="stable")[:count]]


@dataclass(frozen=True)
class View:
    head: Head
    glossary: Glossary
    # Later views add to these three. A view uses only what its own arrays and counts vouch for.
    lexicon: Lexicon
    entries: list[Entry]  # by slot
    phrasings: list[Phrasing]  # by row
    keys: Indices  # each slot's key in the store
    starts: Indices  # each slot's first row, and then the number of rows
    slots: Indices  # each row's slot
    live: Mask
    words: Bm25Index
    characters: Bm25Index
    vectors: VectorIndex
    exact: Postings
    metadata: Postings

    @classmethod
    def empty(cls, head: Head) -> "View":
        nothing, live = np.empty(0, np.int64), np.empty(0, np.bool_)
        return cls(
            head=head,
            glossary=head.settings.glossary(),
            lexicon=Lexicon(),
            entries=[],
            phrasings=[],
            keys=nothing,
            starts=np.zeros(1, np.int64),
            slots=nothing,
            live=live,
            words=Bm25Index(Postings(), live),
            characters=Bm25Index(Postings(), live),
            vectors=VectorIndex(),
            exact=Postings(),
            metadata=Postings(),
        )

    def advanced(self, changes: Changes) -> "View":
        """The next view. Only the newest view of a collection may be advanced."""
        added = list(changes.added.values())
        phrasings = [phrasing for prepared in added for phrasing in prepared.phrasings]
        sizes = np.array([len(prepared.phrasings) for prepared in added], np.int64)
        new_slots = np.repeat(np.arange(len(added)) + len(self.keys), sizes)
        live = np.concatenate((self.live, np.ones(len(phrasings), np.bool_)))
        live[self.rows_of(self._slots_of(changes.removed))] = False
        self.entries[len(self.keys) :] = [prepared.entry for prepared in added]
        self.phrasings[len(self.live) :] = phrasings
        self.lexicon.add(phrasings)
        return View(
            head=changes.head,
            glossary=changes.head.settings.glossary(),
            lexicon=self.lexicon,
            entries=self.entries,
            phrasings=self.phrasings,
            keys=np.concatenate((self.keys, np.fromiter(changes.added, np.int64))),
            starts=np.concatenate((self.starts, self.starts[-1] + np.cumsum(sizes))),
            slots=np.concatenate((self.slots, new_slots)),
            live=live,
            words=Bm25Index(self.words.postings.extended(p.words for p in phrasings), live),
            characters=Bm25Index(
                self.characters.postings.extended(grams(p.text) for p in phrasings), live
            ),
            vectors=self.vectors.extended([prepared.vectors for prepared in added]),
            exact=self.exact.extended([exact_form(p.text)] for p in phrasings),
            metadata=self.metadata.extended(
                terms
                for prepared in added
                for terms in [metadata_terms(prepared.entry.metadata)] * len(prepared.phrasings)
            ),
        )

    def allowed(self, where: Mapping[str, Any]) -> Mask:
        return filtered(self.live, self.metadata, where)

    def rows_of(self, slots: Indices) -> Indices:
        """All the rows of these slots, slot by slot."""
        sizes = self.starts[slots + 1] - self.starts[slots]
        shifts = self.starts[slots] - (sizes.cumsum() - sizes)
        rows: Indices = shifts.repeat(sizes) + np.arange(sizes.sum())
        return rows

    def places(self, rows: Sequence[int]) -> list[int]:
        """Names for rows that hold on every server, whatever dead rows each still has."""
        numbers = np.array(rows, np.int64)
        slots = self.slots[numbers]
        places: list[int] = (
            self.keys[slots] * _PLACES_PER_KEY + numbers - self.starts[slots]
        ).tolist()
        return places

    def rows_at(self, places: Sequence[int]) -> Indices:
        keys, numbers = np.divmod(np.array(places, np.int64), _PLACES_PER_KEY)
        rows: Indices = self.starts[self.keys.searchsorted(keys)] + numbers
        return rows

    def entry(self, row: int) -> Entry:
        return self.entries[int(self.slots[row])]

    def siblings(self, row: int, allowed: Mask) -> list[Phrasing]:
        """All the phrasings of a row's entry."""
        slot = self.slots[row]
        start, stop = self.starts[slot : slot + 2].tolist()
        return list(compress(self.phrasings[start:stop], allowed[start:stop]))

    def same_wording(self, row: int, other: int) -> bool:
        return exact_form(self.phrasings[row].text) == exact_form(self.phrasings[other].text)

    def cosine(self, row: int, other: int) -> float:
        a, b = self.vectors.vectors(np.array([row, other]))
        return float(a @ b)

    def wording(self, row: int) -> str:
        """A row's text or variant, as its author wrote it."""
        slot = int(self.slots[row])
        entry, number = self.entries[slot], int(row - self.starts[slot])
        return entry.variants[number - 1] if number else entry.text

    def rows_with_text(self, normalised: str) -> Indices:
        return self.exact.rows(exact_form(normalised)).astype(np.int64)

    def same_text(self, normalised: str, allowed: Mask) -> Indices:
        """A row for each entry that has this very phrasing."""
        rows = self.rows_with_text(normalised)
        return self._first_of_each_entry(rows[allowed[rows]]) if len(rows) else rows

    def highest(self, scores: NDArray[np.float64], count: int, allowed: Mask) -> Indices:
        """The best row of each of the `count` entries with the highest positive scores."""
        if allowed is not self.live:
            scores = scores * allowed
        return self._best_entries(lambda depth: highest_rows(scores, depth), count)

    def nearest(self, vector: NDArray[np.float32], count: int, allowed: Mask) -> Indices:
        """The best row of each of the `count` entries nearest to a vector."""
        return self._best_entries(lambda depth: self.vectors.nearest(vector, depth, allowed), count)

    def _best_entries(self, best_rows: Callable[[int], Indices], count: int) -> Indices:
        depth = count * max(1, -(-len(self.live) // max(len(self.keys), 1)))
        while True:
            rows = best_rows(depth)
            firsts = self._first_of_each_entry(rows)
            if len(firsts) >= count or len(rows) < depth:
                return firsts[:count]
            depth *= 4

    def firsts_of_entries(self, rows: Indices) -> Indices:
        """The places in `rows` at which each entry first comes, in order."""
        if len(self.live) == len(self.keys):
            return np.arange(len(rows))
        _, firsts = np.unique(self.slots[rows], return_index=True)
        return np.sort(firsts)

    def _first_of_each_entry(self, rows: Indices) -> Indices:
        return rows[self.firsts_of_entries(rows)]

    def _slots_of(self, keys: list[int]) -> Indices:
        """Keys that came and went between two views are passed over."""
        wanted = np.array(keys, np.int64)
        return np.asarray(self.keys.searchsorted(wanted[wanted <= self.keys.max(initial=0)]))
