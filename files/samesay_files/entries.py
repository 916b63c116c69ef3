"""Reads entries from a user's file, and checks them all before any is stored."""

import hashlib
import unicodedata
from collections import Counter
from pathlib import Path
from typing import Any

from samesay import Entry, InvalidArgumentError, limits
from samesay.checks import check_entry, quote
from samesay_files.columns import as_json, as_list, as_text
from samesay_files.options import DETECT, FileOptions
from samesay_files.shapes.lists import wordings
from samesay_files.tables import Layout, Table, read_table

LAYOUT = Layout(("text", "id", "variants", "answer", "metadata"), 1, ("text", "answer"))


def read_entries(file: Path, options: FileOptions = DETECT) -> list[Entry]:
    return entries_of(read_table(file, LAYOUT, options))


def entries_of(table: Table) -> list[Entry]:
    collector = _Collector(table)
    table.each(collector.add)
    return list(collector.entries.values())


class _Collector:
    """Rows with one id are one entry. So are rows that only add variants to a question."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._repeats: Counter[str] = Counter()
        self._last: Entry | None = None
        self.entries: dict[str, Entry] = {}

    def add(self, values: dict[str, Any]) -> None:
        table = self._table
        text, *variants = wordings(self._stripped(values, "text")) or [None]
        entry_id = self._stripped(values, "id")
        answer = as_text(table.take(values, "answer"))
        variants += [
            v for own in table.columns.get("variants", ()) for v in as_list(values.pop(own, None))
        ]
        metadata = as_json(table.take(values, "metadata")) or {}
        metadata = metadata if isinstance(metadata, dict) else {"metadata": metadata}
        if not text and variants and self._last and entry_id in (None, "", self._last.id):
            text, entry_id = self._last.text, self._last.id  # as under a merged cell
        if text in (None, ""):
            column = quote(table.columns["text"][0])
            raise InvalidArgumentError(f"{column} is blank; fill it in, or give --skip-blank")
        if entry_id in (None, ""):
            entry_id = self._derived_id(str(text), answer or "")
        metadata = {
            key: value
            for key, value in values.items()
            if value not in (None, "") or key in table.exact
        } | metadata
        fields = {"id": entry_id, "text": text, "variants": variants, "answer": answer}
        try:
            entry = check_entry(fields | {"metadata": metadata}, "entry")
            self._last = self.entries[entry.id] = self._merged(entry)
        except InvalidArgumentError as error:
            raise InvalidArgumentError(str(error).removeprefix("entry.")) from None

    def _stripped(self, values: dict[str, Any], name: str) -> Any:
        value = as_text(self._table.take(values, name))
        is_exact = not self._table.exact.isdisjoint(self._table.columns.get(name, ()))
        return value.strip() if isinstance(value, str) and not is_exact else value

    def _merged(self, entry: Entry) -> Entry:
        if not (old := self.entries.get(entry.id)):
            return entry
        clashes = ["answer"] if old.answer and entry.answer not in ("", old.answer) else []
        clashes += [key for key, own in entry.metadata.items() if old.metadata.get(key, own) != own]
        if clashes:
            raise InvalidArgumentError(
                f"the id {quote(entry.id)} came before, with another {quote(clashes[0])}. Rows "
                "with one id are one entry; if these are not ids, give --column id="
            )
        texts = list(dict.fromkeys([old.text, *old.variants, entry.text, *entry.variants]))
        if len(texts) > limits.VARIANTS + 1:
            raise InvalidArgumentError(
                f"the id {quote(old.id)} has over {limits.VARIANTS:,} variants"
            )
        metadata = old.metadata | entry.metadata
        return Entry(old.id, old.text, texts[1:], old.answer or entry.answer, metadata)

    def _derived_id(self, text: str, answer: object) -> str:
        """From the text, so that importing a file again replaces its entries."""
        plain = " ".join(unicodedata.normalize("NFKC", text).split())
        digest = hashlib.sha256(plain.encode(errors="replace")).hexdigest()[:16]
        old = self.entries.get(digest)
        if old and "variants" in self._table.columns and answer in ("", old.answer):
            return digest
        self._repeats[digest] += 1
        return digest if self._repeats[digest] == 1 else f"{digest}-{self._repeats[digest]}"
