"""One revision of a collection, in memory. A query holds one view from start to end.

A row is one phrasing. A slot is one version of an entry, and owns a run of rows. Both are only
ever appended, so a view is a row count, a mask of live rows, statistics and settings.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from samesay import limits
from samesay.types import Entry
from samesay_methods.fusion import Vectors
from samesay_methods.glossary import Glossary, Phrasing
from samesay_methods.normalise import exact_form, has_han
from samesay_methods.repair import Lexicon
from samesay_methods.segment import grams
from samesay_server.index.best import Best, Indices, Mask
from samesay_server.index.bm25 import Bm25Index
from samesay_server.index.columns import appended
from samesay_server.index.filters import filtered, metadata_terms
from samesay_server.index.postings import Postings
from samesay_server.index.vectors import VectorIndex
from samesay_server.records import Changes, Head

_PLACES_PER_KEY = limits.VARIANTS + 1
_BYTES_PER_ROW = 1_000
_BYTES_PER_INDEXED_CHARACTER = 25
_SPARE_BYTES = 4 * 2**20


def caught_up(view: View | None, parts: Iterable[Changes]) -> View:
    """The view after the parts of one set of changes. Only a collection's newest may be given."""
    for changes in parts:
        view = View.empty(changes.head) if view is None or changes.from_scratch else view
        view = view.advanced(changes)
    assert view
    return replace(view, vectors=view.vectors.coded())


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
    is_chinese: Mask
    live: Mask
    words: Bm25Index
    characters: Bm25Index
    vectors: VectorIndex
    exact: Postings
    metadata: Postings
    live_bytes: int = 0  # both roughly
    dead_bytes: int = 0

    @classmethod
    def empty(cls, head: Head) -> View:
        nothing, no_rows = np.empty(0, np.int64), np.empty(0, np.bool_)
        return cls(
            head=head,
            glossary=head.settings.glossary(),
            lexicon=Lexicon(),
            entries=[],
            phrasings=[],
            keys=nothing,
            starts=np.zeros(1, np.int64),
            slots=nothing,
            is_chinese=no_rows,
            live=no_rows,
            words=Bm25Index(),
            characters=Bm25Index(),
            vectors=VectorIndex(),
            exact=Postings(),
            metadata=Postings(),
        )

    def advanced(self, changes: Changes) -> View:
        added = list(changes.added.values())
        phrasings = [phrasing for prepared in added for phrasing in prepared.phrasings]
        sizes = np.array([len(prepared.phrasings) for prepared in added], np.int64)
        dying_slots = self._slots_of(changes.removed)
        dying = self.rows_of(dying_slots)
        gained = sum(_bytes_of(prepared.entry) for prepared in added)
        lost = sum(_bytes_of(self.entries[slot]) for slot in dying_slots.tolist())
        dead = [self.phrasings[row] for row in dying.tolist()]
        live = np.concatenate((self.live, np.ones(len(phrasings), np.bool_)))
        live[dying] = False
        self.entries[len(self.keys) :] = [prepared.entry for prepared in added]
        self.phrasings[len(self.live) :] = phrasings
        self.lexicon.add(phrasings)
        return View(
            head=changes.head,
            glossary=changes.head.settings.glossary(),
            lexicon=self.lexicon,
            entries=self.entries,
            phrasings=self.phrasings,
            keys=appended(self.keys, list(changes.added)),
            starts=appended(self.starts, self.starts[-1] + np.cumsum(sizes)),
            slots=appended(self.slots, np.repeat(np.arange(len(added)) + len(self.keys), sizes)),
            is_chinese=appended(self.is_chinese, [has_han(p.text) for p in phrasings]),
            live=live,
            words=self.words.advanced(*([p.words for p in own] for own in (phrasings, dead))),
            characters=self.characters.advanced(
                (grams(p.text) for p in phrasings), (grams(p.text) for p in dead)
            ),
            vectors=self.vectors.extended([prepared.vectors for prepared in added]),
            exact=self.exact.extended([exact_form(p.text)] for p in phrasings)[0],
            metadata=self.metadata.extended(
                terms
                for prepared in added
                for terms in [metadata_terms(prepared.entry.metadata)] * len(prepared.phrasings)
            )[0],
            live_bytes=self.live_bytes + gained - lost,
            dead_bytes=self.dead_bytes + lost,
        )

    @property
    def is_wasteful(self) -> bool:
        """Whether replaced and deleted entries take so much memory that it should start anew."""
        return self.dead_bytes > self.live_bytes // 2 + _SPARE_BYTES

    @property
    def has_variants(self) -> bool:
        return len(self.live) > len(self.keys)

    def allowed(self, where: Mapping[str, Any]) -> Mask:
        return filtered(self.live, self.metadata, where)

    def rows_of(self, slots: Indices) -> Indices:
        """All the rows of these slots, slot by slot."""
        sizes = self.starts[slots + 1] - self.starts[slots]
        shifts = self.starts[slots] - (sizes.cumsum() - sizes)
        rows: Indices = shifts.repeat(sizes) + np.arange(sizes.sum())
        return rows

    def places(self, rows: Iterable[int]) -> list[int]:
        """Names for rows that hold on every server, whatever dead rows each still has."""
        slot_of, key_of, start_of = self.slots.item, self.keys.item, self.starts.item
        return [key_of(s := slot_of(row)) * _PLACES_PER_KEY + row - start_of(s) for row in rows]

    def rows_at(self, places: Sequence[int]) -> list[int]:
        keys, numbers = np.divmod(np.array(places, np.int64), _PLACES_PER_KEY)
        rows: list[int] = (self.starts[self.keys.searchsorted(keys)] + numbers).tolist()
        return rows

    def entry(self, row: int) -> Entry:
        return self.entries[self.slots.item(row)]

    def siblings(self, row: int, allowed: Mask) -> list[Phrasing]:
        """All the phrasings of a row's entry."""
        slot = self.slots.item(row)
        start, stop = self.starts.item(slot), self.starts.item(slot + 1)
        return list(compress(self.phrasings[start:stop], allowed[start:stop].tolist()))

    def same_wording(self, row: int, other: int) -> bool:
        return exact_form(self.phrasings[row].text) == exact_form(self.phrasings[other].text)

    def wording(self, row: int) -> str:
        """A row's text or variant, as its author wrote it."""
        slot = self.slots.item(row)
        entry, number = self.entries[slot], row - self.starts.item(slot)
        return entry.variants[number - 1] if number else entry.text

    def rows_with_text(self, normalised: str) -> Indices:
        return self.exact.rows(exact_form(normalised))

    def same_text(self, normalised: str, allowed: Mask) -> list[int]:
        """A row for each entry that has this very phrasing."""
        rows = self.rows_with_text(normalised)
        if not len(rows):
            return []
        kept: list[int] = rows[allowed[rows]].tolist()
        return [kept[place] for place in self.firsts_of_entries(kept)]

    def nearest(self, vector: Vectors, count: int, allowed: Mask) -> Best:
        """The best row of each of the `count` entries nearest to a vector."""
        return self.vectors.nearest(vector, count, allowed, self.slots)

    def firsts_of_entries(self, rows: Sequence[int]) -> list[int]:
        """The places in `rows` at which each entry first comes, in order."""
        firsts: dict[int, int] = {}
        for place, row in enumerate(rows):
            firsts.setdefault(self.slots.item(row), place)
        return list(firsts.values())

    def _slots_of(self, keys: Sequence[int]) -> Indices:
        """Keys that came and went between two views are passed over."""
        newest = self.keys[-1] if len(self.keys) else 0
        return self.keys.searchsorted(np.array([key for key in keys if key <= newest], np.int64))


def _bytes_of(entry: Entry) -> int:
    characters = len(entry.text) + sum(map(len, entry.variants))
    indexed = _BYTES_PER_ROW * (1 + len(entry.variants)) + _BYTES_PER_INDEXED_CHARACTER * characters
    return indexed + len(entry.answer) + (len(repr(entry.metadata)) if entry.metadata else 0)
