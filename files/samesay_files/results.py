"""Writes results as CSV, Excel or JSON Lines. A user's text never becomes a formula."""

import csv
import io
import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from samesay import InvalidArgumentError
from samesay_files.writing import check_writable, replacing

_SUFFIXES = ".csv", ".xlsx", ".jsonl"
FORMULA_STARTS = tuple("=+-@＝＋－＠")
EXCEL_ROWS, EXCEL_CHARACTERS = 1_048_576, 32_767


def check_results_file(file: Path, *inputs: Path | None) -> None:
    if file.suffix.lower() not in _SUFFIXES:
        raise InvalidArgumentError(f"{file} must end in {', '.join(_SUFFIXES)}")
    check_writable(file, *inputs)


def write_results(file: Path, header: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> None:
    cells = ([_cell(row.get(name)) for name in header] for row in rows)
    with replacing(file) as new:
        if file.suffix.lower() == ".jsonl":
            lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
            new.write_text("".join(lines), encoding="utf-8", errors="backslashreplace")
        elif file.suffix.lower() == ".csv":
            # Excel needs the byte order mark to read UTF-8.
            with new.open("w", encoding="utf-8-sig", errors="replace", newline="") as out:
                writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC)
                writer.writerows(list(map(_inert, row)) for row in (header, *cells))
        elif len(rows) >= EXCEL_ROWS:
            raise InvalidArgumentError(f"Excel takes {EXCEL_ROWS:,} rows; write .csv or .jsonl")
        else:
            _write_excel(new, header, cells)


def _cell(value: Any) -> str | float:
    if isinstance(value, str | int | float) and not isinstance(value, bool):
        return value
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def _inert(value: str | float) -> str | float:
    is_formula = isinstance(value, str) and value.lstrip().startswith(FORMULA_STARTS)
    return f"'{value}" if is_formula else value


def as_typed(cell: str) -> str:
    """Without the quote that kept it from being a formula."""
    return cell[1:] if _inert(cell[1:]) == cell else cell


def _write_excel(file: Path, header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> None:
    from xlsxwriter import Workbook

    # In memory, since XlsxWriter leaves files open when a write fails, and hides the OSError.
    content = io.BytesIO()
    with Workbook(content, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        sheet, cut = book.add_worksheet(), 0
        # Only this kind of cell stays text even when a person edits it.
        text, bold = (book.add_format({"num_format": "@", "bold": own}) for own in (False, True))
        sheet.freeze_panes(1, 0)
        for number, row in enumerate((header, *rows)):
            for place, value in enumerate(row):
                if not isinstance(value, str):
                    sheet.write_number(number, place, value)
                    continue
                cut += len(value) > EXCEL_CHARACTERS
                sheet.write_string(
                    number, place, value[:EXCEL_CHARACTERS], text if number else bold
                )
        sheet.autofit(400)
    file.write_bytes(content.getvalue())
    if cut:
        print(
            f"{cut:,} cells were cut to Excel's {EXCEL_CHARACTERS:,} characters.", file=sys.stderr
        )
