"""SSF, the similarity of two texts by their similar words, and its three ways of finding them.

Word vectors have whole-number components and a length of about SCALE. Every dot product is then a
whole number that float32 holds exactly, in whatever order it is summed. So the three strategies
agree to the last bit, at the threshold too.
"""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from samesay_methods.fusion import Vectors, unit
from samesay_methods.lazy_faiss import load_faiss

SCALE = 4_000
ONE = SCALE**2  # just below 2**24
THRESHOLD = ONE // 2  # the paper's u₀

Bag = Mapping[str, float]
"""A text's words, with their weights."""

Links = dict[str, list[tuple[int, str]]]
"""For words of the second text, the dot product with each word of the first that is similar."""

NEIGHBOUR = np.dtype([("row", "<i4"), ("dot", "<i4")])
Neighbours = NDArray[np.void]
"""All the words of a vocabulary that are similar to one word, in order of row."""

Lookup = Callable[[Collection[str]], tuple[list[str], Vectors]]
"""Those of some words that have vectors, and their vectors."""


class WordPair(NamedTuple):
    a: str
    b: str
    similarity: float


def on_grid(vectors: NDArray[np.floating]) -> Vectors:
    return np.rint(unit(vectors.astype(np.float32)) * SCALE).astype(np.float32)


def ssf(a: Bag, b: Bag, links: Links) -> tuple[float, list[WordPair]]:
    """Σ u x² / (√Σ x² · √(Σ u² x² + Σ y² of b's unmatched words)), and the matched pairs.

    Words match one to one: equal words first, then the most similar, then in alphabetical order.
    """
    linked = links.keys() & b.keys()
    pairs = [WordPair(word, word, 1.0) for word in a if word in b]
    if not (pairs or linked):
        return 0.0, pairs
    similar = [
        (-dot, first, second)
        for second in linked
        if second not in a
        for dot, first in links[second]
        if first not in b
    ]
    taken: set[str] = set()
    for negated_dot, first, second in sorted(similar):
        if first not in taken and second not in taken:
            taken.update((first, second))
            pairs.append(WordPair(first, second, min(-negated_dot / ONE, 1.0)))
    if not pairs:
        return 0.0, pairs
    unmatched = [weight for word, weight in b.items() if word not in a and word not in taken]
    product = math.fsum([pair.similarity * a[pair.a] ** 2 for pair in pairs])
    b_length = math.hypot(*[pair.similarity * a[pair.a] for pair in pairs], *unmatched)
    return min(product / (math.hypot(*a.values()) * b_length), 1.0), pairs


def naive_links(a: Collection[str], b: Collection[str], lookup: Lookup) -> Links:
    """SSFN: every word with every word."""
    (a_words, a_vectors), (b_words, b_vectors) = lookup(a), lookup(b)
    dots = a_vectors @ b_vectors.T
    rows, columns = np.nonzero(dots >= THRESHOLD)
    return _links(a_words, b_words, rows, columns, dots[rows, columns])


def temporary_links(a: Collection[str], b: Collection[str], lookup: Lookup) -> Links:
    """SSFT: a FAISS index over the second text, made for this one search."""
    (a_words, a_vectors), (b_words, b_vectors) = lookup(a), lookup(b)
    index = load_faiss().IndexFlatIP(b_vectors.shape[1])
    index.add(b_vectors)
    starts, dots, columns = similar_in(index, a_vectors)
    rows = np.arange(len(a_words)).repeat(np.diff(starts))
    return _links(a_words, b_words, rows, columns, dots)


def indexed_links(a: Mapping[str, Neighbours], b: Sequence[str], b_rows: Sequence[int]) -> Links:
    """SSFP: no vectors, only a search for the second text's words in each first word's list."""
    links: Links = {}
    wanted = np.array(b_rows, np.int32)
    for first, near in a.items():
        if len(near):
            found = near.take(near["row"].searchsorted(wanted), mode="clip")
            for place in (found["row"] == wanted).nonzero()[0].tolist():
                links.setdefault(b[place], []).append((found.item(place)[1], first))
    return links


def similar_in(
    index: Any, vectors: Vectors
) -> tuple[NDArray[np.int64], Vectors, NDArray[np.int64]]:
    """Where each vector's run starts, and the dot products and rows of all that are similar."""
    starts, dots, rows = index.range_search(vectors, THRESHOLD - 1)  # FAISS's bound is strict
    return starts.astype(np.int64), dots, rows


def _links(
    a: Sequence[str],
    b: Sequence[str],
    rows: NDArray[np.integer],
    columns: NDArray[np.integer],
    dots: Vectors,
) -> Links:
    links: Links = {}
    for row, column, dot in zip(rows.tolist(), columns.tolist(), dots.tolist(), strict=True):
        links.setdefault(b[column], []).append((int(dot), a[row]))
    return links
