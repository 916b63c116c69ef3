"""Reads the entries that a file or an upload holds. It touches no disk, and prints nothing."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from samesay import Entry
from samesay_files.dumps import Dump, read_dump
from samesay_files.entries import LAYOUT, entries_of
from samesay_files.options import DETECT, FileOptions
from samesay_files.tables import Table, parse_table
from samesay_files.text import MOST_BYTES, unpacked

_MOST_KEYS_SHOWN = 20


@dataclass(frozen=True)
class Source:
    """Checked entries, with either the table or the dump that they came from."""

    entries: list[Entry]
    table: Table | None = None
    dump: Dump | None = None

    def reading(self) -> dict[str, Any]:
        """Notes on how it was read, and for a table each field's columns."""
        if not self.table:
            return {"read_as": ["a dump"]}
        columns = self.table.chosen()
        if keys := list(dict.fromkeys(key for entry in self.entries for key in entry.metadata)):
            columns["metadata"] = keys[:_MOST_KEYS_SHOWN]
        return {"read_as": self.table.notes, "columns": columns}


def read_source(
    name: str, content: bytes, options: FileOptions = DETECT, most_bytes: int = MOST_BYTES
) -> Source:
    """`name` gives the format by its ending, and stands in messages. It is never opened.

    Raises InvalidArgumentError if the content is bad, or would expand past `most_bytes`.
    """
    file = Path(name)
    content = unpacked(file, content, most_bytes)
    if dump := read_dump(file, content):
        return Source(dump.entries, dump=dump)
    table = parse_table(file, content, LAYOUT, options, most_bytes)
    return Source(entries_of(table), table=table)
