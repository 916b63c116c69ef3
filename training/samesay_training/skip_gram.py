"""Skip-gram with hierarchical softmax (Mikolov et al. 2013), with word2vec's defaults.

It is plain SGD, compiled by Numba. A step touches a few rows of two large tables, which suits
neither batches nor an optimiser that updates every weight.
"""

import heapq
import logging
import math
from array import array
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Self

import numba
import numpy as np
from numpy.typing import NDArray

from samesay_methods.fusion import Vectors

log = logging.getLogger(__name__)

_WINDOW = 5
_SUBSAMPLING = 1e-3  # words that are a greater share of the corpus are thinned out
_FIRST_RATE, _LAST_RATE = 0.025, 0.0001
_TOKENS_PER_SLICE = 2_000


@dataclass(frozen=True)
class Corpus:
    words: list[str]  # the commonest first
    tokens: NDArray[np.int32]  # the number of each word of each text, in order
    texts: NDArray[np.int32]  # the number of each token's text

    @classmethod
    def of(cls, texts: Iterable[Sequence[str]], min_count: int = 1) -> Self:
        numbers: dict[str, int] = {}
        stream, lengths = array("i"), array("i")
        for text in texts:
            stream.extend(numbers.setdefault(word, len(numbers)) for word in text)
            lengths.append(len(text))
        tokens, words = np.asarray(stream), list(numbers)
        counts = np.bincount(tokens)
        order = np.argsort(-counts, kind="stable")
        is_kept = (counts >= min_count)[tokens]
        return cls(
            [words[number] for number in order if counts[number] >= min_count],
            np.argsort(order).astype(np.int32)[tokens[is_kept]],
            np.arange(len(lengths), dtype=np.int32).repeat(lengths)[is_kept],
        )


def train_skip_gram(corpus: Corpus, width: int, epochs: int, seed: int, threads: int) -> Vectors:
    """A vector for each word. With several threads, the result depends on how they take turns."""
    random, counts = np.random.default_rng(seed), np.bincount(corpus.tokens)
    vectors = (2 * random.random((len(counts), width), np.float32) - 1) / width
    nodes = np.zeros_like(vectors)
    paths, branches = huffman_paths(counts.tolist())
    rarity = _SUBSAMPLING * len(corpus.tokens) / counts
    chances = np.sqrt(rarity) + rarity

    def learn(start: int, rate: float, own: np.random.Generator) -> None:
        part = slice(start, start + _TOKENS_PER_SLICE)
        tokens, texts = corpus.tokens[part], corpus.texts[part]
        is_kept = own.random(len(tokens)) < chances[tokens]
        windows = own.integers(1, _WINDOW, is_kept.sum(), endpoint=True)
        _descend(tokens[is_kept], texts[is_kept], windows, paths, branches, vectors, nodes, rate)

    starts = np.arange(0, len(corpus.tokens), _TOKENS_PER_SLICE)
    rates = np.linspace(_FIRST_RATE, _LAST_RATE, epochs * len(starts)).reshape(epochs, -1)
    with ThreadPoolExecutor(threads) as pool:
        for epoch in range(epochs):
            order = random.permutation(starts)
            list(pool.map(learn, order, rates[epoch], random.spawn(len(starts))))
            log.info("Epoch %d of %d", epoch + 1, epochs)
    return np.asarray(vectors, np.float32)


def huffman_paths(counts: Sequence[int]) -> tuple[NDArray[np.int32], NDArray[np.int8]]:
    """Each word's inner nodes, from its leaf up, and its branch at each: ±1, or 0 as padding."""
    size = len(counts)
    root = 2 * size - 2
    parents, branches = np.full(root + 1, root, np.int32), np.zeros(root + 1, np.int8)
    heap = sorted((count, leaf) for leaf, count in enumerate(counts))
    for node in range(size, root + 1):
        (a, left), (b, right) = heapq.heappop(heap), heapq.heappop(heap)
        parents[[left, right]], branches[[left, right]] = node, (-1, 1)
        heapq.heappush(heap, (a + b, node))
    levels = [np.arange(size, dtype=np.int32)]
    while (parents[levels[-1]] != root).any():
        levels.append(parents[levels[-1]])
    paths = np.column_stack(levels)
    return root - parents[paths], branches[paths]


@numba.njit(nogil=True, fastmath={"reassoc", "contract"})  # type: ignore[untyped-decorator]
def _descend(
    tokens: NDArray[np.int32],
    texts: NDArray[np.int32],
    windows: NDArray[np.int64],
    paths: NDArray[np.int32],
    branches: NDArray[np.int8],
    vectors: Vectors,
    nodes: Vectors,
    rate: float,
) -> None:
    """Each word in a token's window learns to predict the branches on that token's path."""
    width = vectors.shape[1]
    change = np.empty(width, np.float32)
    for centre, word in enumerate(tokens):
        window = windows[centre]
        for place in range(max(centre - window, 0), min(centre + window + 1, len(tokens))):
            if place == centre or texts[place] != texts[centre]:
                continue
            neighbour, change[:] = tokens[place], 0
            for depth in range(np.count_nonzero(branches[word])):
                node, branch, logit = paths[word, depth], branches[word, depth], np.float32(0)
                for n in range(width):
                    logit += vectors[neighbour, n] * nodes[node, n]
                step = np.float32(rate * branch / (1 + math.exp(branch * logit)))
                for n in range(width):
                    change[n] += step * nodes[node, n]
                    nodes[node, n] += step * vectors[neighbour, n]
            for n in range(width):
                vectors[neighbour, n] += change[n]
