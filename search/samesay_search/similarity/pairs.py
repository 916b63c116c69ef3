"""Scores pairs of texts, by each similarity method."""

from collections.abc import Sequence
from itertools import groupby
from typing import Literal

import numpy as np

from samesay_methods.glossary import Glossary
from samesay_methods.logistic import sigmoid
from samesay_methods.normalise import normalise
from samesay_methods.ssf import Bag
from samesay_methods.word_weights import frequency_bag, general_idf, idf_bag, written_words
from samesay_search.cache import Cache
from samesay_search.model import Model
from samesay_search.records import ScoredPair
from samesay_search.similarity.ssf import ssf_scores
from samesay_search.similarity.word_vectors import WordVectors

Pairs = Sequence[tuple[str, str]]


def by_pair_model(model: Model, pairs: Pairs) -> list[ScoredPair]:
    """They sort by logits, since probabilities near 1 would tie."""
    (logits, truncated), tokens = model.run_counting(_normalised(pairs))
    rows = zip(sigmoid(logits).tolist(), logits.tolist(), truncated, tokens, strict=True)
    return [ScoredPair(score, logit, is_cut, tokens=count) for score, logit, is_cut, count in rows]


def by_encoder(model: Model, pairs: Pairs, role: Literal["query", "document"]) -> list[ScoredPair]:
    """Each first text is read as a query, and each second one in this role."""
    first, second = model.prefix("query"), model.prefix(role)
    inputs = [(text,) for a, b in _normalised(pairs) for text in (first + a, second + b)]
    (vectors, cut), tokens = model.run_counting(inputs)
    products = np.einsum("...i,...i", vectors[::2], vectors[1::2], dtype=np.float64)
    return [
        ScoredPair(
            cosine, cosine, cut[2 * n] or cut[2 * n + 1], tokens=sum(tokens[2 * n : 2 * n + 2])
        )
        for n, cosine in enumerate(np.clip(products, -1, 1).tolist())
    ]


def by_ssf(
    vectors: WordVectors, pairs: Pairs, strategy: str, weights: str, cache: Cache
) -> list[ScoredPair]:
    glossary = Glossary()

    def bag(text: str) -> Bag:
        words = written_words(glossary.read(text))
        return idf_bag(words, general_idf) if weights == "idf" else frequency_bag(words)

    bags = {text: bag(text) for text in {text for pair in pairs for text in pair}}
    groups = [(bags[a], [bags[b] for _, b in own]) for a, own in groupby(pairs, lambda p: p[0])]
    return [
        ScoredPair(score, score, False, list(map(tuple, matched)))
        for own in ssf_scores(groups, vectors, strategy, cache)
        for score, matched in own
    ]


def _normalised(pairs: Pairs) -> Pairs:
    read = {text: normalise(text) for text in {text for pair in pairs for text in pair}}
    return [(read[a], read[b]) for a, b in pairs]
