"""Word vectors by name: made from an encoder, or read from a file. Each is built once, on disk."""

import asyncio
import hashlib
import logging
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from samesay.errors import FailedPreconditionError, InvalidArgumentError
from samesay.types import ModelInfo
from samesay_models.bundle import Graph
from samesay_server.models.once import Once
from samesay_server.models.registry import ModelRegistry
from samesay_server.models.roles import ROLES
from samesay_server.settings import SSF_WORDS
from samesay_workers.pool import Pool
from samesay_workers.tasks import WordSource, WriteWordTable

log = logging.getLogger(__name__)

_TABLE_VERSION = 1


class WordSources:
    def __init__(
        self,
        files: Mapping[str, str],
        models: ModelRegistry,
        cache: Path,
        pool: Pool,
        word_count: int,
    ) -> None:
        self._word_count = word_count
        self._files = files
        self._models = models
        self._folder = cache / "words"
        self._pool = pool
        self._once: Once[WordSource] = Once()

    async def load_registered(self) -> None:
        for name in self._files:
            if name in ROLES:
                raise InvalidArgumentError(f"model {name!r} must be a folder or a name, not a file")
            await self.named(name)

    async def named(self, name: str) -> WordSource:
        """A registered file or encoder. The default is `ssf`, or else `embedding`."""
        if (name or "ssf") in self._files:
            return await self._once.get(name or "ssf", lambda: self._of_file(name or "ssf"))
        encoder = await self._models.named(name or self._models.default_for_ssf, "encoder", "model")
        return await self._once.get(
            encoder.name, lambda: self._open(encoder.name, encoder.manifest.identity, encoder.graph)
        )

    def describe(self) -> list[ModelInfo]:
        return [
            ModelInfo(name, True, "words", fingerprint=self._once.done[name].fingerprint)
            for name in self._files
        ]

    async def _of_file(self, name: str) -> WordSource:
        file = Path(self._files[name])

        def digest() -> str:
            with file.open("rb") as content:
                return hashlib.file_digest(content, "sha256").hexdigest()

        return await self._open(str(file), await asyncio.to_thread(digest), file)

    async def _open(self, name: str, identity: str, source: Graph | Path) -> WordSource:
        folder = self._folder / f"{identity[:48]}-{_TABLE_VERSION}"
        if isinstance(source, Graph) and self._word_count != SSF_WORDS:
            folder = folder.with_name(f"{folder.name}-{self._word_count}")
        try:
            await self._pool.preload(WordSource(folder))
        except OSError, ValueError, EOFError:
            log.info("Making a table of word vectors from %s. This happens once", name)
            await self._write(source, folder)
            await self._pool.preload(WordSource(folder))
        fingerprint = await asyncio.to_thread(_fingerprint, folder)
        return WordSource(folder, fingerprint, source if isinstance(source, Graph) else None)

    async def _write(self, source: Graph | Path, folder: Path) -> None:
        """The folder appears whole or not at all."""
        try:
            shutil.rmtree(folder, ignore_errors=True)
            self._folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(
                dir=self._folder, prefix=".build-", ignore_cleanup_errors=True
            ) as scratch:
                await self._pool.call(
                    WriteWordTable(source, Path(scratch), self._pool.size, self._word_count)
                )
                Path(scratch).chmod(0o755)
                Path(scratch).rename(folder)
        except OSError as error:
            if not folder.is_dir():  # or else another server got there first
                raise FailedPreconditionError(f"word vectors can't be stored: {error}") from error


def _fingerprint(folder: Path) -> str:
    """Of its content, since two builds from one encoder may differ in rounding."""
    digest = hashlib.sha256(folder.name.encode())
    for name in ("words.json", "starts.npy", "centres.npy"):
        digest.update((folder / name).read_bytes())
    return digest.hexdigest()[:32]
