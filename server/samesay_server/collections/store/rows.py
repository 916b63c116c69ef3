"""How an entry is written as a row, and read back."""

from collections.abc import Generator, Sequence
from typing import Any, NamedTuple

import numpy as np
import orjson
import sqlalchemy as sa
from numpy.typing import NDArray

from samesay.types import Entry
from samesay_search.records import (
    NO_LABEL_CHANGES,
    STORED_VECTOR,
    Head,
    LabelChanges,
    PreparedEntry,
    StoredRow,
)
from samesay_server.collections.store.tables import entries

# Those of a `StoredRow`. The JSON stays text, for a worker to parse.
COLUMNS = (
    *(entries.c.key, entries.c.id),
    *(sa.cast(column, sa.Text) for column in (entries.c.content, entries.c.phrasings)),
    entries.c.vectors,
)
_PART_BYTES = 2**20
_ROWS_PER_FETCH = 100


class Changes(NamedTuple):
    """A part of what brings an index up to `head`."""

    head: Head
    from_scratch: bool
    rows: list[StoredRow]
    removed: Sequence[int]
    labels: LabelChanges = NO_LABEL_CHANGES  # the first part has them all


class Page(NamedTuple):
    entries: list[Entry]
    has_more: bool
    total: int  # on all the pages
    note: str = ""


def live_rows(name: str) -> sa.Select[Any]:
    """The oldest first, which is also the order of their keys."""
    query = sa.select(*COLUMNS).where(entries.c.collection == name, entries.c.content.is_not(None))
    return query.order_by(entries.c.created_revision, entries.c.key)


def packed_vectors(vectors: NDArray[np.float16]) -> bytes:
    return vectors.astype(STORED_VECTOR).tobytes()


def entry_row(head: Head, item: PreparedEntry) -> dict[str, Any]:
    entry = item.entry
    return {
        "collection": head.name,
        "created_revision": head.revision,
        "id": entry.id,
        "content": {
            "text": entry.text,
            "variants": entry.variants,
            "answer": entry.answer,
            "metadata": entry.metadata,
        },
        "phrasings": list(map(tuple, item.phrasings)),
        "vectors": packed_vectors(item.vectors),
    }


def entries_up_to(
    db: sa.Connection, query: sa.Select[Any], count: int, size: int, **values: Any
) -> tuple[list[Entry], bool]:
    """Stops at that many entries, or just past that many bytes. Also says whether it had to."""
    found: list[Entry] = []
    narrow: sa.Select[str, Any] = query.with_only_columns(entries.c.id, entries.c.content)
    with db.execute(narrow.execution_options(yield_per=_ROWS_PER_FETCH), values) as rows:
        for entry_id, content in rows:
            if len(found) == count or size < 0:
                return found, True
            found.append(Entry(entry_id, **content))
            size -= len(orjson.dumps(content))
    return found, False


def in_parts(
    db: sa.Connection,
    query: sa.Executable,
    head: Head,
    labels: LabelChanges,
    from_scratch: bool = False,
    removed: Sequence[int] = (),
) -> Generator[Changes]:
    """One or more, so that a whole collection is never in memory at once."""
    part, size = Changes(head, from_scratch, [], removed, labels), 0
    for key, entry_id, content, phrasings, vectors in db.execute(
        query.execution_options(yield_per=_ROWS_PER_FETCH)
    ):
        if size >= _PART_BYTES:
            yield part
            part, size = Changes(head, False, [], ()), 0
        part.rows.append((key, entry_id, content, phrasings, vectors))
        size += len(content) + len(phrasings) + len(vectors)
    yield part
