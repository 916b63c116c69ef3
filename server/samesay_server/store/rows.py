"""How an entry is written as a row, and read back."""

import sys
from typing import Any

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from samesay.types import Entry
from samesay_methods.glossary import Phrasing
from samesay_server.records import Head, PreparedEntry
from samesay_server.store.tables import entries

_VECTOR_TYPE = np.dtype("<f2")


def live_rows(name: str) -> sa.Select[Any]:
    """The oldest first, which is also the order of their keys."""
    query = entries.select().where(entries.c.collection == name, entries.c.content.is_not(None))
    return query.order_by(entries.c.created_revision, entries.c.key)


def packed_vectors(vectors: NDArray[np.float16]) -> bytes:
    return vectors.astype(_VECTOR_TYPE).tobytes()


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
        "phrasings": item.phrasings,
        "vectors": packed_vectors(item.vectors),
    }


def prepared(row: Any) -> PreparedEntry:
    phrasings = [Phrasing(text, tuple(map(sys.intern, words))) for text, words in row.phrasings]
    vectors = np.frombuffer(row.vectors, _VECTOR_TYPE).reshape(len(phrasings), -1)
    return PreparedEntry(Entry(row.id, **row.content), phrasings, vectors)
