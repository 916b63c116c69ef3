"""Gathers a query's candidates from the indexes, with the signals that a method ranks them by."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import orjson

from samesay_methods.bm25 import MOST_SATURATION
from samesay_methods.cosine_scale import STANDARD
from samesay_methods.fusion import Vectors, crowding_at
from samesay_methods.glossary import Phrasing
from samesay_methods.logistic import Floats
from samesay_methods.normalise import has_han
from samesay_methods.segment import grams
from samesay_methods.vector_signals import VECTOR_SIGNALS, vector_signals
from samesay_methods.whitening import Whitening
from samesay_methods.word_lists import STOP_WORDS
from samesay_search.index.bm25 import EVERY_ROW
from samesay_search.index.top_k import Mask, TopK
from samesay_search.index.vectors import MOST_EXACT_ROWS
from samesay_search.index.view import View
from samesay_search.matching.signals import LEXICAL_SIGNALS, lexical_signals, phrasings_of

DEPTH = 10
"""How many candidates each signal gives. It is fixed, so that `top_k` never changes a decision."""
_MOST_KEYWORDS = 2
_LEAST_CHINESE_CROWDING = 0.15  # encoders read Chinese less well, so its words count for more
_SATURATION_AT_SCALE = 0.8  # a row seldom holds all the commoner terms, let alone many times
_SIGNALS = VECTOR_SIGNALS + LEXICAL_SIGNALS
_WHITENED = tuple(f"whitened_{name}" for name in VECTOR_SIGNALS)


class Candidates(NamedTuple):
    rows: list[int]  # each candidate entry's closest phrasing
    names: tuple[str, ...]
    signals: Floats  # a row for each name, and a column for each candidate
    raw_scores: list[float] | None  # None where the fused sum is the raw score
    crowding: float
    spare: dict[int, float]  # rows and raw scores to fill `top_k`
    vector: Vectors | None = None  # the query's, for a method that has one
    nearness: Sequence[float] = ()  # the standard cosines of the nearest entries

    def signal(self, name: str) -> Floats:
        values: Floats = self.signals[self.names.index(name)]
        return values

    def packed(self, view: View) -> bytes:
        """For a cache. Only BM25's candidates are kept there."""
        places = view.places(self.rows), view.places(self.spare)
        scores = self.signals.tolist(), self.raw_scores, list(self.spare.values())
        return orjson.dumps([*places, *scores, self.crowding])

    @classmethod
    def unpacked(cls, view: View, packed: bytes) -> Candidates:
        places, spare_places, signals, scores, spare_scores, crowding = orjson.loads(packed)
        spare = dict(zip(view.rows_at(spare_places), spare_scores, strict=True))
        return cls(view.rows_at(places), ("words",), np.array(signals), scores, crowding, spare)


NO_CANDIDATES = Candidates([], ("words",), np.empty((1, 0)), [], 0, {})


def by_words(
    view: View, words: Sequence[str], count: int, allowed: Mask, per_entry: bool = True
) -> Candidates:
    """BM25. Without `per_entry`, the candidates are phrasings, and an entry may have several."""
    if STOP_WORDS.issuperset(words):
        return NO_CANDIDATES
    query, count = view.words.query(words), max(count, DEPTH)
    rows, scores = query.best(count, allowed, view.slots)
    if not len(rows):
        return _inside_longer_words(view, words, count, allowed)
    spare = dict(zip(rows.tolist(), scores.tolist(), strict=True))
    if not per_entry and view.has_variants:
        rows, scores = query.best(DEPTH, allowed, EVERY_ROW)
    return _by_bm25(rows[:DEPTH].tolist(), scores[:DEPTH], query.full_score, spare)


