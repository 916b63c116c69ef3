"""Reads delimited text and workbooks as rows of cells."""

import csv
import datetime
import io
import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from samesay import InvalidArgumentError, limits
from samesay.checks import quote
from samesay_cli.files.text import read_bytes

_SEPARATORS = "\t,;|，"
_NAMED = {"tab": "\t", "\\t": "\t", "none": ""}
_DECLARED = re.compile(r'"?sep=(.)"?\n')  # as Excel understands
_SAMPLE = 200


class Line(NamedTuple):
    place: str  # for messages
    cells: list[str]


HeaderScore = Callable[[Sequence[Line]], int]
"""How many columns the best header among these lines names."""


def delimited(file: Path, text: str, suffix: str, separator: str, score: HeaderScore) -> list[Line]:
    """Blank rows are left out."""
    csv.field_size_limit(limits.MESSAGE_BYTES)
    if declared := _DECLARED.match(text):
        separator, text = separator or declared[1], text[declared.end() - 1 :]
    if separator:
        if len(separator := _NAMED.get(separator, separator)) > 1 or separator in ('"', "\n"):
            raise InvalidArgumentError("--separator must be one character, tab or none")
    else:
        separator = _separator(file, text, suffix, score)
    if separator:
        try:
            return _split(file, text, separator, csv.QUOTE_MINIMAL)
        except InvalidArgumentError:
            if separator != "\t":
                raise
    # Spreadsheets quote a cell as in CSV. Many other programs write tabs with no quoting.
    return _split(file, text, separator or "\0", csv.QUOTE_NONE)


def _split(
    file: Path, text: str, separator: str, quoting: int, most: int | None = None
) -> list[Line]:
    options: dict[str, Any] = {"quoting": quoting, "strict": most is None}
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=separator != " ", **options
    )
    lines, number = [], 1
    try:
        for row in islice(reader, most):
            if any(cells := [cell.strip() for cell in row]):
                lines.append(Line(f"{file}, line {number}", cells))
            number = reader.line_num + 1
    except csv.Error as error:
        raise InvalidArgumentError(
            f"{file}, line {number}: not CSV: {error}; check its quotes"
        ) from None
    return lines


def _separator(file: Path, text: str, suffix: str, score: HeaderScore) -> str:
    """The one that shows a header, or else the one that cuts the rows alike."""
    samples = {own: _split(file, text, own, csv.QUOTE_MINIMAL, _SAMPLE) for own in _SEPARATORS}
    samples["\t"] = max(
        samples["\t"], _split(file, text, "\t", csv.QUOTE_NONE, _SAMPLE), key=_evenness
    )
    usual = "\t" if suffix == ".tsv" else ","
    named = max(
        (usual, *_SEPARATORS), key=lambda own: (score(samples[own]), _evenness(samples[own]))
    )
    if score(samples[named]) > 1 or (score(samples[named]) and _evenness(samples[named]) > 0.5):
        return named
    candidates = "\t" if suffix == ".txt" else _SEPARATORS[:-1]
    even = [own for own in candidates if _evenness(samples[own]) >= 0.8]
    if len(even) > 1 and "\t" not in even:
        listed = " or ".join(map(repr, even))
        raise InvalidArgumentError(f"{file}: cells may be separated by {listed}; give --separator")
    if even or suffix == ".txt":
        return even[0] if even else ""
    is_cut = any(len(line.cells) > 1 for line in samples[usual])
    if is_cut and not score(samples[usual]):
        raise InvalidArgumentError(
            f"{file}: only some rows have several cells; give --separator "
            f"{'tab' if usual != ',' else usual}, "
            "or --separator none if each line is one question"
        )
    return "" if is_cut and '"' not in text else usual  # one column, under a header


def _evenness(lines: Sequence[Line]) -> float:
    """The share of lines that have the usual number of cells, if that is several."""
    counts = Counter(len(line.cells) for line in lines if len(line.cells) > 1)
    return max(counts.values(), default=0) / max(len(lines), 1)


def workbook(file: Path, wanted: str, score: HeaderScore) -> tuple[list[Line], str]:
    """The lines and the name of the one sheet that has the data."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    sheets: dict[str, list[Line]] = {}
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(read_bytes(file)))
        names = [
            own.name for own in book.sheets_metadata if own.visible == SheetVisibleEnum.Visible
        ]
        for name in [wanted] if wanted in book.sheet_names else () if wanted else names:
            rows = _cells(book, name, has_merges=".ods" not in file.name.lower())
            lines = (Line(f"{file}, row {n}", list(map(_shown, r))) for n, r in enumerate(rows, 1))
            sheets[name] = [line for line in lines if any(line.cells)]
    except CalamineError as error:
        raise InvalidArgumentError(f"{file} is not a whole workbook: {error}") from None
    filled = [name for name, lines in sheets.items() if lines]
    chosen = [name for name in filled if score(sheets[name])] or filled or list(sheets)[:1]
    if len(chosen) != 1:
        listed = ", ".join(map(quote, chosen or names))
        raise InvalidArgumentError(f"{file} has the sheets {listed}; give one as --sheet")
    return sheets[chosen[0]], chosen[0]


def _cells(book: Any, name: str, has_merges: bool) -> list[list[object]]:
    """A cell that is merged down over several rows stands in each of them."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=has_merges)
    rows: list[list[object]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ")
    return str(value).replace("\r\n", "\n").replace("\r", "\n").strip()
