"""Reads queries, labelled queries and labelled pairs from a user's file."""

import math
from pathlib import Path
from typing import Any

from samesay import InvalidArgumentError, LabelledPair, LabelledQuery
from samesay.checks import check_each, check_id, check_text, quote
from samesay_files.columns import as_list, as_text
from samesay_files.options import DETECT, FileOptions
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
