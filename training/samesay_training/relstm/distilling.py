"""Has a served model score the labelled pairs, and more pairs made from their texts."""

import logging
from collections.abc import Callable, Sequence

import numpy as np

from samesay_methods.domain_weights import Texts, text_vectors
from samesay_methods.fusion import Vectors
from samesay_methods.logistic import fit_logistic, sigmoid
from samesay_models.words import WordReader
from samesay_training.workspace import Workspace

log = logging.getLogger(__name__)

Pair = tuple[str, str]
Teacher = Callable[[Sequence[Pair]], Sequence[float]]

_BLOCK = 1_024
_NEIGHBOURS = 2
_PAIRS_PER_STEP = 10_000
_MOST_OF_BUDGET = 0.35


def near_pairs(texts: Sequence[str], reader: WordReader, vectors: Vectors) -> list[Pair]:
    """Each text with its nearest, among those that sort beside it by their rarest shared word."""
    corpus = Texts.of([reader.ids(text) for text in texts])
    directions = text_vectors(corpus, reader.tables.idf, vectors)
    is_shared = np.bincount(corpus.distinct()[1])[corpus.ids] > _NEIGHBOURS
    starts = corpus.sizes.cumsum() - corpus.sizes
    rarest = np.maximum.reduceat(corpus.ids * is_shared, starts)  # ids rise with rarity
    pairs: dict[Pair, None] = {}
    for block in np.array_split(np.argsort(rarest, kind="stable"), -(-len(texts) // _BLOCK)):
        cosines = directions[block] @ directions[block].T - 2 * np.eye(len(block))
        nearest = np.argpartition(-cosines, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
        for number, others in zip(block.tolist(), block[nearest].tolist(), strict=True):
            pairs |= {(texts[min(number, o)], texts[max(number, o)]): None for o in others}
    return list(pairs)


def teacher_chances(
    teacher: Teacher, pairs: Sequence[Pair], labels: Sequence[float], work: Workspace
) -> list[float]:
    """For as many pairs as there is time for. The first pairs' labels calibrate the scores."""
    scores: list[float] = work.load("teacher") or []
    while len(scores) < len(pairs) and (not scores or work.spent < _MOST_OF_BUDGET):
        log.info("Asking the teacher: %s of %s pairs", f"{len(scores):,}", f"{len(pairs):,}")
        scores += teacher(pairs[len(scores) : len(scores) + _PAIRS_PER_STEP])
        work.save("teacher", scores)
    values = np.clip(scores, 1e-6, 1 - 1e-6)  # cosines, or probabilities
    features = np.column_stack((np.ones_like(values), np.log(values / (1 - values))))
    count = min(len(labels), len(scores))
    same = np.array(labels[:count]) > 0
    weights = fit_logistic(features[:count], same, np.full(count, 1 / count), np.zeros(2), 1e-4)
    return list(sigmoid(features @ weights).tolist())
