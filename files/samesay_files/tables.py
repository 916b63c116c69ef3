"""Reads any of a user's files as rows, with a column for each field."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

from samesay import InvalidArgumentError
from samesay_files import exact_cells, grids, headers, workbooks
from samesay_files.choosing import ColumnChooser
from samesay_files.choosing import Layout as Layout
from samesay_files.json_rows import json_values
from samesay_files.options import FileOptions
from samesay_files.shapes import lists, marked_lines, records
from samesay_files.shapes.documents import document_rows
from samesay_files.shapes.rows import Row, Rows, skipped_note, within_file
from samesay_files.shapes.sniffing import Prose, sniffed
from samesay_files.showing import plain, print_notes
from samesay_files.text import MOST_BYTES, check_cells, check_expansion, decoded, read_bytes

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_JSON = (".json", ".jsonl", ".ndjson")
_TEXT = (".csv", ".tsv", ".tab", ".txt", "")
_PROSE: dict[str, Prose] = {
    ".yml": "yaml",
    ".yaml": "yaml",
    ".md": "markdown",
    ".markdown": "markdown",
}
TABLE_SUFFIXES = _WORKBOOKS + _JSON + _TEXT
SUFFIXES = (*TABLE_SUFFIXES, *_PROSE)
SPREADSHEETS = (*_WORKBOOKS, ".csv", ".tsv")
_WEB_PAGE = re.compile(r"\s*(<\?xml[^>]*>\s*)?<(!doctype html|html[\s>])", re.IGNORECASE)
_JSON_START = re.compile(
    r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*"[^"\n]*"\s*(,|\]\s*\Z)|\s*\[\s*\[\s*["[]'
)
# A code fence that came along from a chat or a page.
_WRAPPING = re.compile(r"\A```\w*(?=\n)|\n```\n*\Z")
_END_MARK = "\x1a"  # of old Windows programs


@dataclass
class Table:
    file: Path
    names: list[str] = field(default_factory=list)  # of all its columns
    rows: list[Row] = field(default_factory=list)
    columns: dict[str, list[str]] = field(default_factory=dict)  # by field, the likeliest first
    notes: list[str] = field(default_factory=list)  # on how the file was read
    exact: set[str] = field(default_factory=set)  # the columns whose values need no tidying

    def take(self, values: dict[str, Any], name: str) -> Any:
        """Removes and returns a field's value. JSON rows may each name it in their own way."""
        for column in self.columns.get(name, ()):
            if column in values:
                return values.pop(column)
        return None

    def chosen(self) -> dict[str, list[str]]:
        """The columns that fields are read from. Only variants may have several."""
        return {name: own if name == "variants" else own[:1] for name, own in self.columns.items()}

    def other_columns(self) -> list[str]:
        chosen = {column for own in self.chosen().values() for column in own}
        return [name for name in self.names if name not in chosen]

    def description(self) -> list[str]:
        """How the file was read, and each field's column with its first cell."""
        lines = [f"{self.file}: {', '.join(self.notes)}"]
        for name, own in self.chosen().items():
            example = self.take(dict(self.rows[0].values), name)
            line = (
                f"  {name:9} <- {plain(', '.join(own), 40):20} {'' if example is None else example}"
            )
            lines.append(plain(line, 120).rstrip())
        return lines

    def drop_rows_without(self, name: str) -> None:
        kept = [row for row in self.rows if self.take(dict(row.values), name) not in (None, "")]
        self.notes.append(f"rows skipped as blank: {len(self.rows) - len(kept):,}")
        self.rows = kept

    def each[T](self, read: Callable[[dict[str, Any]], T]) -> list[T]:
        """`read` may empty the values that it is given. An error gets its row's place."""
        made = []
        for place, values in self.rows:
            try:
                made.append(read(dict(values)))
            except InvalidArgumentError as error:
                raise InvalidArgumentError(f"{place}: {error}") from None
        return made


def format_suffix(file: Path) -> str:
    return Path(file.name.lower().removesuffix(".gz")).suffix


def read_table(file: Path, layout: Layout, options: FileOptions) -> Table:
    """Also tells the user how the file was read."""
    table = parse_table(file, read_bytes(file), layout, options)
    print_notes(table.description())
    return table


