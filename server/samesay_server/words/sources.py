"""Word vectors by name: made from an encoder, or read from a file. Each is built once, on disk."""

import asyncio
import hashlib
import logging
import shutil
import threading
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from samesay.errors import FailedPreconditionError, InvalidArgumentError
from samesay.types import ModelInfo
from samesay_methods.fusion import Vectors
from samesay_methods.normalise import has_han
from samesay_methods.word_weights import commonest_words, general_idf
from samesay_server.models.model import Model
from samesay_server.models.registry import Models
from samesay_server.models.roles import ROLES
from samesay_server.once import Once
from samesay_server.words.table import WordTable, write_table
from samesay_server.words.word2vec import read_word2vec

log = logging.getLogger(__name__)

_TABLE_VERSION = 1
_WORDS_OF_A_LANGUAGE = 50_000
_WORDS_PER_STEP = 10_000

_Made = tuple[list[str], Vectors, Vectors]


@dataclass(frozen=True)
class WordVectors:
    table: WordTable
    fingerprint: str
    encoder: Model | None  # for words that the table lacks


def centred(words: list[str], vectors: Vectors, centres: Vectors) -> Vectors:
    """An encoder's words all point one way, and its two languages apart. Both are taken out."""
    return np.asarray(vectors - centres[[int(has_han(word)) for word in words]])


class WordSources:
    def __init__(self, files: Mapping[str, str], models: Models, cache: Path, threads: int) -> None:
        self._files = files
        self._models = models
        self._folder = cache / "words"
        self._threads = threads
        self._once: Once[WordVectors] = Once()

    async def load_registered(self) -> None:
        for name in self._files:
            if name in ROLES:
                raise InvalidArgumentError(f"model {name!r} must be a folder or a name, not a file")
            await self.named(name)

    async def named(self, name: str) -> WordVectors:
        """A registered file or encoder. The default is `ssf`, or else `embedding`."""
        if (name or "ssf") in self._files:
            return await self._once.get(name or "ssf", lambda: self._of_file(name or "ssf"))
        encoder = await self._models.named(name or self._models.default_for_ssf, "encoder", "model")
        return await self._once.get(encoder.name, lambda: self._of_encoder(encoder))

    def describe(self) -> list[ModelInfo]:
        return [
            ModelInfo(name, True, "words", fingerprint=self._once.done[name].fingerprint)
            for name in self._files
        ]

    async def _of_file(self, name: str) -> WordVectors:
        file = Path(self._files[name])

        def digest() -> str:
            with file.open("rb") as content:
                return hashlib.file_digest(content, "sha256").hexdigest()

        async def make() -> _Made:
            log.info("Indexing the word vectors in %s. This happens once", file)
            words, vectors = await asyncio.to_thread(read_word2vec, file)
            return words, vectors, np.zeros((2, vectors.shape[1]), np.float32)

        return await self._open(await asyncio.to_thread(digest), make, None)

    async def _of_encoder(self, encoder: Model) -> WordVectors:
        async def make() -> _Made:
            log.info("Making word vectors from %s. This happens once", encoder.name)
            words, parts = await asyncio.to_thread(commonest_words, _WORDS_OF_A_LANGUAGE), []
            for start in range(0, len(words), _WORDS_PER_STEP):
                log.info("Encoding words: %d%%", 100 * start // len(words))
                parts.append(
                    (await encoder.embed(words[start : start + _WORDS_PER_STEP], "query")).values
                )
            return await asyncio.to_thread(_centre, words, parts)

        return await self._open(encoder.identity, make, encoder)

    async def _open(
        self, source: str, make: Callable[[], Awaitable[_Made]], encoder: Model | None
    ) -> WordVectors:
        folder = self._folder / f"{source[:48]}-{_TABLE_VERSION}"
        stop = threading.Event()
        try:
            if not (opened := await asyncio.to_thread(_open_table, folder)):
                await asyncio.to_thread(write_table, folder, *await make(), self._threads, stop)
                opened = await asyncio.to_thread(_open_table, folder)
        except OSError as error:
            raise FailedPreconditionError(f"word vectors can't be stored: {error}") from error
        finally:
            stop.set()
        assert opened
        return WordVectors(*opened, encoder)


def _centre(words: list[str], parts: list[Vectors]) -> _Made:
    vectors, is_chinese = np.concatenate(parts), np.array(list(map(has_han, words)))
    centres = np.array([vectors[~is_chinese].mean(axis=0), vectors[is_chinese].mean(axis=0)])
    return words, centred(words, vectors, centres), centres


def _open_table(folder: Path) -> tuple[WordTable, str] | None:
    """With a digest of its content, since two builds from one encoder may differ in rounding."""
    try:
        table = WordTable(folder)
    except OSError, ValueError, EOFError:
        shutil.rmtree(folder, ignore_errors=True)
        return None
    general_idf("warm")  # loads the frequency table here, off the event loop
    digest = hashlib.sha256(folder.name.encode())
    for name in ("words.json", "starts.npy", "centres.npy"):
        digest.update((folder / name).read_bytes())
    return table, digest.hexdigest()[:32]
