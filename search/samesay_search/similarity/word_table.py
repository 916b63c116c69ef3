"""A folder of word vectors, with the complete list of each word's neighbours, memory-mapped."""

import itertools
import json
import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from samesay_methods.fusion import Vectors
from samesay_methods.lazy_faiss import load_faiss
from samesay_methods.ssf import NEIGHBOUR, ONE, THRESHOLD, Neighbours, WordPair, on_grid, similar_in

log = logging.getLogger(__name__)

_BLOCK = 256  # words whose neighbours are found at once, which bounds the memory


class WordTable:
    def __init__(self, folder: Path) -> None:
        self.words: list[str] = json.loads((folder / "words.json").read_bytes())
        self.rows = dict(zip(self.words, itertools.count()))
        self.vectors: Vectors = np.asarray(np.load(folder / "vectors.npy", mmap_mode="r"))
        self.centres: Vectors = np.load(folder / "centres.npy")
        self._starts: list[int] = np.load(folder / "starts.npy").tolist()
        shape = (self._starts[-1],)
        self._neighbours = np.asarray(np.memmap(folder / "neighbours", NEIGHBOUR, "r", shape=shape))

    def neighbours(self, word: str) -> Neighbours:
        row = self.rows[word]
        return self._neighbours[self._starts[row] : self._starts[row + 1]]

    def nearest(self, word: str, count: int) -> list[WordPair]:
        if word not in self.rows:
            return []
        near = self.neighbours(word)
        best = near[np.argsort(-near["dot"], kind="stable")[: count + 1]].tolist()
        others = [(self.words[row], dot) for row, dot in best if self.words[row] != word]
        return [WordPair(word, other, min(dot / ONE, 1.0)) for other, dot in others[:count]]

    def search(self, vectors: Vectors) -> list[Neighbours]:
        """The neighbours in the table of words that are not in it."""
        found = []
        for start in range(0, len(vectors), _BLOCK):
            for dots in vectors[start : start + _BLOCK] @ self.vectors.T:
                rows = np.flatnonzero(dots >= THRESHOLD)
                found.append(_neighbour_list(rows, dots[rows]))
        return found


def write_table(
    folder: Path, words: Sequence[str], vectors: Vectors, centres: Vectors, threads: int
) -> None:
    """Fills the folder. `centres` is what was subtracted from the vectors."""
    vectors = on_grid(vectors)
    (folder / "words.json").write_text(json.dumps(list(words)))
    np.save(folder / "vectors.npy", vectors)
    np.save(folder / "centres.npy", centres)
    np.save(folder / "starts.npy", _write_neighbours(folder / "neighbours", vectors, threads))


def _write_neighbours(file: Path, vectors: Vectors, threads: int) -> NDArray[np.int64]:
    index = load_faiss().IndexFlatIP(vectors.shape[1])
    index.add(vectors)
    blocks = [vectors[start : start + _BLOCK] for start in range(0, len(vectors), _BLOCK)]
    sizes, tenths = [np.zeros(1, np.int64)], 0
    threads = min(threads, 4)  # each may hold a block's whole result
    with file.open("wb") as out, ThreadPoolExecutor(threads) as pool:
        for first in range(0, len(blocks), threads):
            group = blocks[first : first + threads]
            for starts, dots, rows in pool.map(similar_in, [index] * len(group), group):
                sizes.append(np.diff(starts))
                order = np.lexsort((rows, np.arange(len(sizes[-1])).repeat(sizes[-1])))
                _neighbour_list(rows[order], dots[order]).tofile(out)
            if (done := 10 * first // len(blocks)) > tenths:
                tenths = done
                log.info("Finding each word's neighbours: %d%%", 10 * done)
        out.write(bytes(NEIGHBOUR.itemsize))  # an empty file can't be mapped
    return np.concatenate(sizes).cumsum()


def _neighbour_list(rows: NDArray[np.integer], dots: Vectors) -> Neighbours:
    neighbours = np.empty(len(rows), NEIGHBOUR)
    neighbours["row"], neighbours["dot"] = rows, dots
    return neighbours
