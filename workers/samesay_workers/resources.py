"""The large things that never change. The template loads them, and its children find them here."""

import functools
from pathlib import Path
from typing import NamedTuple

from samesay_methods.normalise import converter
from samesay_methods.verifying.details import unit_registry
from samesay_models.bundle import MANIFEST, TOKENIZER, Bundle, Graph, Manifest
from samesay_models.tokens import TokenReader
from samesay_models.words import WordReader
from samesay_search.similarity.word_table import WordTable
from samesay_workers.protocol import RareTables
from samesay_workers.tasks import WordSource


class ModelFiles(NamedTuple):
    manifest: Manifest
    reader: TokenReader | WordReader
    learned: frozenset[int]


def preload(item: Graph | WordSource | RareTables) -> bool:
    """Returns whether it had to be loaded."""
    if isinstance(item, RareTables):
        converter("s2tw")
        converter("tw2sp")
        unit_registry()
        return True
    load = model_files if isinstance(item, Graph) else word_table
    before = load.cache_info().currsize
    load(item.folder)
    return load.cache_info().currsize > before


@functools.cache
def model_files(folder: str) -> ModelFiles:
    """Of a bundle whose checksums the front process has checked."""
    path = Path(folder)
    manifest = Manifest.model_validate_json((path / MANIFEST).read_bytes())
    if manifest.family == "relstm":
        return ModelFiles(manifest, WordReader.load(path), Bundle(path, manifest).learned())
    reader = TokenReader(path / TOKENIZER, manifest.max_tokens)
    return ModelFiles(manifest, reader, Bundle(path, manifest).learned())


@functools.cache
def word_table(folder: Path) -> WordTable:
    return WordTable(folder)
