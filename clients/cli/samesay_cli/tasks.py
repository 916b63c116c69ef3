"""A task is a folder with a file of entries and a file of labelled queries."""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import samesay
from samesay_cli.entry_files import read_entries
from samesay_cli.output import in_parts
from samesay_cli.query_files import read_queries

_NOT_LATIN = re.compile(r"[^\W\d\x00-\u024f]")
_ENTRIES_PER_CALL = 1_000


@dataclass(frozen=True)
class Task:
    name: str
    entries: list[samesay.Entry]
    queries: list[samesay.LabelledQuery]

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls(
            folder.resolve().name,
            read_entries(_file(folder, "entries")),
            read_queries(_file(folder, "queries")),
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
    for part in in_parts(entries, _ENTRIES_PER_CALL, "Importing"):
        collection.upsert(part)


def _file(folder: Path, stem: str) -> Path:
    for file in sorted(folder.glob(f"{stem}.*")):
        return file
    raise samesay.InvalidArgumentError(f"{folder} has no {stem}.jsonl, so it is not a task folder")
