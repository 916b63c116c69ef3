"""Reads what calamine does not give of an OpenDocument sheet: merges, errors and shown numbers."""

import io
import itertools
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree

from samesay_files.cell_formats import Cell

_TABLE, _OFFICE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("table", "office", "text")
)
_CALC = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"
_PREFIXES = re.compile(rb"""xmlns:(table|text)\s*=\s*["']([^"']*)""")
_NUMBERS = "float", "percentage", "currency"


@dataclass
class Details:
    merges: list[tuple[Cell, Cell]] = field(default_factory=list)  # the first and last cells
    numbers: dict[Cell, str] = field(default_factory=dict)
    errors: dict[Cell, str] = field(default_factory=dict)

    def add(self, element: ElementTree.Element, rows: range, columns: range) -> None:
        height, width = (_count(element, f"{way}-spanned") for way in ("rows", "columns"))
        if height * width > 1:
            self.merges += [
                ((r, columns[0]), (r + height - 1, columns[0] + width - 1)) for r in rows
            ]
        shown = "".join(text for own in element.findall(f"{_TEXT}p") for text in own.itertext())
        if element.get(f"{_CALC}value-type") == "error":
            self.errors |= dict.fromkeys(itertools.product(rows, columns), shown)
        elif element.get(f"{_OFFICE}value-type") in _NUMBERS and shown.strip("#"):
            self.numbers |= dict.fromkeys(itertools.product(rows, columns), shown.strip())


def details(content: bytes, sheet_name: str) -> Details:
    root = ElementTree.fromstring(zipfile.ZipFile(io.BytesIO(content)).read("content.xml"))
    sheets = (own for own in root.iter(f"{_TABLE}table") if own.get(f"{_TABLE}name") == sheet_name)
    if (sheet := next(sheets, None)) is None:
        raise ValueError("a sheet is missing")
    found = Details()
    for element, rows, columns in _cells(sheet):
        found.add(element, rows, columns)
    return found


def extents(content_xml: bytes) -> Iterator[Iterator[tuple[int, int, int]]]:
    """For each sheet's runs of filled cells: the last row and column, and the length in all."""

    def of(sheet: ElementTree.Element) -> Iterator[tuple[int, int, int]]:
        for element, rows, columns in _cells(sheet):
            if any("value" in name or "formula" in name for name in element.attrib) or (
                len(element) or (_is_merged(element) and rows.stop - rows.start > 1)
            ):
                spaces = sum(abs(int(own.get(f"{_TEXT}c", 1))) for own in element.iter(f"{_TEXT}s"))
                length = spaces + sum(map(len, (*element.itertext(), *element.attrib.values())))
                count = (rows.stop - rows.start) * (columns.stop - columns.start)
                yield rows.stop, columns.stop, length * count

    # calamine goes by prefixes, so it would load cells that are not measured here.
    if any(
        f"{{{own[2].decode()}}}" not in (_TABLE, _TEXT) for own in _PREFIXES.finditer(content_xml)
    ):
        raise ValueError("its namespaces are not OpenDocument's")
    return map(of, ElementTree.fromstring(content_xml).iter(f"{_TABLE}table"))


def _cells(sheet: ElementTree.Element) -> Iterator[tuple[ElementTree.Element, range, range]]:
    rows = range(0)
    for row in sheet.iter(f"{_TABLE}table-row"):
        rows, columns = range(rows.stop, rows.stop + _count(row, "rows-repeated")), range(0)
        for element in row:
            columns = range(columns.stop, columns.stop + _count(element, "columns-repeated"))
            yield element, rows, columns


def _is_merged(element: ElementTree.Element) -> bool:
    return _count(element, "rows-spanned") * _count(element, "columns-spanned") > 1


def _count(element: ElementTree.Element, name: str) -> int:
    return max(int(element.get(f"{_TABLE}number-{name}", 1)), 1)
