"""Reads delimited text as rows of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from samesay import InvalidArgumentError, limits
from samesay_files.options import FileOptions
from samesay_files.shapes.rows import asks, skipped_note, within_file

_SEPARATORS = "\t,;|，"
_NAMED = {"tab": "\t", "\\t": "\t", "none": ""}
_DECLARED = re.compile(r'"?sep=(.)"?\n')  # as Excel understands
_SAMPLE = 200


class Line(NamedTuple):
    place: str  # for messages
    cells: list[str]
    faults: Mapping[int, str] = MappingProxyType({})  # why a cell can't be used, by its column


HeaderScore = Callable[[Sequence[Line]], int]
"""How many columns the best header among these lines names."""


def skipped(what: str, lines: Sequence[Line]) -> list[str]:
    """A note that names the rows that were left out, if there are any."""
    return skipped_note(what, [within_file(line.place) for line in lines])


def delimited(
    file: Path, text: str, suffix: str, options: FileOptions, score: HeaderScore
) -> list[Line]:
    """Blank rows are left out."""
    csv.field_size_limit(limits.MESSAGE_BYTES)
    separator = options.separator
    if declared := _DECLARED.match(text):
        separator, text = separator or declared[1], text[declared.end() - 1 :]
    if separator:
        if len(separator := _NAMED.get(separator, separator)) > 1 or separator in ('"', "\n"):
            raise InvalidArgumentError("--separator must be one character, tab or none")
    else:
        separator = _separator(file, text, suffix, score)
    if not separator or options.quoting == "none":
        return _split(file, text, separator or "\0", csv.QUOTE_NONE)
    if separator != "\t" or options.quoting == "csv":
        return _split(file, text, separator, csv.QUOTE_MINIMAL)
    # Spreadsheets quote a cell as in CSV. Many other programs write tabs with no quoting.
    try:
        lines = _split(file, text, separator, csv.QUOTE_MINIMAL)
    except InvalidArgumentError:
        return _split(file, text, separator, csv.QUOTE_NONE)
    if not (stray := _line_with_stray_quotes(lines)):
        return lines
    unquoted = _split(file, text, separator, csv.QUOTE_NONE)
    if not _are_rows_of_questions(unquoted, lines):
        raise InvalidArgumentError(
            f'{stray.place}: a " opens a cell that seems to take in other cells; give '
            "--quoting none if the quotes are only text, or --quoting csv if it is one cell"
        )
    return unquoted


def _line_with_stray_quotes(lines: Sequence[Line]) -> Line | None:
    """Two stray quotes parse as one cell, which swallows the cells and rows between them."""
    width = max((len(line.cells) for line in lines), default=0)
    for line in lines:
        for cell in line.cells:
            holds_rows = "\n" in cell and ("\t" in cell or width == 1)
            if holds_rows or ("\t" in cell and len(line.cells) < width):
                return line
    return None


def _are_rows_of_questions(unquoted: Sequence[Line], quoted: Sequence[Line]) -> bool:
    """Whether every line is a full row, and those that the quotes would swallow each ask."""
    kept = {line.place for line in quoted}
    swallowed = [line.cells for line in unquoted if line.place not in kept]
    do_ask = bool(swallowed) and all(any(map(asks, cells)) for cells in swallowed)
    is_quoting_meant = any(re.fullmatch('".*"', cell) for line in unquoted for cell in line.cells)
    return do_ask and not is_quoting_meant and _evenness(unquoted) == 1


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
