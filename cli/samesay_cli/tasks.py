"""A task is a folder with a file of entries and a file of labelled queries."""

import re
import secrets
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import samesay
from samesay_cli.output import progress_bar
from samesay_files.entries import read_entries
from samesay_files.labelled import read_queries
from samesay_files.options import DETECT, FileOptions
from samesay_files.tables import TABLE_SUFFIXES, format_suffix

_NOT_LATIN = re.compile(r"[^\W\d\x00-\u024f]")
_ENTRIES_PER_CALL = 1_000


@dataclass(frozen=True)
class Task:
    name: str
    entries: list[samesay.Entry]
    queries: list[samesay.LabelledQuery]

    @classmethod
    def read(cls, folder: Path, reading: FileOptions = DETECT) -> Self:
        entries, queries = task_files(folder)
        return cls(
            folder.resolve().name, read_entries(entries, reading), read_queries(queries, reading)
        )

    @property
    def language(self) -> str:
        texts = [entry.text for entry in self.entries] + [query.text for query in self.queries]
        foreign = sum(_NOT_LATIN.search(text) is not None for text in texts)
        return "en" if foreign <= len(texts) / 100 else "multilingual"

    @contextmanager
    def loaded(self, client: samesay.Client, language: str = "") -> Iterator[samesay.Collection]:
        """The entries in a collection of their own, which is deleted afterwards."""
        name = f"evaluate-{secrets.token_hex(4)}"
        collection = client.create_collection(name, language or self.language)
        try:
            upload(collection, self.entries)
            yield collection
        finally:
            client.delete_collection(name)


def upload(collection: samesay.Collection, entries: list[samesay.Entry]) -> None:
    """Two calls at a time, so that the workers embed one while the server stores the other."""
    starts = range(0, len(entries), _ENTRIES_PER_CALL)
    parts = [entries[start : start + _ENTRIES_PER_CALL] for start in starts]
    with progress_bar("Importing", len(entries)) as show, ThreadPoolExecutor(2) as threads:
        try:
            for start, _ in zip(starts, threads.map(collection.upsert, parts), strict=True):
                show(start + _ENTRIES_PER_CALL)
        finally:
            threads.shutdown(cancel_futures=True)


def task_files(folder: Path) -> tuple[Path, Path]:
    return _file(folder, "entries"), _file(folder, "queries")


def _file(folder: Path, stem: str) -> Path:
    for file in sorted(folder.glob(f"{stem}.*")):
        if format_suffix(file) in TABLE_SUFFIXES:  # and not a report that was written beside it
            return file
    raise samesay.InvalidArgumentError(f"{folder} has no {stem}.jsonl, so it is not a task folder")
