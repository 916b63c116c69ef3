"""Searches the entries' answers, for the queries that no question matches.

BM25 finds a few answers with the query's words, and the encoder reads each one's best sentence.
"""

import math
from collections.abc import Collection, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from samesay_methods.bm25 import idf
from samesay_methods.calibration import chance_of
from samesay_methods.fusion import Vectors
from samesay_methods.glossary import clean
from samesay_methods.normalise import has_han
from samesay_methods.segment import pieces, stem
from samesay_methods.word_lists import EMPTY_WORDS
from samesay_search.index.segment import answer_terms
from samesay_search.matching.query import Query
from samesay_search.matching.quotes import quote, sentences_of
from samesay_search.matching.verdict import ScoredRow
from samesay_search.model import Model

_CANDIDATES = 3
_MOST_TERMS = 64
_GOOD_COSINE = 0.7
_WORTH_READING = 0.2  # the chance that a hit would have with that cosine
_WORTH_SHOWING = 0.1


class AnswerHit(NamedTuple):
    row: int
    sentence: str
    evidence: dict[str, float]


def with_answers(
    queries: Sequence[Query], weights: Sequence[dict[str, float]], encoder: Model
) -> list[list[ScoredRow]]:
    """Each query's hits, with those that its answers bring. It is empty if they bring none."""
    found = [
        [
            hit
            for hit in by_words(query)
            if chance_of(own, hit.evidence | {"sentence_cosine": _GOOD_COSINE}) >= _WORTH_READING
        ]
        for query, own in zip(queries, weights, strict=True)
    ]
    read_sentences(queries, found, encoder)
    return list(map(_merged, queries, found, weights, strict=True))


def by_words(query: Query) -> list[AnswerHit]:
    """With all the evidence but the sentence's cosine."""
    view, allowed, *_ = query.search
    if not (query.hits and (terms := _content_terms(query.phrasing.text))):
        return []
    rows, scores = view.answers.query(terms).best(_CANDIDATES + 1, allowed, view.slots)
    rarities = {term: idf(view.answers.count(term), view.head.entry_count) for term in terms}
    total = sum(rarities.values())

    def share(held: Collection[str]) -> float:
        return sum(rarity for term, rarity in rarities.items() if term in held) / total

    first, found = query.hits[0], []
    by_question = {view.slots.item(hit.row): hit.score for hit in query.hits[:2]}
    for place, row in enumerate(rows[:_CANDIDATES].tolist()):
        if not (sentences := sentences_of(view.entry(row).answer)):
            continue
        sentence, held = max(sentences, key=lambda own: share(own[1]))
        in_entry = set(answer_terms(view.phrasings[row].text)).union(*(own for _, own in sentences))
        rival, slot = max((*scores[:place], *scores[place + 1 :]), default=0), view.slots.item(row)
        question = view.vectors.vectors(np.array([row]))[0]
        evidence = {
            "bias": 1,
            "size": math.log10(max(view.entry_count(allowed), 1)),
            "sentence_share": share(held),
            "entry_share": share(in_entry),
            "lead": float((scores[place] - rival) / scores[0]),
            "question_cosine": _cosine(query, question, view.is_chinese.item(row)),
            "question_score": math.log(by_question.get(slot, 0) + 0.02),
            "other_score": 0 if slot == view.slots[first.row] else first.score,
        }
        found.append(AnswerHit(row, sentence, evidence))
    return found


def read_sentences(
    queries: Sequence[Query], found: Sequence[Sequence[AnswerHit]], encoder: Model
) -> None:
    hits = [(query, hit) for query, own in zip(queries, found, strict=True) for hit in own]
    vectors, _ = encoder.embed([clean(hit.sentence) for _, hit in hits], "document")
    for (query, hit), vector in zip(hits, vectors, strict=True):
        hit.evidence["sentence_cosine"] = _cosine(query, vector, has_han(hit.sentence))


def _merged(query: Query, found: list[AnswerHit], weights: dict[str, float]) -> list[ScoredRow]:
    """An entry keeps its better score, and any conflict. A new leader lowers the others' scores."""
    view = query.search.view
    hits = {view.slots.item(hit.row): hit for hit in query.hits}
    leaders, is_changed = dict(islice(hits.items(), 2)), False  # these are there at any `top_k`
    for row, sentence, evidence in found:
        slot, chance = view.slots.item(row), chance_of(weights, evidence)
        if chance > max(hits[slot].score if slot in hits else 0, _WORTH_SHOWING):
            old = leaders.get(slot) or ScoredRow(row, 0, 0, notes=query.notes)
            notes = *old.notes, quote(sentence)
            hits[slot], is_changed = old._replace(score=chance, notes=notes), True
    if not is_changed:
        return []
    first, *others = sorted(hits.values(), key=lambda hit: -hit.score)
    if first is query.hits[0]:
        return [first, *others]
    return [first, *(hit._replace(score=min(hit.score, 1 - first.score)) for hit in others)]


def _cosine(query: Query, vector: Vectors, is_chinese: bool) -> float:
    assert query.candidates.vector is not None
    scale = query.search.view.reference.query_scales[has_han(query.phrasing.text), is_chinese]
    return scale.standard(float(vector @ query.candidates.vector))


def _content_terms(text: str) -> list[str]:
    """Of the runs of words that stand between empty words."""
    kept = (" " if stem(piece) in EMPTY_WORDS else piece for piece in pieces(text))
    return list(dict.fromkeys(answer_terms("".join(kept))))[:_MOST_TERMS]
