"""Reads a file for someone who has a form to fill in, and no command line."""

import io
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from samesay import InvalidArgumentError
from samesay_files import workbooks
from samesay_files.entries import LAYOUT
from samesay_files.importing import Source, read_source
from samesay_files.options import FileOptions
from samesay_files.showing import plain
from samesay_files.tables import parse_table
from samesay_files.text import unpacked

_OPTION = re.compile(
    r"(?<![\w-])--(column|sheet|encoding|separator|quoting|no-header|skip-blank)\b"
)
_ADVICE = re.compile(rf"(; |\. )((?!; |\. ).)*?{_OPTION.pattern}.*")
_UNNAMED_COLUMN = re.compile(r"=column (?=\d+$)")
_MOST_CHOICES = 200
_MOST_TITLE_ROWS = 12
_EXAMPLE_CHARACTERS = 120


def read_upload(name: str, content: bytes, options: FileOptions, most_bytes: int) -> Source:
    """With no header, the reader calls a column "column 2", but takes only "2" as a choice."""
    try:
        return read_source(name, content, options, most_bytes)
    except InvalidArgumentError:
        numbered = [_UNNAMED_COLUMN.sub("=", own) for own in options.column or ()]
        if numbered == (options.column or []):
            raise
    return read_source(name, content, replace(options, column=numbered), most_bytes)


def without_options(message: str) -> tuple[str, list[str]]:
    """A reader's message with no advice on options, and the settings that this advice names."""
    names = ["columns" if own == "column" else own for own in _OPTION.findall(message)]
    cause = _OPTION.sub(r"the \1", _ADVICE.sub("", message))
    return cause, [name.replace("-", "_") for name in dict.fromkeys(names)]


def described(source: Source) -> dict[str, Any]:
    """How a file was read: notes, all its columns, and those that were chosen."""
    reading, table = source.reading(), source.table
    if not table:
        return {"notes": ["a dump, of which only the entries are taken"]}

    def example(columns: list[str]) -> str:
        cells = (row.values.get(column) for row in table.rows for column in columns)
        return plain(str(next(filter(None, cells), "")), _EXAMPLE_CHARACTERS)

    return {
        "notes": [note.replace("; see --sheet", "") for note in table.notes],
        "column_names": table.names[:_MOST_CHOICES],
        "columns": [
            {"field": field, "columns": columns[:_MOST_CHOICES], "example": example(columns)}
            for field, columns in reading["columns"].items()
        ],
    }


def is_workbook(content: bytes) -> bool:
    return content.startswith(workbooks.SIGNATURES)


def sheet_names(content: bytes) -> list[str]:
    """Only for a file that is known not to expand too far."""
    with suppress(CalamineError):
        return CalamineWorkbook.from_filelike(io.BytesIO(content)).sheet_names[:_MOST_CHOICES]
    return []


def likely_columns(name: str, content: bytes, options: FileOptions, most_bytes: int) -> list[str]:
    """For a file that could not be read as entries: the names that its columns may be chosen by."""
    file, as_cells = Path(name), replace(options, no_header=True, skip_blank=False)
    any_column = LAYOUT._replace(needed=0)
    try:
        table = parse_table(file, unpacked(file, content, most_bytes), any_column, as_cells)
    except InvalidArgumentError:
        return []
    if options.no_header or "no header" not in table.notes:  # JSON names its own
        return table.names[:_MOST_CHOICES]
    rows = (list(filter(None, row.values.values())) for row in table.rows[:_MOST_TITLE_ROWS])
    fullest = max(rows, key=len)
    return list(dict.fromkeys(fullest))[:_MOST_CHOICES]
