"""Turns pairs into the word ids and weights that a Re-LSTM takes."""

import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel

from samesay_methods.domain_weights import Texts, WeightTables
from samesay_methods.glossary import clean
from samesay_methods.segment import characters_and_words, words
from samesay_models.bundle import TABLES, VOCABULARY
from samesay_models.errors import BundleError
from samesay_models.tokens import Tokens

SPARE_IDS = 4_096
"""Ids past the vocabulary's. An unknown word is hashed to one, so that it still matches itself."""


class Vocabulary(BaseModel, frozen=True):
    words: list[str]
    han_characters: bool  # Chinese is read by the character, not by jieba's words
    max_words: int

    def split(self, text: str) -> Sequence[str]:
        cleaned = clean(text)
        return (characters_and_words if self.han_characters else words)(cleaned) or [cleaned]


class WordReader:
    """A pair's tokens are four rows: ids, sides, and the bits of each word's two weights."""

    def __init__(self, vocabulary: Vocabulary, tables: WeightTables) -> None:
        self.vocabulary = vocabulary
        self.tables = tables
        self._ids = {word: number for number, word in enumerate(vocabulary.words)}

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            vocabulary = Vocabulary.model_validate_json((folder / VOCABULARY).read_bytes())
            with np.load(folder / TABLES) as tables:
                return cls(vocabulary, WeightTables(**tables))
        except (ValueError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise BundleError(f"the word tables in {folder} are damaged: {error}") from error

    def save(self, folder: Path) -> None:
        (folder / VOCABULARY).write_text(self.vocabulary.model_dump_json(), encoding="utf-8")
        np.savez_compressed(folder / TABLES, **asdict(self.tables))

    def ids(self, text: str) -> list[int]:
        known = self._ids
        return [
            known[word] if word in known else len(known) + zlib.crc32(word.encode()) % SPARE_IDS
            for word in self.vocabulary.split(text)
        ]

    def read(self, inputs: Sequence[tuple[str, ...]]) -> tuple[list[Tokens], list[bool]]:
        """The tokens of each pair, and whether it had to be cut."""
        limit = self.vocabulary.max_words
        ids = {text: self.ids(text) for text in {text for pair in inputs for text in pair}}
        texts = Texts.of([ids[text][:limit] for pair in inputs for text in pair])
        plain, whole = self.tables.weights(texts)
        # Ca sums to about one over the vocabulary, and spans many orders of magnitude.
        weights = np.array((plain, np.log1p(whole * len(self._ids))), np.float32)
        rows = np.vstack((texts.ids, texts.owners % 2, weights.view(np.int32)), dtype=np.int32)
        edges = [0, *texts.sizes.cumsum()[1::2].tolist()]
        truncated = [len(ids[a]) > limit or len(ids[b]) > limit for a, b in inputs]
        return [rows[:, start:stop] for start, stop in pairwise(edges)], truncated
