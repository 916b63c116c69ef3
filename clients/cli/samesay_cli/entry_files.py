"""Reads entries from a user's file, and checks them all before any is stored."""

import hashlib
from collections import Counter
from pathlib import Path
from typing import Any

from samesay import Entry, InvalidArgumentError
from samesay.checks import check_entry, quote
from samesay_cli.columns import as_json, as_list, as_text, take_column
from samesay_cli.rows import Row, read_rows

_FIELDS = ("id", "text", "variants", "answer", "metadata")


def read_entries(file: Path) -> list[Entry]:
    entries: list[Entry] = []
    places: dict[str, str] = {}
    repeats: Counter[str] = Counter()
    for row in read_rows(file):
        try:
            entry = check_entry(_fields(row, repeats), "entry")
        except InvalidArgumentError as error:
            raise InvalidArgumentError(
                f"{row.place}: {str(error).removeprefix('entry.')}"
            ) from None
        if entry.id in places:
            raise InvalidArgumentError(
                f"{row.place}: the id {quote(entry.id)} is also at {places[entry.id]}"
            )
        places[entry.id] = row.place
        entries.append(entry)
    if not entries:
        raise InvalidArgumentError(f"{file} has no entries")
    return entries


def _fields(row: Row, repeats: Counter[str]) -> dict[str, Any]:
    others = dict(row.values)
    fields = {field: as_text(take_column(others, field)) for field in _FIELDS}
    if fields["text"] is None:
        raise InvalidArgumentError(
            f"no column named text or question has a value; found {quote(', '.join(row.values))}"
        )
    if fields["id"] in (None, ""):
        fields["id"] = _derived_id(str(fields["text"]), repeats)
    fields["variants"] = as_list(fields["variants"])
    metadata = as_json(fields["metadata"]) or {}
    if not isinstance(metadata, dict):
        metadata = {"metadata": metadata}
    fields["metadata"] = {key: value for key, value in others.items() if value != ""} | metadata
    return fields


def _derived_id(text: str, repeats: Counter[str]) -> str:
    """From the text, so that importing a file again replaces its entries."""
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
    repeats[digest] += 1
    return digest if repeats[digest] == 1 else f"{digest}-{repeats[digest]}"