def _inside_longer_words(view: View, words: Sequence[str], count: int, allowed: Mask) -> Candidates:
    """The segmenter may have made the query's words part of longer ones in the entries."""
    chinese = [word for word in words if len(word) > 1 and has_han(word) and word not in STOP_WORDS]
    query = view.characters.query(gram for word in chinese for gram in grams(word))
    rows, scores = query.best(count, allowed, view.slots)
    spare = {
        row: score
        for row, score in zip(rows.tolist(), scores.tolist(), strict=True)
        if any(word in view.phrasings[row].text for word in chinese)
    }
    return _by_bm25(
        list(spare)[:DEPTH], np.array([*spare.values()][:DEPTH]), query.full_score, spare
    )


def _by_bm25(rows: list[int], scores: Floats, full: float, spare: dict[int, float]) -> Candidates:
    raw_scores = scores.tolist()
    crowding = min(raw_scores[-1] / full, 1) ** 2 if len(rows) == DEPTH else 0
    return Candidates(rows, ("words",), scores[None] / full, raw_scores, crowding, spare)


def by_vector(view: View, query: Phrasing, vector: Vectors, nearest: TopK) -> Candidates:
    rows, cosines = nearest[0].tolist(), [min(cosine, 1.0) for cosine in nearest[1].tolist()]
    if not rows:
        return NO_CANDIDATES
    best = list(map(view.query_scale(query.text, rows[0]).standard, cosines[:DEPTH]))
    spare = dict(zip(rows, cosines, strict=True))
    signals = np.array([best])
    return Candidates(
        rows[:DEPTH], ("cosine",), signals, cosines[:DEPTH], _crowding(best), spare, vector, best
    )


def by_all_signals(
    view: View,
    query: Phrasing,
    vector: Vectors,
    by_vectors: TopK,
    allowed: Mask,
    whitening: Whitening | None,
) -> Candidates:
    """The best entries by vectors, words and characters, each measured over all its phrasings."""
    nearest, nearness = by_vectors
    if not len(nearest):
        return NO_CANDIDATES
    distinct = list(dict.fromkeys(query.words))
    words = view.words.query(distinct)
    characters = view.characters.query(dict.fromkeys(grams(query.text)))
    max_saturation = (
        MOST_SATURATION if view.words.row_count <= MOST_EXACT_ROWS else _SATURATION_AT_SCALE
    )
    found = (own.best(DEPTH, allowed, view.slots, max_saturation)[0] for own in (words, characters))
    rows, edges = phrasings_of(
        np.concatenate((nearest[:DEPTH], *found)), view.slots, view.starts, allowed
    )

    vectors = view.vectors.vectors(rows)
    first = nearest.item(0)
    scale, stored_scale = view.query_scale(query.text, first), view.stored_scale(first, first)
    geometric, cosines = vector_signals(vector, vectors, edges, (*scale,), (*stored_scale,))
    (word_scores, words_held), (gram_scores, grams_held) = (
        words.measure(rows),
        characters.measure(rows),
    )
    is_content = [word not in STOP_WORDS for word in distinct]
    lexical, closest = lexical_signals(
        *(rows, edges, cosines),
        word_scores / words.full_score,
        words_held,
        words.idfs * is_content if any(is_content) else words.idfs,
        gram_scores / characters.full_score,
        grams_held,
        characters.idfs,
        view.is_chinese,
        has_han(query.text),
        len(query.words) <= _MOST_KEYWORDS,
    )
    names: tuple[str, ...] = _SIGNALS
    tables = [geometric, lexical]
    if whitening:
        names += _WHITENED
        plain = (*STANDARD,)
        tables.append(vector_signals(whitening(vector), whitening(vectors), edges, plain, plain)[0])
    best = list(map(scale.standard, nearness[:DEPTH].tolist()))
    spare = dict.fromkeys(nearest.tolist(), 0.0)
    signals = np.concatenate(tables)
    least = _LEAST_CHINESE_CROWDING * (view.reference.is_applied and has_han(query.text))
    crowding = max(_crowding(best), least)
    return Candidates(closest.tolist(), names, signals, None, crowding, spare, vector, best)


def _crowding(best_cosines: Sequence[float]) -> float:
    """In a very small collection, the farthest of the other entries stands for the tenth."""
    return crowding_at(best_cosines[-1]) if len(best_cosines) > 1 else 0
