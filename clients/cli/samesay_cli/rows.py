"""Reads a user's file as numbered rows of named values."""

import csv
import gzip
import io
import json
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from samesay import InvalidArgumentError, limits
from samesay_cli.columns import names_column


class Row(NamedTuple):
    place: str  # the file and line, for messages
    values: dict[str, Any]


def read_rows(file: Path, unnamed: Sequence[str] = ()) -> list[Row]:
    """UTF-8 CSV, TSV or JSON Lines, which may be gzipped. Blank rows are left out.

    A table needs a header, unless `unnamed` gives the columns of one that has none.
    """
    suffix = Path(file.name.lower().removesuffix(".gz")).suffix
    if suffix not in (".csv", ".tsv", ".jsonl", ".ndjson"):
        raise InvalidArgumentError(f"{file} must be a .csv, .tsv or .jsonl file")
    lines = io.StringIO(read_text(file), newline=None)
    if suffix == ".csv":
        return list(
            _table_rows(file, csv.reader(lines, strict=True, skipinitialspace=True), unnamed)
        )
    if suffix == ".tsv":
        return list(
            _table_rows(file, csv.reader(lines, delimiter="\t", quoting=csv.QUOTE_NONE), unnamed)
        )
    return list(_json_rows(file, lines))


def read_text(file: Path) -> str:
    content = file.read_bytes()
    try:
        content = gzip.decompress(content) if file.suffix.lower() == ".gz" else content
        return content.decode("utf-8-sig")
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InvalidArgumentError(f"{file} is not a whole gzip file: {error}") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InvalidArgumentError(f"{file}, line {line}: not UTF-8; save it as UTF-8") from None


def _json_rows(file: Path, lines: io.StringIO) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        place = f"{file}, line {number}"
        try:
            values = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise InvalidArgumentError(
                f"{place}: not JSON: {getattr(error, 'msg', error)}"
            ) from None
        if not isinstance(values, dict):
            raise InvalidArgumentError(f"{place}: each line must be a JSON object")
        yield Row(place, values)


def _table_rows(file: Path, reader: Any, unnamed: Sequence[str]) -> Iterator[Row]:
    csv.field_size_limit(limits.MESSAGE_BYTES)
    header: list[str] = []
    while True:
        place = f"{file}, line {reader.line_num + 1}"
        try:
            cells = [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error as error:
            raise InvalidArgumentError(f"{place}: not CSV: {error}; check its quotes") from None
        if not any(cells):
            continue
        if unnamed and not header and not names_column(cells, unnamed[-1]):
            header = list(unnamed)
        if not header:
            header = [cell or f"column {number}" for number, cell in enumerate(cells, 1)]
            if len(set(header)) < len(header):
                raise InvalidArgumentError(f"{place}: the header names a column twice")
        elif any(cells[len(header) :]):
            raise InvalidArgumentError(
                f"{place}: {len(cells)} cells under a header of {len(header)}; the first row must "
                "name the columns, with commas between, and a cell with a comma needs quotes"
            )
        else:
            yield Row(place, dict(zip(header, cells + [""] * len(header), strict=False)))
