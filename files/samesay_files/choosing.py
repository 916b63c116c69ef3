"""Chooses the column for each field, by its name or as the user says."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from samesay import InvalidArgumentError
from samesay.checks import quote
from samesay_files.columns import FIELDS, as_written_by_match, fields_named, folded, likeliness
from samesay_files.shapes.rows import Row


class Layout(NamedTuple):
    """What one kind of file holds."""

    fields: tuple[str, ...]  # the first is always needed
    needed: int  # how many of the first fields are
    unnamed: tuple[str, ...]  # the columns of a table with no header


class ColumnChooser:
    def __init__(self, file: Path, layout: Layout, choices: Sequence[str]) -> None:
        self._file, self._layout = file, layout
        self.given: dict[str, list[str]] = {}
        for choice in choices:
            name, is_pair, column = choice.partition("=")
            if not is_pair:
                raise InvalidArgumentError(f"--column {quote(choice)} must be FIELD=NAME")
            if name not in layout.fields and name not in FIELDS:
                raise InvalidArgumentError(f"--column: the fields are {', '.join(layout.fields)}")
            if name in layout.fields:  # or else it is for another file of the same command
                self.given.setdefault(name, []).extend(filter(None, [column]))

    def named(self, cells: Sequence[str]) -> set[str]:
        return {name for cell in cells if cell for name in self.fields_named(cell)}

    def fields_named(self, cell: str) -> set[str]:
        given = {name for name, own in self.given.items() if folded(cell) in map(folded, own)}
        return given | fields_named(cell).intersection(self._layout.fields)

    def check_given(self, names: Sequence[str]) -> None:
        for own in self.given.get(self._layout.fields[0], ()):
            self._column(own, names)

    def _column(self, wanted: str, names: Sequence[str]) -> str:
        found = [name for name in names if name == wanted] or [
            n for n in names if folded(n) == folded(wanted)
        ]
        if not found and wanted.isdecimal() and 0 < int(wanted) <= len(names):
            return names[int(wanted) - 1]
        if not found:
            raise InvalidArgumentError(
                f"{self._file} has no column {quote(wanted)}; {_listed(names)}"
            )
        return found[0]

    def choose(
        self,
        rows: Sequence[Row],
        names: list[str],
        guessed: dict[str, list[str]],
        unusual: dict[str, str],
    ) -> dict[str, list[str]]:
        """`guessed` is by position, and `unusual` gives the field of a name that is not usual."""
        columns = {}
        of_query = as_written_by_match(names)
        known_as = of_query or {name: unusual.get(name, name) for name in names}
        given = {
            name: [self._column(own, names) for own in wanted]
            for name, wanted in self.given.items()
        }
        taken = {column for own in given.values() for column in own}

        def is_mostly_empty(column: str) -> bool:
            return 2 * sum(row.values.get(column) in (None, "") for row in rows) > len(rows)

        for number, name in enumerate(self._layout.fields):
            ranks = {own: likeliness(known_as[own], name) for own in known_as}
            usual = [own for own in ranks if ranks[own] is not None and own not in taken]
            if len(usual) > 1 and name != "variants":
                # An empty `relevant` is a label too: nothing should match.
                usual.sort(
                    key=lambda own: (name != "relevant" and is_mostly_empty(own), ranks[own])
                )
                self._check_unrivalled(rows, name, usual)
            chosen = given.get(
                name, usual or [own for own in guessed.get(name, ()) if own not in taken]
            )
            if chosen:
                columns[name] = chosen
                taken.update(chosen)
            elif number < self._layout.needed and of_query:
                raise InvalidArgumentError(
                    f"{self._file} was written by match, so its id is only what was found. Add a "
                    f"column named {name}, or if you have corrected it, give --column {name}=NAME"
                )
            elif number < self._layout.needed:
                raise InvalidArgumentError(
                    f"{self._file} has no column for {name}; {_listed(names)}. "
                    f"Give --column {name}=NAME"
                )
        return columns

    def _check_unrivalled(self, rows: Sequence[Row], name: str, usual: list[str]) -> None:
        first, second = usual[:2]
        if (
            name not in self.given
            and folded(first) == folded(second)
            and any(row.values.get(first) and row.values.get(second) for row in rows)
        ):
            raise InvalidArgumentError(
                f"{self._file}: {quote(first)} and {quote(second)} could each be the {name}; "
                f"give --column {name}=NAME"
            )


def _listed(names: Sequence[str]) -> str:
    return f"its columns are {', '.join(map(quote, names[:12]))}"
