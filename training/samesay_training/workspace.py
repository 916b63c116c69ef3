"""The folder in which a run keeps its work, so that the same command resumes it after a kill."""

import hashlib
import logging
import shutil
import time
from collections.abc import Callable
from typing import Any

import torch

from samesay_export.writing import check_unused
from samesay_training.runs import RunSettings

log = logging.getLogger(__name__)


class Workspace:
    """Lies beside the output. `job` is all else that the result depends on."""

    def __init__(self, settings: RunSettings, *job: object) -> None:
        out, minutes = settings.out.resolve(), settings.minutes
        check_unused(settings.out)
        job = (*job, settings.epochs, minutes, settings.seed)
        self._root = out.with_name(f".{out.name}.training")
        self.folder = self._root / hashlib.sha256(repr(job).encode()).hexdigest()[:16]
        if self.folder.is_dir():
            log.info("Resuming the run in %s", self._root)
        self.folder.mkdir(parents=True, exist_ok=True)
        self._budget = minutes and 60 * minutes
        self._start = time.monotonic() - (self.load("seconds") or 0)

    @property
    def seconds(self) -> float:
        """How long the run has taken, without any work that a kill undid."""
        return time.monotonic() - self._start

    @property
    def spent(self) -> float:
        """The share of the time budget that has gone. It is 0 if there is none."""
        return self.seconds / self._budget if self._budget else 0

    def kept[T](self, name: str, make: Callable[[], T]) -> T:
        """What `make` gave before a kill, or else what it gives now."""
        if (value := self.load(name)) is None:
            self.save(name, value := make())
        return value  # type: ignore[no-any-return]

    def load(self, name: str) -> Any:
        file = self.folder / f"{name}.pt"
        return torch.load(file, map_location="cpu") if file.is_file() else None

    def save(self, name: str, value: object) -> None:
        """The value may hold tensors, and plain lists, dicts, strings and numbers."""
        for stem, content in ((name, value), ("seconds", self.seconds)):
            torch.save(content, part := self.folder / "part")
            part.replace(self.folder / f"{stem}.pt")

    def remove(self) -> None:
        shutil.rmtree(self._root)
