"""A segment as bytes: a table of where each array lies, and then the arrays themselves."""

import mmap
from collections.abc import Buffer, Iterator
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from samesay_search.index.segment import EMPTY, Segment

_ALIGNMENT = 64
_MOST_SPARE_ROWS = 2**16


def _arrays(tree: Any) -> Iterator[NDArray[Any]]:
    for part in tree:
        yield from _arrays(part) if isinstance(part, tuple) else [part]


def _like(tree: Any, arrays: Iterator[NDArray[Any]]) -> Any:
    parts = [_like(part, arrays) if isinstance(part, tuple) else next(arrays) for part in tree]
    return getattr(tree, "_make", tuple)(parts)


def laid_out(segment: Segment, with_spare_rows: bool) -> Iterator[Buffer]:
    """The bytes, in pieces.

    With spare rows behind each column, a worker that maps the bytes privately can append later
    rows in place, and still share all the other pages.
    """
    columns = (
        *(segment.keys, segment.starts, segment.slots, segment.is_chinese, segment.is_label),
        *(segment.levels, segment.scales),
        *(own.lengths for own in (segment.words, segment.characters, segment.answers)),
    )
    spare_rows = min(len(segment.slots), _MOST_SPARE_ROWS) if with_spare_rows else 0
    table, pieces, offset = [], list[Buffer](), 0
    for array in _arrays(segment):
        spare = spare_rows if spare_rows and any(array is own for own in columns) else 0
        size = array.nbytes + (spare and spare * array[0].nbytes)
        size += -size % _ALIGNMENT
        table.append((array.shape, spare, offset))
        pieces += array.tobytes() if not array.size else array.data, bytes(size - array.nbytes)
        offset += size
    head = orjson.dumps(table)
    yield head + b" " * (-(len(head) + 1) % _ALIGNMENT) + b"\n"
    yield from pieces


def segment_in(content: bytearray | mmap.mmap) -> Segment:
    """Its arrays share the content's memory, which compiled code needs to be writable."""
    start, arrays = content.find(b"\n", 0) + 1, []
    table = orjson.loads(content[:start])
    for ((rows, *width), spare, offset), empty in zip(table, _arrays(EMPTY), strict=True):
        whole = np.ndarray((rows + spare, *width), empty.dtype, content, start + offset)
        arrays.append(whole[:rows])
    segment: Segment = _like(EMPTY, iter(arrays))
    return segment
