"""Reads one sheet of a workbook as rows of cells, which hold what the sheet shows."""

import datetime
import io
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from samesay import InvalidArgumentError
from samesay.checks import quote
from samesay_files import cell_formats, opendocument
from samesay_files.cell_formats import Cell
from samesay_files.grids import HeaderScore, Line, skipped
from samesay_files.headers import MOST_TITLE_LINES
from samesay_files.number_formats import formatted, general
from samesay_files.shapes.records import is_maxkb
from samesay_files.workbook_sizes import check_size

_ZIP = b"PK\x03\x04"
SIGNATURES = _ZIP, b"\xd0\xcf\x11\xe0"
# zipfile raises most of these, for a part that is cut, encrypted or packed in an unknown way.
_DAMAGE = (
    CalamineError,
    ParseError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
)


def read(
    file: Path, content: bytes, wanted: str, score: HeaderScore, most_bytes: int
) -> tuple[list[Line], list[str]]:
    """The lines of the sheet that has the data, and notes on what was left out."""
    try:
        check_size(file, content, most_bytes)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        parts = zipfile.ZipFile(io.BytesIO(content)).namelist() if content.startswith(_ZIP) else []
        is_ods = "content.xml" in parts
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        names = [name for name in book.sheet_names if wanted in ("", name)]
        sheets = {name: _Sheet(file, book, name, is_ods) for name in names}
        chosen = _chosen(file, sheets, names if wanted else visible, book.sheet_names, score)
        for sheet in chosen:
            if is_ods:
                sheet.show(opendocument.details(content, sheet.name))
            else:
                sheet.format_numbers(content, is_zip=bool(parts))
    except InvalidArgumentError:
        raise
    except _DAMAGE as error:
        raise InvalidArgumentError(f"{file} is not a whole workbook: {error}") from None
    lines = chosen[0].data_lines()
    for sheet in chosen[1:]:
        lines += [
            line._replace(place=f"{line.place} of {quote(sheet.name)}")
            for line in sheet.data_lines()[1:]
        ]
    others = [quote(own.name) for own in sheets.values() if own not in chosen and any(own.lines())]
    unread = [f"other sheets not read ({', '.join(others)}; see --sheet)"] if others else []
    read_names = f"sheet{'s' * (len(chosen) > 1)} {', '.join(own.name for own in chosen)}"
    return lines, [read_names, *unread, *(note for own in chosen for note in own.notes)]


def _chosen(
    file: Path, sheets: dict[str, _Sheet], names: list[str], every: list[str], score: HeaderScore
) -> list[_Sheet]:
    """One sheet, but for MaxKB's export, which has one for each document."""
    filled = [name for name in names if any(sheets[name].lines())]
    headed = [name for name in filled if score([*islice(sheets[name].lines(), MOST_TITLE_LINES)])]
    chosen = headed or filled or names[:1]
    headers = {tuple(filter(None, next(sheets[name].lines()).cells)) for name in headed}
    if len(chosen) != 1 and not (len(headers) == 1 and is_maxkb(*headers)):
        listed = ", ".join(map(quote, chosen or every))
        raise InvalidArgumentError(f"{file} has the sheets {listed}; give one as --sheet")
    return [sheets[name] for name in chosen]


class _Sheet:
    def __init__(self, file: Path, book: CalamineWorkbook, name: str, is_ods: bool) -> None:
        self._file, self.name = file, name
        self.notes: list[str] = []
        sheet = book.get_sheet_by_name(name, load_merged_cells=not is_ods)
        self._values: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        self._merges = [] if is_ods else sheet.merged_cell_ranges
        self._rows = [list(map(_text, row)) for row in self._values]
        self._faults: dict[int, dict[int, str]] = {}
        for cell, value in self._cells(CellError):
            self._set_error(cell, value.value)

    def lines(self) -> Iterator[Line]:
        return (self._line(row) for row, cells in enumerate(self._rows) if any(cells))

    def format_numbers(self, content: bytes, is_zip: bool) -> None:
        if not (numbers := dict(self._cells(int, float))):
            return
        try:
            codes = (cell_formats.of_xlsx if is_zip else cell_formats.of_xls)(content, self.name)
        except Exception:  # neither reads .xlsb, and they raise anything on what they can't read
            self.notes.append(
                f"numbers such as {_address(min(numbers))} are read without their formats "
                "(save it as .xlsx to keep a %, a currency or leading zeros)"
            )
            return
        for (row, column), number in numbers.items():
            if (code := codes.get((row, column)) or "General") == "General":
                continue
            if (shown := formatted(number, code)) is not None:
                self._rows[row][column] = shown
            else:
                self._faults.setdefault(row, {})[column] = (
                    f"{_address((row, column))} has the number format {quote(code)}, which "
                    "can't be read; format it as General, or type it as text"
                )

    def show(self, details: opendocument.Details) -> None:
        self._merges = details.merges
        for (row, column), _ in self._cells(int, float):
            self._rows[row][column] = details.numbers.get((row, column), self._rows[row][column])
        for cell, error in details.errors.items():
            self._set_error(cell, error)

    def data_lines(self) -> list[Line]:
        """With no section titles. A cell that is merged downwards stands in each of its rows."""
        heights = (min(bottom, len(self._rows)) - top for (top, _), (bottom, _) in self._merges)
        if sum(max(own, 0) for own in heights) > 16 * sum(map(len, self._rows)):
            raise InvalidArgumentError(f"{self._file} has merged cells that overlap; unmerge them")
        titles = self._title_rows()
        self.notes += skipped("merged titles", [self._line(row) for row in titles])
        for row in titles:
            self._rows[row] = [""] * len(self._rows[row])
        for (top, left), (bottom, _) in self._merges:
            for cells in self._rows[top + 1 : bottom + 1]:
                cells[left : left + 1] = self._rows[top][left : left + 1]
        return list(self.lines())

    def _title_rows(self) -> list[int]:
        """Rows of one cell, which asks nothing and is merged across where most rows' are not."""
        across = [(top, left, right) for (top, left), (_, right) in self._merges if right > left]
        alike = Counter((left, right) for _, left, right in across)
        filled = sum(map(any, self._rows))
        return sorted(
            top
            for top, left, right in across
            if 2 * alike[left, right] <= filled and _is_title(self._rows[top : top + 1], left)
        )

    def _cells(self, *types: type) -> Iterator[tuple[Cell, Any]]:
        for row, values in enumerate(self._values):
            for column, value in enumerate(values):
                if type(value) in types:
                    yield (row, column), value

    def _set_error(self, cell: Cell, error: str) -> None:
        row, column = cell
        self._rows += [[] for _ in range(row + 1 - len(self._rows))]
        self._rows[row] += [""] * (column + 1 - len(self._rows[row]))
        self._rows[row][column] = error
        fault = f"{_address(cell)} shows the error {error}; correct it or clear it"
        self._faults.setdefault(row, {})[column] = fault

    def _line(self, row: int) -> Line:
        return Line(f"{self._file}, row {row + 1}", self._rows[row], self._faults.get(row, {}))


def _is_title(rows: Sequence[Sequence[str]], column: int) -> bool:
    filled = [(number, cell) for row in rows for number, cell in enumerate(row) if cell]
    return len(filled) == 1 and filled[0][0] == column and not filled[0][1].endswith(("?", "？"))


def _address(cell: Cell) -> str:
    from xlsxwriter.utility import xl_rowcol_to_cell

    return f"cell {xl_rowcol_to_cell(*cell)}"


def _text(value: object) -> str:
    if value == "":
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return general(value)
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ")
    return str(value).replace("\r\n", "\n").replace("\r", "\n").strip()
