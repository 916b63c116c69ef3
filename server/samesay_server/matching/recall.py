"""Ranks a view's entries for one query, by one signal or by all three."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from samesay_methods.normalise import has_han
from samesay_methods.segment import grams
from samesay_methods.stop_words import STOP_WORDS
from samesay_server.index.bm25 import Bm25Index
from samesay_server.index.view import Indices, Mask, View, highest_rows
from samesay_server.records import Phrasing

_DEPTH = 10


@dataclass(frozen=True, slots=True)
class Ranking:
    """One row for each entry, best first. A strength is from 0 to 1."""

    rows: Indices
    raw_scores: NDArray[np.floating]
    strengths: NDArray[np.floating]

    @classmethod
    def empty(cls) -> Self:
        return cls(np.empty(0, np.int64), np.empty(0), np.empty(0))


def by_words(view: View, query: Phrasing, count: int, allowed: Mask, phrasings: int = 0) -> Ranking:
    content = [word for word in query.words if word not in STOP_WORDS]
    if not content:
        return Ranking.empty()
    scores = view.words.scores(query.words)
    best_rows = highest_rows(scores * allowed, phrasings) if phrasings else np.empty(0, np.int64)
    rows = np.concatenate((best_rows, view.highest(scores, count, allowed)))
    if not len(rows):
        return _inside_words(view, content, count, allowed)
    return Ranking(rows, scores[rows], _share(view.words, list(query.words), scores[rows]))


def _inside_words(view: View, words: list[str], count: int, allowed: Mask) -> Ranking:
    """Finds Chinese words that the segmenter made part of longer ones in the entries."""
    chinese = [word for word in words if len(word) > 1 and has_han(word)]
    terms = [gram for word in chinese for gram in grams(word)]
    scores = view.characters.scores(terms)
    rows = view.highest(scores, count, allowed)
    rows = rows[[any(word in view.phrasings[row].text for word in chinese) for row in rows]]
    return Ranking(rows, scores[rows], _share(view.characters, terms, scores[rows]) / 2)


def by_vector(view: View, vector: NDArray[np.float32], count: int, allowed: Mask) -> Ranking:
    rows = view.nearest(vector, count, allowed)
    if not len(rows):
        return Ranking.empty()
    cosines = np.clip(np.vecdot(view.vectors.vectors(rows), vector), -1, 1)
    return Ranking(rows, cosines, np.maximum(cosines, 0))


def fused(
    view: View, query: Phrasing, vector: NDArray[np.float32], count: int, allowed: Mask
) -> Ranking:
    depth = max(count, _DEPTH)
    terms = grams(query.text)
    words, characters = view.words.scores(query.words), view.characters.scores(terms)
    recalled = (
        view.nearest(vector, depth, allowed),
        view.highest(words, depth, allowed),
        view.highest(characters, depth, allowed),
    )
    slots = np.unique(view.slots[np.concatenate(recalled)])
    if not len(slots):
        return Ranking.empty()
    rows = view.rows_of(slots)
    # The encoder leads, and shared characters settle what it can't tell apart.
    totals = (
        0.65 * (view.vectors.vectors(rows) @ vector)
        + 0.05 * _share(view.words, list(query.words), words[rows])
        + 0.30 * _share(view.characters, terms, characters[rows])
    )
    order = np.argsort(-totals, kind="stable")
    _, firsts = np.unique(view.slots[rows[order]], return_index=True)
    best = order[np.sort(firsts)][:count]
    return Ranking(rows[best], totals[best], np.clip(totals[best], 0, 1))


def _share(index: Bm25Index, terms: list[str], scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """Scores as a share of what a text of average length with all the terms would get."""
    return np.minimum(scores / max(sum(index.term(term).idf for term in terms), 1e-9), 1)
