"""Measures a workbook before it is loaded.

A small file can unpack to gigabytes, use one long string in every cell, repeat a row a million
times, or put one cell so far off that the empty ones before it fill the memory.
"""

import io
import re
import struct
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from samesay import InvalidArgumentError
from samesay_files import opendocument
from samesay_files.text import MOST_BYTES, check_cells, check_expansion

_PREFIX = rb"(?:[^\s<>:/]{1,64}:)?"
_SHARED_STRING = re.compile(rb"<" + _PREFIX + rb"si(?=[\s>/])")
_ROW_OR_CELL = re.compile(
    rb"<" + _PREFIX + rb"(row|c)(?=[\s>/])([^<]*)(?:<" + _PREFIX + rb"v>(\d{1,9})</)?"
)
_REFERENCE = re.compile(rb"""\sr\s*=\s*["']\$?([A-Za-z]{0,9})\$?(\d{1,12})""")
_IS_SHARED = re.compile(rb"""\st\s*=\s*["']s["']""")
# The kinds of record in .xlsb.
_ROW, _SHARED_CELL, _SHARED_ITEM, _FILLED_CELLS = 0, 7, 19, range(2, 12)


@dataclass
class _Size:
    """Of one sheet, up to its last cell that holds something."""

    rows: int = 0
    columns: int = 0
    filled: int = 0
    characters: int = 0

    @classmethod
    def of(cls, cells: Iterable[tuple[int, int, int]]) -> _Size:
        """Each cell is its row and column, counted from 1, and its length."""
        rows = columns = filled = characters = 0
        for row, column, length in cells:
            if row > rows or column > columns:
                rows, columns = max(rows, row), max(columns, column)
            filled, characters = filled + 1, characters + length
        return cls(rows, columns, filled, characters)


def check_size(file: Path, content: bytes, most_bytes: int) -> None:
    if zipfile.is_zipfile(io.BytesIO(content)) and not content.startswith(b"\xd0\xcf"):
        sizes = _of_zip(file, zipfile.ZipFile(io.BytesIO(content)), most_bytes)
    else:
        sizes = _of_xls(file, content, most_bytes)
    check_expansion(file, sum(size.characters for size in sizes), most_bytes)
    cells = sum(size.rows * size.columns for size in sizes)
    check_cells(file, cells, sum(size.filled for size in sizes), most_bytes)


def _of_zip(file: Path, archive: zipfile.ZipFile, most_bytes: int) -> list[_Size]:
    parts = archive.infolist()
    check_expansion(file, sum(part.file_size for part in parts), most_bytes)

    def contents() -> Iterator[bytes]:
        """A sheet may be under any name. A part that is longer than it says fails its checksum."""
        for part in parts:
            with archive.open(part) as opened:
                yield opened.read(part.file_size + 1)

    names = [part.filename.lower() for part in parts]
    sizes, lengths = [], list[int]()
    is_binary = any(name.endswith("workbook.bin") for name in names)
    for name, content in zip(names, contents(), strict=True):
        if name.endswith("content.xml"):
            sizes += [_Size.of(cells) for cells in opendocument.extents(content)]
        elif "sharedstrings" in name and name.endswith(".bin"):
            lengths = [len(body) for kind, body in _records(content) if kind == _SHARED_ITEM]
        elif "sharedstrings" in name and name.endswith(".xml"):
            lengths = [len(own) for own in _SHARED_STRING.split(content)[1:]]
    for name, content in zip(names, contents(), strict=True):
        if b"sheetData" in content:
            sizes.append(_Size.of(_xlsx_cells(content, lengths)))
        elif is_binary and name.endswith(".bin") and content.startswith(b"\x81\x01"):
            sizes.append(_Size.of(_xlsb_cells(content, lengths)))
    return sizes


def _xlsx_cells(content: bytes, lengths: list[int]) -> Iterator[tuple[int, int, int]]:
    """By patterns, since calamine reads XML that a strict parser refuses."""
    row, column, longest = 0, 0, max(lengths, default=0)
    columns: dict[bytes, int] = {}
    for found in _ROW_OR_CELL.finditer(content):
        kind, attributes, index = found.groups()
        reference = _REFERENCE.search(attributes)
        if kind == b"row":
            row, column = int(reference[2]) if reference else row + 1, 0
            continue
        if reference and (letters := reference[1]):
            column = columns.get(letters) or columns.setdefault(letters, _column(letters))
        else:
            column += 1
        if attributes.rstrip().endswith(b"/>"):  # it only has a style
            continue
        length = 0
        if _IS_SHARED.search(attributes):
            length = lengths[int(index)] if index and int(index) < len(lengths) else longest
        yield int(reference[2]) if reference else row, column, length


def _column(letters: bytes) -> int:
    return sum((own - 64) * 26**place for place, own in enumerate(reversed(letters.upper())))


def _xlsb_cells(content: bytes, lengths: list[int]) -> Iterator[tuple[int, int, int]]:
    row = 0
    for kind, body in _records(content):
        if kind == _ROW:
            row = int.from_bytes(body[:4], "little")
        elif kind in _FILLED_CELLS:
            column, _, index = struct.unpack("<3I", body[:12].ljust(12, b"\0"))
            is_shared = kind == _SHARED_CELL and index < len(lengths)
            yield row + 1, column + 1, lengths[index] if is_shared else 0


def _records(content: bytes) -> Iterator[tuple[int, bytes]]:
    stream = io.BytesIO(content)

    def number(most_bytes: int) -> int:
        value = 0
        for place in range(most_bytes):
            byte = int.from_bytes(stream.read(1))
            value |= (byte & 0x7F) << 7 * place
            if byte < 0x80:
                break
        return value

    while stream.tell() < len(content):
        kind = number(2)
        yield kind, stream.read(min(number(4), len(content)))


def _of_xls(file: Path, content: bytes, most_bytes: int) -> list[_Size]:
    import xlrd  # type: ignore[import-untyped]

    try:
        book = xlrd.open_workbook(file_contents=content, ragged_rows=True, logfile=io.StringIO())
    except Exception:  # it raises anything on what it can't read, and calamine reads more
        if most_bytes < MOST_BYTES:
            raise InvalidArgumentError(
                f"{file} is not a whole workbook, or has a password; save it again as .xlsx"
            ) from None
        return []
    return [
        _Size.of(
            (row + 1, column + 1, len(str(value)))
            for row in range(sheet.nrows)
            for column, value in enumerate(sheet.row_values(row))
            if value != ""
        )
        for sheet in book.sheets()
    ]
