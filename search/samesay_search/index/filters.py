"""Which entries pass a `where` filter. Matching, listing, counting and deleting all ask here."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from samesay.checks import quote
from samesay.ordering import ordinal
from samesay_search.index.fields import KINDS, FieldIndex, Fields, items_of, kind_term, value_term

Mask = NDArray[np.bool_]
Where = Mapping[str, Any]

_LOWER_BOUNDS = {"$gt": bisect_right, "$gte": bisect_left}
_UPPER_BOUNDS = {"$lt": bisect_left, "$lte": bisect_right}
_MOST_KEYS_NAMED = 5


class Filtered(NamedTuple):
    allowed: Mask
    note: str  # empty unless the filter left no entry


def filtered(index: FieldIndex, where: Where, live: Mask, slots: NDArray[np.int64]) -> Filtered:
    """The live rows that pass a filter. `slots` has each row's slot."""

    def live_rows(passing: Mask) -> Mask:
        return live & (passing if len(passing) == len(live) else passing.take(slots))

    allowed = live_rows(_passing(index, where))
    if allowed.any():
        return Filtered(allowed, "")
    unknown = (key for key in where if not live_rows(_having(index, key)).any())
    keys = " or ".join(quote(key) for key, _ in zip(unknown, range(_MOST_KEYS_NAMED), strict=False))
    cause = f": no entry has the metadata key {keys}" if keys else ""
    return Filtered(allowed, f"the filter leaves no entry{cause}")


def passing_metadata(metadata: Sequence[Mapping[str, Any]], where: Where) -> Mask:
    """For a few entries that are in no index yet."""
    return _passing(FieldIndex(len(metadata), Fields.of(metadata)), where)


def _passing(index: FieldIndex, where: Where) -> Mask:
    passing = np.ones(index.slot_count, np.bool_)
    for key, wanted in where.items():
        if isinstance(wanted, Mapping):
            passing &= _passing_operators(index, key, wanted)
        else:
            passing &= _marked(index, [value_term(key, item) for item in items_of(wanted)])
        if not passing.any():
            break
    return passing


def _passing_operators(index: FieldIndex, key: str, operators: Where) -> Mask:
    names = *_LOWER_BOUNDS, *_UPPER_BOUNDS
    bounds = {name: bound for name in names if (bound := ordinal(operators.get(name)))}

    def in_range(values: NDArray[np.float64]) -> slice:
        starts, stops = (
            [find(values, bounds[name].value) for name, find in side.items() if name in bounds]
            for side in (_LOWER_BOUNDS, _UPPER_BOUNDS)
        )
        return slice(max(starts, default=None), min(stops, default=None))

    if bounds:
        passing = _marked(index, [kind_term(key, own.kind) for own in bounds.values()], in_range)
    else:
        passing = _having(index, key)
    if unwanted := [*items_of(operators.get("$ne", [])), *operators.get("$nin", [])]:
        passing &= ~_resembling(index, key, unwanted)
    return passing


def _having(index: FieldIndex, key: str) -> Mask:
    return _marked(index, [kind_term(key, kind) for kind in KINDS])


def _resembling(index: FieldIndex, key: str, values: Sequence[Any]) -> Mask:
    """Wider than equality, or deleting by {"$ne": 2} would take a spreadsheet's "2" too."""
    mask = _marked(index, [value_term(key, own) for value in values for own in _forms(value)])
    if numbers := [value for value in values if type(value) in (int, float)]:
        mask |= _marked(index, [kind_term(key, "number")], lambda own: np.isin(own, numbers))
    return mask


def _forms(value: str | float) -> list[Any]:
    """A value, and how it may have been stored with another type."""
    if isinstance(value, bool):
        return [value, str(value), str(value).lower(), str(value).upper()]
    if isinstance(value, str) and value.lower() in ("true", "false"):
        return [value, value.lower() == "true"]
    if isinstance(value, str) and (read := ordinal(value)) and read.kind == "number":
        return [value, read.value, *([int(read.value)] if read.value.is_integer() else [])]
    return [value]


def _marked(
    index: FieldIndex,
    terms: Iterable[int],
    pick: Callable[[NDArray[np.float64]], Mask | slice] = lambda _: slice(None),
) -> Mask:
    """The slots that have one of these terms, with a value that is picked."""
    mask = np.zeros(index.slot_count, np.bool_)
    for _, slots, values in index.postings(terms):
        mask[slots[pick(values)]] = True
    return mask
