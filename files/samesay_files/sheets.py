"""Writes entries as a sheet that a person can edit, and that is read back with no loss."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from samesay import Entry, InvalidArgumentError
from samesay.checks import quote
from samesay_files import exact_cells
from samesay_files.columns import as_list, fields_named
from samesay_files.entries import LAYOUT
from samesay_files.headers import LIKE_A_HINT
from samesay_files.results import EXCEL_CHARACTERS, EXCEL_ROWS, FORMULA_STARTS

SheetFormat = Literal["xlsx", "csv"]

_MOST_METADATA_COLUMNS = 50
_WIDTHS = {"id": 20, "question": 45, "variants": 45, "answer": 70}
_OTHER_WIDTH = 22
# Characters that spreadsheets drop or change, and text that Excel takes for its escape of one.
_FRAGILE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4})")
# What Excel would turn into a number, date or truth value as it opens a CSV file.
_CONVERTED = re.compile(
    r"(?![1-9]\d{0,10}\Z|0\Z)(?=.*\d)"
    r"([\d\s.,:/%$€£¥()e+年月日-]|[ap]m|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)+"
    r"|true|false",
    re.IGNORECASE,
)


class _Column(NamedTuple):
    name: str
    cells: list[str]
    is_marked: bool = False

    @property
    def heading(self) -> str:
        return self.name + exact_cells.MARK * self.is_marked


def sheet_of(entries: Sequence[Entry], sheet_format: SheetFormat) -> bytes:
    """Raises InvalidArgumentError, which names the entry, if the format can't hold one."""
    cells = _Cells(is_csv=sheet_format == "csv")
    keys = _keys_with_columns(entries, cells)
    columns = [
        cells.of_texts("id", [entry.id for entry in entries]),
        cells.of_questions([entry.text for entry in entries], keys),
        _Column("variants", [cells.of_variants(entry.variants) for entry in entries]),
        cells.of_texts("answer", [entry.answer for entry in entries]),
        *(cells.of_metadata(key, entries) for key in keys),
    ]
    rest = [{k: v for k, v in entry.metadata.items() if k not in keys} for entry in entries]
    if any(rest):
        columns.append(_Column("metadata", [_json(own) if own else "" for own in rest]))
    if sheet_format == "csv":
        return _csv(columns)
    _check_fits_excel(entries, columns)
    return _xlsx(columns)


class _Cells:
    """A value is written as it is where that is read back the same, and otherwise as JSON."""

    def __init__(self, is_csv: bool) -> None:
        self._is_csv = is_csv

    def is_plain(self, text: str) -> bool:
        if text != text.strip() or _FRAGILE.search(text):
            return False
        # A CSV file can't say that a cell is text.
        return not (
            self._is_csv and (text.startswith(FORMULA_STARTS) or _CONVERTED.fullmatch(text))
        )

    def of_texts(self, name: str, texts: list[str], always_marked: bool = False) -> _Column:
        if not always_marked and all(map(self.is_plain, texts)):
            return _Column(name, texts)
        cells = [
            text if self.is_plain(text) and exact_cells.text_of(text) == text else _json(text)
            for text in texts
        ]
        return _Column(name, cells, is_marked=True)

    def of_questions(self, texts: list[str], keys: list[str]) -> _Column:
        """One that is a column's name would make its row pass for a part of the header."""
        names = {
            row: text
            for row, text in enumerate(texts)
            if text in keys or fields_named(text) or LIKE_A_HINT.fullmatch(text)
        }
        column = self.of_texts("question", texts, always_marked=bool(names))
        for row, text in names.items():
            column.cells[row] = _json_escaping_the_first_letter(text)
        return column

    def of_variants(self, variants: list[str]) -> str:
        lines = "\n".join(variants)
        return lines if self.is_plain(lines) and as_list(lines) == variants else _json(variants)

    def of_metadata(self, key: str, entries: Sequence[Entry]) -> _Column:
        values = [entry.metadata[key] for entry in entries if key in entry.metadata]
        is_marked = not all(map(self._is_plain_string, values))

        def cell(value: Any) -> str:
            if self._is_plain_string(value) and (
                not is_marked or exact_cells.value_of(value) == value
            ):
                return str(value)
            return _json(value)

        cells = [cell(entry.metadata[key]) if key in entry.metadata else "" for entry in entries]
        return _Column(key, cells, is_marked)

    def _is_plain_string(self, value: Any) -> bool:
        return isinstance(value, str) and bool(value) and self.is_plain(value)


def _keys_with_columns(entries: Sequence[Entry], cells: _Cells) -> list[str]:
    """The most used keys, but for those that the reader would take for something else."""
    counts = Counter(key for entry in entries for key in entry.metadata)
    usable = [
        key
        for key, _ in counts.most_common()
        if key not in ("", "0", "1")  # which are labels, in a first row
        and cells.is_plain(key)
        and not key.endswith(exact_cells.MARK)
        and fields_named(key).isdisjoint(LAYOUT.fields)
    ]
    return sorted(usable[:_MOST_METADATA_COLUMNS])


def _json(value: Any) -> str:
    written = json.dumps(value, ensure_ascii=False, sort_keys=True)
    written = _FRAGILE.sub(lambda found: _escaped(found[0]), written)
    if not isinstance(value, str):
        return written
    return re.sub(r"\\.", lambda found: "\n" if found[0] == r"\n" else found[0], written)


def _json_escaping_the_first_letter(text: str) -> str:
    place = next((place for place, own in enumerate(text) if own.isalnum()), 0)
    return _json(text[:place])[:-1] + _escaped(text[place]) + _json(text[place + 1 :])[1:]


def _escaped(character: str) -> str:
    return json.dumps(character)[1:-1] if ord(character) > 0xFFFF else f"\\u{ord(character):04x}"


def _csv(columns: list[_Column]) -> bytes:
    writer = csv.writer(out := io.StringIO(), quoting=csv.QUOTE_ALL)
    writer.writerows(zip(*([column.heading, *column.cells] for column in columns), strict=True))
    return out.getvalue().encode("utf-8-sig")  # Excel needs the byte order mark to read UTF-8


def _check_fits_excel(entries: Sequence[Entry], columns: list[_Column]) -> None:
    if len(entries) >= EXCEL_ROWS:
        raise InvalidArgumentError(
            f"Excel has no row for the entry {quote(entries[EXCEL_ROWS - 1].id)} or those after "
            f"it, since a sheet has {EXCEL_ROWS:,}; write .csv or .jsonl"
        )
    for column in columns:
        for entry, cell in zip(entries, column.cells, strict=True):
            if (length := len(cell.encode("utf-16-le")) // 2) > EXCEL_CHARACTERS:
                raise InvalidArgumentError(
                    f"the entry {quote(entry.id)} needs {length:,} characters for its "
                    f"{quote(column.name)}, and a cell in Excel holds {EXCEL_CHARACTERS:,}; "
                    "shorten it, or write .csv or .jsonl"
                )


def _xlsx(columns: list[_Column]) -> bytes:
    from xlsxwriter import Workbook

    with Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet("FAQ")
        # Whole columns are formatted as text, so that what a person types stays text too.
        text = book.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
        heading = book.add_format({"num_format": "@", "bold": True, "bottom": 1})
        for place, column in enumerate(columns):
            sheet.set_column(place, place, _WIDTHS.get(column.name, _OTHER_WIDTH), text)
            sheet.write_string(0, place, column.heading, heading)
            for row, cell in enumerate(column.cells, 1):
                if cell:
                    sheet.write_string(row, place, cell, text)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(columns[0].cells), len(columns) - 1)
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
    return content.getvalue()
