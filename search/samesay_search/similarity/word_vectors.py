"""Word vectors for SSF: a table that is made from an encoder, or from a file."""

import logging
from pathlib import Path
from typing import NamedTuple

import numpy as np

from samesay_methods.fusion import Vectors
from samesay_methods.normalise import has_han
from samesay_methods.word_weights import commonest_words
from samesay_search.model import Model
from samesay_search.similarity.word2vec import read_word2vec
from samesay_search.similarity.word_table import WordTable, write_table

log = logging.getLogger(__name__)

_WORDS_PER_STEP = 10_000


class WordVectors(NamedTuple):
    table: WordTable
    fingerprint: str
    encoder: Model | None  # for words that the table lacks


def centred(words: list[str], vectors: Vectors, centres: Vectors) -> Vectors:
    """An encoder's words all point one way, and its two languages apart. Both are taken out."""
    return np.asarray(vectors - centres[[int(has_han(word)) for word in words]])


def write_table_of_file(file: Path, folder: Path, threads: int) -> None:
    words, vectors = read_word2vec(file)
    write_table(folder, words, vectors, np.zeros((2, vectors.shape[1]), np.float32), threads)


def write_table_of_encoder(encoder: Model, folder: Path, threads: int, word_count: int) -> None:
    words, parts = commonest_words(word_count), []
    for start in range(0, len(words), _WORDS_PER_STEP):
        log.info("Encoding words: %d%%", 100 * start // len(words))
        parts.append(encoder.embed(words[start : start + _WORDS_PER_STEP], "query").values)
    vectors, is_chinese = np.concatenate(parts), np.array(list(map(has_han, words)))
    centres = np.array([vectors[~is_chinese].mean(axis=0), vectors[is_chinese].mean(axis=0)])
    write_table(folder, words, centred(words, vectors, centres), centres, threads)
