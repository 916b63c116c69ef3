"""Entries' metadata as arrays. It needs no compiled code, so the front process can use it too."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from samesay.ordering import Ordinal, ordinal

KINDS = "number", "date", "other"


def value_term(key: str, value: object) -> int:
    return xxh3_64_intdigest(f"{key!r}={value!r}".encode())  # repr keeps 1, "1" and True apart


def kind_term(key: str, kind: str) -> int:
    return xxh3_64_intdigest(f"{key!r}:{kind}".encode())


def items_of(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


class Fields(NamedTuple):
    """Postings: one for each value of each key, and one for each value's kind.

    The postings of a key's numbers, or of its dates, are in order of value, so a range is a slice.
    """

    terms: NDArray[np.uint64]  # in order
    slots: NDArray[np.int32]
    ordinals: NDArray[np.float64]

    @classmethod
    def of(cls, metadata: Iterable[Mapping[str, Any]]) -> Self:
        postings = [
            (term, slot, value)
            for slot, own in enumerate(metadata)
            for term, value in _postings(own)
        ]
        table = np.array(postings, "u8,i4,f8")
        return cls._sorted(table["f0"], table["f1"], table["f2"])

    @classmethod
    def joined(cls, parts: Sequence[Fields], first_slots: Sequence[int]) -> Self:
        shifted = map(Fields.shifted, parts, first_slots, strict=True)
        return cls._sorted(*map(np.concatenate, zip(*shifted, strict=True)))

    @classmethod
    def _sorted(cls, *columns: NDArray[Any]) -> Self:
        order = np.lexsort((columns[2], columns[0]))
        return cls(*(column[order] for column in columns))

    def shifted(self, first_slot: int) -> Fields:
        return self._replace(slots=self.slots + np.int32(first_slot))

    def kept(self, mask: NDArray[np.bool_]) -> Fields:
        """Only the slots that the mask keeps, numbered from 0 again."""
        is_kept, numbers = mask[self.slots], np.cumsum(mask, dtype=np.int32) - 1
        return Fields(self.terms[is_kept], numbers[self.slots[is_kept]], self.ordinals[is_kept])


def _postings(metadata: Mapping[str, Any]) -> Iterator[tuple[int, float]]:
    for key, value in metadata.items():
        ordinals: list[Ordinal] = []
        for item in items_of(value):
            if isinstance(item, str | int | float):
                yield value_term(key, item), 0
                ordinals += filter(None, [ordinal(item)])
        for own in ordinals:
            yield kind_term(key, own.kind), own.value
        if not ordinals and value is not None:
            yield kind_term(key, "other"), 0


NO_FIELDS = Fields.of([])


class FieldIndex(NamedTuple):
    slot_count: int
    snapshot: Fields
    later: Fields = NO_FIELDS  # in no order, so that a write only appends

    def postings(self, terms: Iterable[int]) -> Iterator[Fields]:
        """Of these terms, in parts that are each in order of value. Dead slots are included."""
        wanted, whole = np.fromiter(set(terms), np.uint64), self.snapshot
        starts, stops = (whole.terms.searchsorted(wanted, side) for side in ("left", "right"))
        for start, stop in zip(starts.tolist(), stops.tolist(), strict=True):
            if start < stop:
                yield Fields(*(column[start:stop] for column in whole))  # type: ignore[arg-type]
        if len(self.later.terms):
            places = np.flatnonzero(np.isin(self.later.terms, wanted))
            places = places[self.later.ordinals[places].argsort()]
            yield Fields(*(column[places] for column in self.later))  # type: ignore[arg-type]
