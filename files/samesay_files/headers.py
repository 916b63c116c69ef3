"""Finds a table's header under any title, or else what its columns must be."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from samesay import InvalidArgumentError
from samesay.checks import quote
from samesay_files.grids import Line

Named = Callable[[Sequence[str]], set[str]]
"""The fields that these cells name."""

MOST_TITLE_LINES = 12
_LIKE_A_NAME = re.compile(r"[A-Za-z][^?？.。!！]{0,23}|[^\x00-\x7f][^?？.。!！]{0,5}|")
LIKE_A_HINT = re.compile(r"\W*(required|mandatory)\W*|\W*必填项?(\W.*)?", re.IGNORECASE | re.DOTALL)
_LIKE_AN_ID = re.compile(r"[\w.#-]{1,40}", re.ASCII)


def best_header(lines: Sequence[Line], named: Named, required: str) -> tuple[int, int]:
    """How many fields the best header names, and its place. It must name the required one."""
    rows = (line.cells for line in lines[:MOST_TITLE_LINES])
    fields = (named(cells) if {"0", "1"}.isdisjoint(cells) else set() for cells in rows)  # labels
    scores = [len(own) * (required in own) for own in fields]
    best = max(scores, default=0)
    place = scores.index(best) if best else 0
    # One name, below rows that look like data, is only data too.
    is_like_the_last = place > 0 and _filled(lines[place - 1]) >= _filled(lines[place])
    is_text = best == 1 and is_like_the_last and (place > 2 or _filled(lines[place]) > 1)
    return (0, 0) if is_text else (best, place)


def without_more_headers(
    header: Line, below: Sequence[Line], named: Named, required: str
) -> tuple[list[Line], list[Line]]:
    """The data under a header, and the rows that only repeat, translate or annotate the header."""
    fields = [named([cell]) for cell in header.cells]
    column = next(number for number, own in enumerate(fields) if required in own)
    data: list[Line] = []
    skipped: list[Line] = []
    for line in below:
        text = "".join(line.cells[column : column + 1])
        is_a_name = text in header.cells or named([text])
        if line.cells == header.cells or (not data and _goes_on(header, column, text, named)):
            skipped.append(line)
        elif not is_a_name or best_header([line], named, required)[0] < 2:
            data.append(line)
        elif all(named([cell]) <= own for cell, own in zip(line.cells, fields, strict=False)):
            skipped.append(line)
        else:
            raise InvalidArgumentError(
                f"{line.place} is another header, with other columns; keep one table in a file "
                "or sheet"
            )
    return data, skipped


def _goes_on(header: Line, column: int, below: str, named: Named) -> bool:
    """Whether the row just under a header is a part of it, going by one column."""
    name = header.cells[column]
    is_translated = len(header.cells) == 1 and name.isascii() != below.isascii() and named([below])
    return bool(below == name or is_translated or LIKE_A_HINT.fullmatch(below))


def column_names(cells: Sequence[str], width: int) -> list[str]:
    """Every column gets a name of its own."""
    seen: Counter[str] = Counter()
    names = []
    for number, cell in enumerate([*cells, *[""] * (width - len(cells))], 1):
        seen[name := cell or f"column {number}"] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def title_lines(lines: Sequence[Line]) -> int:
    """Of a table with no header: lone cells at the top that ask nothing, above full rows."""
    start = next((place for place, line in enumerate(lines) if _filled(line) > 1), 0)
    is_title = not any(re.search("[?？]", cell) for line in lines[:start] for cell in line.cells)
    is_full = all(_filled(line) > 1 for line in lines[start:])
    return start if is_title and is_full and start < MOST_TITLE_LINES else 0


def check_is_data(first: Line, named: Named, required: str) -> None:
    """A first row of short labels, none of which we know, may be a header or an entry."""
    if len(named(first.cells)) >= min(_filled(first), 2) or (
        _filled(first) > 1 and all(map(_LIKE_A_NAME.fullmatch, first.cells))
    ):
        raise InvalidArgumentError(
            f"{first.place}: {quote(', '.join(filter(None, first.cells)))} may be a header, but no "
            f"column is named {required}; give --column {required}=NAME, or --no-header"
        )


def by_position(lines: Sequence[Line], order: Sequence[str], has_ids: bool) -> dict[str, int]:
    """Each field's column where none has a name. A first column of codes is the id."""
    filled = sorted({n for line in lines for n, cell in enumerate(line.cells) if cell})
    if has_ids and len(filled) > 1:
        firsts, seconds = (["".join(line.cells[n : n + 1]) for line in lines] for n in filled[:2])
        are_words = any(map(str.isalpha, firsts))  # which may be keywords beside their answers
        do_ask = 2 * sum(text.endswith(("?", "？")) for text in seconds) > len(lines)
        if all(map(_LIKE_AN_ID.fullmatch, firsts)) and (do_ask or not are_words):
            order = ("id", *order)
    return dict(zip(order, filled, strict=False))


def _filled(line: Line) -> int:
    return sum(map(bool, line.cells))
