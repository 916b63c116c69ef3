"""Several questions, or several answers, where one is usual."""

import re
from collections.abc import Sequence
from typing import Any

from samesay_files.columns import as_text, folded
from samesay_files.shapes.rows import Row, asks

OTHER_ANSWERS = "other_answers"
_ONE_A_LINE = re.compile(r"per line|一行一|每行一", re.IGNORECASE)
_BETWEEN = re.compile(r"[\n|]|##|(?<=[?？]) ?[;；/]")
_GOES_ON = re.compile(
    r"(if (so|not|yes)|and|or|but|also)\b|另外|[还還][是有]|那|或者", re.IGNORECASE
)
_ALTERNATIVES = "answers", "responses", "replies"


def split_questions(rows: Sequence[Row], column: str) -> int:
    """Makes a list of each cell that holds several questions, and says how many there were.

    A line break may also be a part of one question, so every part must ask, in most such cells.
    """
    cells = [
        (values, parts)
        for _, values in rows
        if isinstance(cell := values[column], str) and len(parts := _parts(cell)) > 1
    ]
    if not _ONE_A_LINE.search(column):
        lists = [(values, parts) for values, parts in cells if _are_questions(parts)]
        cells = lists if 2 * len(lists) >= len(cells) else []
    for values, parts in cells:
        values[column] = parts
    return len(cells)


def _parts(cell: str) -> list[str]:
    return [own for part in _BETWEEN.split(cell) if (own := part.strip())]


def _are_questions(parts: list[str]) -> bool:
    return all(map(asks, parts)) and not any(map(_GOES_ON.match, parts[1:]))


def wordings(value: Any) -> list[Any]:
    """Of a field that may be one text or a list. Blanks and repeats are left out."""
    if not isinstance(value, list):
        return [as_text(value)]
    texts = [_text(own) for own in value if own is not None]
    if not all(isinstance(text, str) for text in texts):
        return texts  # for the checks to refuse
    return list(dict.fromkeys(filter(None, map(str.strip, texts))))


def choose_answers(rows: Sequence[Row], column: str) -> bool:
    """Leaves one answer in each row, and says if the column is one of alternatives.

    Under "answers" or "responses", the first is the answer. Under "answer", a list is its lines.
    """
    are_alternatives, has_lists = folded(column) in _ALTERNATIVES, False
    for _, values in rows:
        if not isinstance(value := values.get(column), list):
            continue
        has_lists = True
        texts = wordings(value) if are_alternatives else list(map(_text, value))
        if all(isinstance(text, str) for text in texts):
            values[column] = "\n".join(texts[:1] if are_alternatives else texts)
            if are_alternatives and texts[1:]:
                values[OTHER_ANSWERS] = texts[1:]
    return are_alternatives and has_lists


def _text(item: Any) -> Any:
    return as_text(item.get("text", item) if isinstance(item, dict) else item)
