"""One revision of a collection, ready to search. A query holds one view from start to end.

Rows and slots are only ever appended, so a view is a row count, a mask of live rows, statistics
and settings.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from samesay import limits
from samesay.types import Entry
from samesay_methods.cosine_scale import CosineScale
from samesay_methods.fusion import Vectors
from samesay_methods.glossary import Glossary, Phrasing
from samesay_methods.normalise import exact_form, has_han
from samesay_methods.reference import UNMEASURED, Reference
from samesay_search.index.bm25 import Bm25Index
from samesay_search.index.columns import Records, appended
from samesay_search.index.fields import FieldIndex, Fields
from samesay_search.index.filters import Filtered, filtered
from samesay_search.index.labels import MOST_LABEL_ROWS, Negatives, latest
from samesay_search.index.postings import Postings
from samesay_search.index.segment import Deletions, Segment, read_entry, read_label, read_phrasing
from samesay_search.index.top_k import Indices, Mask, TopK
from samesay_search.index.vectors import VectorIndex
from samesay_search.records import Head

_PLACES_PER_KEY = 1 + limits.VARIANTS + MOST_LABEL_ROWS
_MOST_MASKS = 8


@dataclass(frozen=True)
class View:
    """Most fields are a `Segment`'s, over all the collection's segments."""

    head: Head
    glossary: Glossary
    live: Mask
    keys: Indices
    starts: Indices
    entries: Records[Entry]
    slots: Indices
    phrasings: Records[Phrasing]
    is_chinese: Mask
    has_chinese: bool
    is_label: Mask
    labels: Records[str]  # by row, for those that are labels
    negatives: Negatives
    vectors: VectorIndex
    words: Bm25Index
    characters: Bm25Index
    answers: Bm25Index
    exact: Postings
    metadata: FieldIndex
    vocabulary: Records[str]
    lookup: Postings
    reference: Reference = UNMEASURED  # of the collection's encoder
    masks: dict[str, Filtered] = field(default_factory=dict)  # of the latest filters, oldest first

    @classmethod
    def of(cls, head: Head, snapshot: Segment) -> View:
        return cls(
            head=head,
            glossary=head.settings.glossary(),
            live=np.ones(len(snapshot.slots), np.bool_),
            keys=snapshot.keys,
            starts=snapshot.starts,
            entries=Records(read_entry, [snapshot.entries]),
            slots=snapshot.slots,
            phrasings=Records(read_phrasing, [snapshot.phrasings]),
            is_chinese=snapshot.is_chinese,
            has_chinese=bool(snapshot.is_chinese.any()),
            is_label=snapshot.is_label,
            labels=Records(read_label, [snapshot.phrasings]),
            negatives=snapshot.negatives,
            vectors=VectorIndex(snapshot.levels, snapshot.scales, snapshot.signs),
            words=Bm25Index.of(snapshot.words),
            characters=Bm25Index.of(snapshot.characters),
            answers=Bm25Index.of(snapshot.answers),
            exact=Postings.of(snapshot.exact),
            metadata=FieldIndex(len(snapshot.keys), snapshot.metadata),
            vocabulary=Records(bytes.decode, [snapshot.vocabulary]),
            lookup=Postings.of(snapshot.lookup),
        )

    def advanced(self, head: Head, segment: Segment) -> View:
        """After one more segment. A view may be advanced only once."""
        row_count, deleted = len(self.live), segment.deletions
        view = View(
            head=head,
            glossary=head.settings.glossary(),
            live=np.concatenate((self.live, np.ones(len(segment.slots), np.bool_))),
            keys=appended(self.keys, segment.keys),
            starts=appended(self.starts, segment.starts[1:] + row_count),
            entries=self.entries.extended(segment.entries),
            slots=appended(self.slots, segment.slots + len(self.keys)),
            phrasings=self.phrasings.extended(segment.phrasings),
            is_chinese=appended(self.is_chinese, segment.is_chinese),
            has_chinese=self.has_chinese or bool(segment.is_chinese.any()),
            is_label=appended(self.is_label, segment.is_label),
            labels=self.labels.extended(segment.phrasings),
            negatives=latest([self.negatives, segment.negatives]),
            vectors=self.vectors.extended(segment.levels, segment.scales),
            words=self.words.advanced(segment.words, deleted.words),
            characters=self.characters.advanced(segment.characters, deleted.characters),
            answers=self.answers.advanced(segment.answers, deleted.answers),
            exact=self.exact.extended(segment.exact, row_count),
            metadata=_extended(self.metadata, segment),
            vocabulary=self.vocabulary.extended(segment.vocabulary),
            lookup=self.lookup.extended(segment.lookup, len(self.vocabulary)),
        )
        if len(deleted.keys):
            view.live[view.rows_of(view.keys.searchsorted(deleted.keys))] = False
        return view

    def measured(self, reference: Reference, is_standardised: bool = True) -> View:
        """With the reference of its encoder. Unless `is_standardised`, cosines stay raw."""
        return replace(self, reference=replace(reference, is_applied=is_standardised))

    def deletions(self, keys: Sequence[int]) -> Deletions:
        """For the next segment. Keys that came and went since this view are passed over."""
        newest = self.keys.item(-1) if len(self.keys) else 0
        known = np.array([key for key in keys if key <= newest], np.int64)
        rows = self.rows_of(self.keys.searchsorted(known)).tolist()
        firsts = set(self.starts[self.slots[rows]].tolist())
        is_on = self.head.settings.search_answers
        answers = [self.entry(row).answer if is_on and row in firsts else "" for row in rows]
        return Deletions.of(known, [self.phrasings[row] for row in rows], answers)

    @property
    def has_variants(self) -> bool:
        return len(self.live) > len(self.keys)

    def allowed(self, where: Mapping[str, Any]) -> Mask:
        return self.filtered(where).allowed

    def filtered(self, where: Mapping[str, Any]) -> Filtered:
        if not where:
            return Filtered(self.live, "")
        known = self.masks.pop(name := repr(where), None)
        self.masks[name] = known or filtered(self.metadata, where, self.live, self.slots)
        if len(self.masks) > _MOST_MASKS:
            del self.masks[next(iter(self.masks))]
        return self.masks[name]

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

    def sibling_rows(self, row: int, allowed: Mask) -> list[int]:
        """All the rows of a row's entry."""
        slot = self.slots.item(row)
        return list(filter(allowed.item, range(self.starts.item(slot), self.starts.item(slot + 1))))

    def siblings(self, row: int, allowed: Mask) -> list[Phrasing]:
        return [self.phrasings[own] for own in self.sibling_rows(row, allowed)]

    def same_wording(self, row: int, other: int) -> bool:
        return exact_form(self.phrasings[row].text) == exact_form(self.phrasings[other].text)

    def wording(self, row: int) -> str:
        """A row's text, variant or label, as it was written."""
        if self.is_label.item(row):
            return self.labels[row]
        slot = self.slots.item(row)
        entry, number = self.entries[slot], row - self.starts.item(slot)
        return entry.variants[number - 1] if number else entry.text

    def own_row(self, row: int, vector: Vectors | None = None) -> int:
        """For a label, its entry's text, or the entry's own wording that is nearest a vector."""
        if not self.is_label.item(row):
            return row
        first = self.starts.item(self.slots.item(row))
        if vector is None or self.is_label.item(first + 1):
            return int(first)
        own = np.arange(first, first + 1 + len(self.entry(row).variants))
        return int(first + (self.vectors.vectors(own) @ vector).argmax())

    def rows_with_text(self, normalised: str) -> Indices:
        return self.exact.rows(exact_form(normalised))

    def same_text(self, normalised: str, allowed: Mask) -> list[int]:
        """A row for each entry that has this very phrasing."""
        rows = self.rows_with_text(normalised)
        if not len(rows):
            return []
        kept: list[int] = rows[allowed[rows]].tolist()
        return [kept[place] for place in self.firsts_of_entries(kept)]

    def nearest(self, vector: Vectors, count: int, allowed: Mask) -> TopK:
        """The best row of each of the `count` entries nearest to a vector."""
        return self.vectors.nearest(vector, count, allowed, self.slots)

    def query_scale(self, text: str, row: int) -> CosineScale:
        return self.reference.query_scale(has_han(text), self.is_chinese.item(row))

    def stored_scale(self, row: int, other: int) -> CosineScale:
        return self.reference.stored_scale(self.is_chinese.item(row), self.is_chinese.item(other))

    def cosine_with(self, text: str, vector: Vectors, row: int) -> float:
        """A query's standard cosine with a row, whatever the weights were tuned on."""
        scale = self.reference.query_scales[has_han(text), self.is_chinese.item(row)]
        return scale.standard(float(self.vectors.vectors(np.array([row]))[0] @ vector))

    def standard_cosine(self, row: int, other: int) -> float:
        return self.stored_scale(row, other).standard(self.vectors.cosine(row, other))

    def entry_count(self, allowed: Mask) -> float:
        """About how many entries a filter leaves."""
        if allowed is self.live:
            return self.head.entry_count
        return self.head.entry_count * np.count_nonzero(allowed) / max(self.words.row_count, 1)

    def firsts_of_entries(self, rows: Sequence[int]) -> list[int]:
        """The places in `rows` at which each entry first comes, in order."""
        firsts: dict[int, int] = {}
        for place, row in enumerate(rows):
            firsts.setdefault(self.slots.item(row), place)
        return list(firsts.values())


def _extended(index: FieldIndex, segment: Segment) -> FieldIndex:
    columns: Any = zip(index.later, segment.metadata.shifted(index.slot_count), strict=True)
    later = Fields._make(appended(old, new) for old, new in columns)
    return FieldIndex(index.slot_count + len(segment.keys), index.snapshot, later)
