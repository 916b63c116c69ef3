"""Reads entries from a user's file, and checks them all before any is stored."""

import hashlib
import json
from collections import Counter
from pathlib import Path
from typing import Any

from samesay import Entry, InvalidArgumentError
from samesay.checks import check_entry, quote
from samesay_cli.rows import Row, read_rows

# The usual names of each column, the likeliest first.
_COLUMNS = {
    "id": ("id", "编号"),
    "text": ("text", "question", "q", "prompt", "问题", "标准问"),
    "variants": ("variants", "相似问"),
    "answer": ("answer", "a", "response", "completion", "答案", "回答"),
    "metadata": ("metadata",),
}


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


def take_column(values: dict[str, Any], field: str) -> Any:
    """Removes and returns the value that goes by one of the field's usual names, if any."""
    keys = {key.strip().lower(): key for key in values}
    return next((values.pop(keys[name]) for name in _COLUMNS[field] if name in keys), None)


def as_text(value: Any) -> Any:
    """JSON often gives ids, and answers such as 42, as numbers."""
    return str(value) if type(value) in (int, float) else value


def _fields(row: Row, repeats: Counter[str]) -> dict[str, Any]:
    others = dict(row.values)
    fields = {field: as_text(take_column(others, field)) for field in _COLUMNS}
    if fields["text"] is None:
        raise InvalidArgumentError(
            f"no column is named text or question; found {quote(', '.join(row.values))}"
        )
    if fields["id"] in (None, ""):
        fields["id"] = _derived_id(str(fields["text"]), repeats)
    if isinstance(fields["variants"], str):
        fields["variants"] = _variants_in_cell(fields["variants"])
    metadata = _json_in_cell(fields["metadata"]) or {}
    if not isinstance(metadata, dict):
        metadata = {"metadata": metadata}
    fields["metadata"] = {key: value for key, value in others.items() if value != ""} | metadata
    return fields


def _derived_id(text: str, repeats: Counter[str]) -> str:
    """From the text, so that importing a file again replaces its entries."""
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
    repeats[digest] += 1
    return digest if repeats[digest] == 1 else f"{digest}-{repeats[digest]}"


def _variants_in_cell(cell: str) -> list[Any]:
    if isinstance(listed := _json_in_cell(cell), list):
        return listed
    return [part.strip() for part in cell.replace("|", "\n").split("\n") if part.strip()]


def _json_in_cell(value: Any) -> Any:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value
