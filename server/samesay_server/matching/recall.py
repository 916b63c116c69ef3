"""Gathers a query's candidates from the indexes, with the signals that a method ranks them by."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from samesay_methods.fusion import Signals, Vectors, crowding_at, vector_signals
from samesay_methods.glossary import Phrasing
from samesay_methods.normalise import has_han
from samesay_methods.segment import grams
from samesay_methods.whitening import Whitening
from samesay_methods.word_lists import STOP_WORDS
from samesay_server.index.view import Indices, Mask, View, highest_rows

DEPTH = 10
"""How many candidates each signal gives. It is fixed, so that `top_k` never changes a decision."""
_MOST_KEYWORDS = 2


@dataclass(frozen=True, slots=True)
class Candidates:
    rows: Indices  # each candidate entry's closest phrasing
    signals: Signals = field(default_factory=dict)
    raw_scores: NDArray[np.floating] | None = None  # None where the fused sum is the raw score
    crowding: float = 0
    spare: dict[int, float] = field(default_factory=dict)  # rows and raw scores to fill `top_k`

    @classmethod
    def none(cls) -> Self:
        return cls(np.empty(0, np.int64))

    def packed(self, view: View) -> bytes:
        """For a cache. Only BM25's candidates are kept there."""
        scores = [] if self.raw_scores is None else self.raw_scores.tolist()
        signals = {name: values.tolist() for name, values in self.signals.items()}
        spare = view.places(list(self.spare)), list(self.spare.values())
        return json.dumps(
            [view.places(self.rows.tolist()), signals, scores, self.crowding, spare]
        ).encode()

    @classmethod
    def unpacked(cls, view: View, packed: bytes) -> Self:
        places, signals, scores, crowding, (spare_places, spare_scores) = json.loads(packed)
        spare = dict(zip(view.rows_at(spare_places).tolist(), spare_scores, strict=True))
        signals = {name: np.array(values) for name, values in signals.items()}
        return cls(view.rows_at(places), signals, np.array(scores), crowding, spare)

    def taking(self, places: Indices) -> "Candidates":
        return replace(
            self,
            rows=self.rows[places],
            signals={name: values[places] for name, values in self.signals.items()},
            raw_scores=None if self.raw_scores is None else self.raw_scores[places],
        )


def by_words(
    view: View, words: Sequence[str], count: int, allowed: Mask, per_entry: bool = True
) -> Candidates:
    """BM25. Without `per_entry`, the candidates are phrasings, and an entry may have several."""
    content = [word for word in words if word not in STOP_WORDS]
    if not content:
        return Candidates.none()
    search = view.words.search(words)
    rows = view.highest(search.scores, max(count, DEPTH), allowed)
    best = rows[:DEPTH] if per_entry else highest_rows(search.scores * allowed, DEPTH)
    if not len(rows) and (chinese := [w for w in content if len(w) > 1 and has_han(w)]):
        # The segmenter may have made these words part of longer ones in the entries.
        search = view.characters.search(gram for word in chinese for gram in grams(word))
        rows = view.highest(search.scores, max(count, DEPTH), allowed)
        rows = rows[[any(word in view.phrasings[row].text for word in chinese) for row in rows]]
        best = rows[:DEPTH]
    scores = search.scores[best]
    spare = dict(zip(rows.tolist(), search.scores[rows].tolist(), strict=True))
    shares = scores / search.full_score
    crowding = min(float(shares[-1]), 1) ** 2 if len(best) == DEPTH else 0
    return Candidates(best, {"words": shares}, scores, crowding, spare)


def by_vector(view: View, vector: Vectors, count: int, allowed: Mask) -> Candidates:
    rows = view.nearest(vector, max(count, DEPTH), allowed)
    if not len(rows):
        return Candidates.none()
    cosines = np.clip(np.vecdot(view.vectors.vectors(rows), vector), -1, 1)
    best = cosines[:DEPTH]
    spare = dict(zip(rows.tolist(), cosines.tolist(), strict=True))
    return Candidates(rows[:DEPTH], {"cosine": best}, best, _crowding(best), spare)


