"""Reads queries, labelled queries, feedback and labelled pairs from a user's file."""

import math
from pathlib import Path
from typing import Any

from samesay import Feedback, InvalidArgumentError, LabelledPair, LabelledQuery
from samesay.checks import check_each, check_id, check_text, quote
from samesay_files.columns import as_list, as_text
from samesay_files.options import DETECT, FileOptions
from samesay_files.results import as_typed
from samesay_files.tables import Layout, read_table

_QUERIES = "text", "relevant"
_PAIRS = "text_a", "text_b", "label"
_WORDS = {"true": 1, "yes": 1, "是": 1, "false": 0, "no": 0, "否": 0}


def read_texts(file: Path, options: FileOptions = DETECT) -> list[tuple[str, dict[str, Any]]]:
    """Each row's text, and its other columns."""
    table = read_table(file, Layout(("text", "id"), 1, ("text",)), options)
    return table.each(lambda row: (check_text(as_text(table.take(row, "text")) or "", "text"), row))


def read_queries(file: Path, options: FileOptions = DETECT) -> list[LabelledQuery]:
    """Each row has a text and its relevant ids, which are empty if nothing should match."""
    table = read_table(file, Layout(_QUERIES, 2, _QUERIES), options)

    def read(row: dict[str, Any]) -> LabelledQuery:
        text, ids = as_text(table.take(row, "text")) or "", as_list(table.take(row, "relevant"))
        return LabelledQuery(check_text(text, "text"), check_each(ids, "relevant", check_id))

    return table.each(read)


def read_feedback(file: Path, options: FileOptions = DETECT) -> list[Feedback]:
    """Each row has a text, and the id that is right for it or those that are wrong.

    A row with no id says that nothing answers its text. But where the file has a column `none`,
    that is said there, and such a row has not been reviewed.
    """
    table = read_table(file, Layout((*_QUERIES, "wrong", "none"), 1, _QUERIES), options)
    if table.columns.keys() == {"text"}:
        raise InvalidArgumentError(f"{file} needs a column named right, wrong or none")

    def read(row: dict[str, Any]) -> list[Feedback]:
        text = check_text(as_typed(str(as_text(table.take(row, "text")) or "")), "text")
        says_right = any(column in row for column in table.columns.get("relevant", ()))
        right, wrong = (
            check_each(as_list(table.take(row, field)), name, check_id)
            for field, name in (("relevant", "right"), ("wrong", "wrong"))
        )
        is_none = says_right and not (right or wrong)
        if "none" in table.columns:
            is_none = _is_ticked(table.take(row, "none"))
        if len(right) + is_none > 1 or set(right) & set(wrong):
            raise InvalidArgumentError("a text has one right entry or none, and that is not wrong")
        labels = [Feedback(text, "wrong", entry_id) for entry_id in wrong]
        labels += [Feedback(text, "right", entry_id) for entry_id in right]
        return labels + [Feedback(text, "none")] * is_none

    return [label for labels in table.each(read) for label in labels]


def _is_ticked(cell: object) -> bool:
    return cell not in (None, "") and (str(cell).lower() == "x" or bool(_label(str(cell), False)))


def read_pairs(
    file: Path, options: FileOptions = DETECT, graded: bool = False
) -> list[LabelledPair]:
    """Each row has two texts and a label: 0 or 1, or with `graded` any number."""
    table = read_table(file, Layout(_PAIRS, 3, _PAIRS), options)

    def read(row: dict[str, Any]) -> LabelledPair:
        a, b, label = (as_text(table.take(row, name)) for name in _PAIRS)
        texts = check_text(a or "", "text_a"), check_text(b or "", "text_b")
        return LabelledPair(*texts, _label(str(label), graded))

    return table.each(read)


def _label(cell: str, graded: bool) -> float:
    try:
        label = float(_WORDS.get(cell.lower(), cell.replace(",", ".")))
    except ValueError:
        label = math.nan
    if not (math.isfinite(label) if graded else label in (0, 1)):
        wanted = "a number" if graded else "0 or 1"
        raise InvalidArgumentError(f"the label is {quote(cell)}; it must be {wanted}")
    return label