def parse_table(
    file: Path, content: bytes, layout: Layout, options: FileOptions, most_bytes: int = MOST_BYTES
) -> Table:
    reader = _Reader(file, layout, options, most_bytes)
    if (suffix := format_suffix(file)) not in SUFFIXES:
        raise InvalidArgumentError(
            f"{file} must be Excel, CSV, TSV, JSON, JSON Lines, YAML, Markdown or .txt"
        )
    if suffix in _WORKBOOKS or content.startswith(workbooks.SIGNATURES):
        lines, reader.table.notes = workbooks.read(
            file, content, options.sheet, reader.score, most_bytes
        )
        reader.read_sheet(lines)
    else:
        text, encoding = decoded(file, content, options.encoding)
        reader.table.notes.append(encoding.replace("_", "-"))
        reader.read_text(text.removesuffix(_END_MARK), suffix)
    reader.finish()
    if options.skip_blank:
        reader.table.drop_rows_without(layout.fields[0])
    if not reader.table.rows:
        raise InvalidArgumentError(f"{file} has no rows of data")
    return reader.table


class _Reader:
    def __init__(self, file: Path, layout: Layout, options: FileOptions, most_bytes: int) -> None:
        self._file, self._layout, self._options = file, layout, options
        self._required, self._most_bytes = layout.fields[0], most_bytes
        self._is_of_entries = "variants" in layout.fields
        self._chooser = ColumnChooser(file, layout, options.column or ())
        self.table = Table(file)

    def score(self, lines: Sequence[grids.Line]) -> int:
        return headers.best_header(lines, self._chooser.named, self._required)[0]

    def read_text(self, whole: str, suffix: str) -> None:
        text = _WRAPPING.sub("", whole)
        if _WEB_PAGE.match(text):
            raise InvalidArgumentError(
                f"{self._file} holds a web page, not a table; download it again"
            )
        if suffix in _JSON or _JSON_START.match(text):  # a pipe has no ending to go by
            self._read_document(list(json_values(self._file, text)), is_yaml=False)
        elif prose := _PROSE.get(suffix) or self._sniffed(text, suffix):
            # A last answer may end in a code fence of its own.
            self._read_prose(prose, text if whole.startswith("```") else whole)
        else:
            self._read_lines(grids.delimited(self._file, text, suffix, self._options, self.score))

    def read_sheet(self, lines: list[grids.Line]) -> None:
        is_one_column = not any(any(line.cells[1:]) for line in lines)
        text = "\n".join(line.cells[0] for line in lines) if is_one_column else ""
        if self._sniffed(text, ".xlsx"):
            self._read_prose("marked", text)
        else:
            self._read_lines(lines)

    def finish(self) -> None:
        table = self.table
        texts = (own for _, values in table.rows for own in values.values() if type(own) is str)
        check_expansion(self._file, sum(map(len, texts)), self._most_bytes)  # rows may share one
        for column in table.columns.get("answer", ()):
            if lists.choose_answers(table.rows, column):
                table.names.append(lists.OTHER_ANSWERS)
        if table.rows and not self._is_of_entries:  # each wording is a query of its own
            column = table.columns[self._required][0]
            table.rows = [
                Row(place, values | {column: text} if column in values else values)
                for place, values in table.rows
                for text in lists.wordings(values.get(column)) or [None]
            ]

    def _sniffed(self, text: str, suffix: str) -> Prose | None:
        top = [re.split(r"[\t,;|，]", line) for line in text[:2000].split("\n")]
        is_table = self.score([grids.Line("", cells) for cells in top if any(cells)]) > 1
        if is_table or self._options.separator or not self._is_of_entries:
            return None
        prose = sniffed(text)
        return prose if prose == "marked" or suffix in ("", ".txt") else None

    def _read_prose(self, prose: Prose, text: str) -> None:
        # These parsers are slow for a command to load.
        if prose == "yaml":
            from samesay_files.yaml_values import yaml_values

            self._read_document(list(yaml_values(self._file, text, self._most_bytes)), is_yaml=True)
        elif prose == "markdown":
            from samesay_files.shapes.markdown import markdown_rows

            self._read_rows(markdown_rows(self._file, text))
        else:
            self._read_rows(marked_lines.marked_rows(self._file, text))

    def _read_document(self, values: list[tuple[str, Any]], is_yaml: bool) -> None:
        is_text_given = self._required in self._chooser.given
        found = document_rows(
            self._file, values, self._chooser.fields_named, is_yaml, is_text_given
        )
        records.read_objects(found, is_text_given)
        self._read_rows(found)

    def _read_rows(self, found: Rows) -> None:
        self.table.notes += found.notes
        self.table.rows = [
            row for row in found.rows if any(own not in (None, "") for own in row.values.values())
        ]
        self._choose(records.names_in(found.rows), {}, found.known_as)

    def _read_lines(self, lines: list[grids.Line]) -> None:
        score, start = headers.best_header(lines, self._chooser.named, self._required)
        header, guessed = lines[start].cells if score else [], {}
        if self._options.no_header or not lines:
            header, start = [], 0
        elif not score:
            start = headers.title_lines(lines)
            if not any(own.isdigit() for own in self._chooser.given.get(self._required, ())):
                self._chooser.check_given(lines[start].cells)
            headers.check_is_data(lines[start], self._chooser.named, self._required)
        body = lines[start:]
        if header:
            body, more = headers.without_more_headers(
                body[0], body[1:], self._chooser.named, self._required
            )
            self.table.notes += grids.skipped("more header rows", more)
        for line in body if header else ():
            if any(line.cells[len(header) :]):
                raise InvalidArgumentError(
                    f"{line.place}: {len(line.cells)} cells under a header of {len(header)}; a "
                    "cell that holds the separator needs quotes, or else give --separator"
                )
        width = max((len(line.cells) for line in body), default=0)
        names = headers.column_names([own.removesuffix(exact_cells.MARK) for own in header], width)
        filled = sum(len(line.cells) for line in body)
        check_cells(self._file, len(names) * len(body), filled, self._most_bytes)
        if len(names) == 1 and self._is_of_entries and not (header or self._options.separator):
            marked_lines.check_no_unmarked_answers(self._file, [line.cells[0] for line in body])
        if start:
            self.table.notes.append(f"{start} title line{'s' * (start > 1)} skipped")
        if not header:
            self.table.notes.append("no header")
            if self._required not in self._chooser.given:
                places = headers.by_position(
                    body, self._layout.unnamed, "id" in self._layout.fields
                )
                guessed = {name: [names[place]] for name, place in places.items()}
        padding = [""] * len(names)
        found = Rows(
            [Row(line.place, dict(zip(names, line.cells + padding, strict=False))) for line in body]
        )
        kept = records.read_export(found, names)
        self.table.rows = found.rows
        self.table.notes += found.notes
        self._choose(kept, guessed, found.known_as)
        used = {column for own in self.table.chosen().values() for column in own}
        for line in body:
            for number, fault in line.faults.items():
                if names[number] in used:
                    raise InvalidArgumentError(f"{line.place}: {fault}")
        for name, cell in zip(names, header, strict=False):
            if cell.endswith(exact_cells.MARK) and name in kept:
                self._read_exactly(name, is_field=name in used)
        if self._is_of_entries and self.table.rows and len(names) > 1:
            self._drop_leftovers()
            self._split_questions()

    def _drop_leftovers(self) -> None:
        """A row with no question that only repeats cells of the row above holds nothing to lose."""
        table, column = self.table, self.table.columns["text"][0]
        places = {
            row.place: None
            for above, row in pairwise(table.rows)
            if not row.values[column]
            and all(own in ("", above.values.get(name)) for name, own in row.values.items())
        }
        table.rows = [row for row in table.rows if row.place not in places]
        table.notes += skipped_note("repeats with no question", [*map(within_file, places)])

    def _split_questions(self) -> None:
        table = self.table
        column = table.columns["text"][0]
        if (
            "variants" in table.columns
            or "variants" in self._chooser.given
            or column in table.exact
        ):
            return
        if count := lists.split_questions(table.rows, column):
            table.notes.append(f"cells with several questions: {count:,}")

    def _read_exactly(self, column: str, is_field: bool) -> None:
        self.table.exact.add(column)
        for _, values in self.table.rows:
            if is_field:
                values[column] = exact_cells.text_of(values[column])
            elif values[column]:
                values[column] = exact_cells.value_of(values[column])
            else:
                del values[column]  # since here "" and null are values

    def _choose(
        self, names: list[str], guessed: dict[str, list[str]], unusual: dict[str, str]
    ) -> None:
        if rows := self.table.rows:
            self.table.names = names
            self.table.columns = self._chooser.choose(rows, names, guessed, unusual)