def by_all_signals(
    view: View,
    query: Phrasing,
    vector: Vectors,
    count: int,
    allowed: Mask,
    whitening: Whitening | None,
) -> Candidates:
    """The best entries by vectors, words and characters, each measured over all its phrasings."""
    nearest = view.nearest(vector, max(count, DEPTH), allowed)
    if not len(nearest):
        return Candidates.none()
    words = view.words.search(dict.fromkeys(query.words))
    characters = view.characters.search(dict.fromkeys(grams(query.text)))
    lexical = [view.highest(search.scores, DEPTH, allowed) for search in (words, characters)]
    rows = view.rows_of(np.unique(view.slots[np.concatenate((nearest[:DEPTH], *lexical))]))
    rows = rows[allowed[rows]]
    slots = view.slots[rows]
    firsts = np.flatnonzero(np.concatenate(([True], slots[1:] != slots[:-1])))

    vectors = view.vectors.vectors(rows)
    cosines = np.vecdot(vectors, vector)
    signals = vector_signals(vector, vectors, cosines, firsts)
    if whitening:
        query_vector, vectors = whitening(vector), whitening(vectors)
        mapped = vector_signals(query_vector, vectors, np.vecdot(vectors, query_vector), firsts)
        signals |= {f"whitened_{name}": values for name, values in mapped.items()}

    shares = characters.scores[rows] / characters.full_score
    closest = rows[np.lexsort((-(2 * cosines + shares), slots))[firsts]]
    lexical_signals = {
        "words": np.maximum.reduceat(words.scores[rows], firsts) / words.full_score,
        "word_coverage": _word_coverage(view, query, rows, firsts),
        "characters": np.maximum.reduceat(shares, firsts),
        "character_coverage": np.maximum.reduceat(characters.coverage()[rows], firsts),
    }
    foreign = [has_han(view.phrasings[row].text) != has_han(query.text) for row in closest.tolist()]
    if any(foreign):
        stand_in = overlap_in_translation(signals["cosine"]) * foreign
        lexical_signals = {name: np.maximum(own, stand_in) for name, own in lexical_signals.items()}
    signals |= lexical_signals
    is_keyword = len(query.words) <= _MOST_KEYWORDS  # which encoders read poorly
    signals["holds_keyword"] = (signals["character_coverage"] > 0.999) * float(is_keyword)
    signals["character_lead"] = signals["characters"] / max(signals["characters"].max(), 0.1)
    crowding = _crowding(np.sort(signals["cosine"])[::-1][:DEPTH])
    return Candidates(closest, signals, None, crowding, dict.fromkeys(nearest.tolist(), 0.0))


def overlap_in_translation(cosines: NDArray[np.floating]) -> NDArray[np.floating]:
    """Texts in two languages share no words, so they get the overlap that their cosine suggests."""
    return np.asarray(np.clip(cosines, 0, 1) ** 4)


def _crowding(best_cosines: NDArray[np.floating]) -> float:
    """In a very small collection, the farthest of the other entries stands for the tenth."""
    return crowding_at(float(best_cosines[-1])) if len(best_cosines) > 1 else 0


def _word_coverage(
    view: View, query: Phrasing, rows: Indices, firsts: Indices
) -> NDArray[np.float64]:
    """The share of the query's words, by IDF, that any phrasing of each entry holds."""
    content = [word for word in query.words if word not in STOP_WORDS] or query.words
    coverage, total = np.zeros(len(firsts)), 1e-9
    wanted = rows.astype(np.int32)
    for term in map(view.words.term, dict.fromkeys(content)):
        total += term.idf
        if len(term.rows):
            holds = term.rows.take(term.rows.searchsorted(wanted), mode="clip") == wanted
            coverage += term.idf * np.logical_or.reduceat(holds, firsts)
    return coverage / total
