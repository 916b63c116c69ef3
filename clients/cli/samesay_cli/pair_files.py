"""Reads labelled pairs of texts from a user's file."""

import math
from pathlib import Path

from samesay import InvalidArgumentError
from samesay.checks import check_text, quote
from samesay_cli.columns import as_text, take_column
from samesay_cli.rows import read_rows
from samesay_export.training.pairs import LabelledPair

_FIELDS = ("text_a", "text_b", "label")
_WORDS = {"true": 1, "yes": 1, "是": 1, "false": 0, "no": 0, "否": 0}


def read_pairs(file: Path, graded: bool = False) -> list[LabelledPair]:
    """Each row has two texts and a label: 0 or 1, or with `graded` any number."""
    pairs = []
    for row in read_rows(file, unnamed=_FIELDS):
        values = dict(row.values)
        a, b, label = (as_text(take_column(values, field)) for field in _FIELDS)
        try:
            if None in (a, b, label):
                found = quote(", ".join(row.values))
                raise InvalidArgumentError(f"text_a, text_b and label are needed; found {found}")
            texts = check_text(a, "text_a"), check_text(b, "text_b")
            pairs.append(LabelledPair(*texts, _label(str(label), graded)))
        except InvalidArgumentError as error:
            raise InvalidArgumentError(f"{row.place}: {error}") from None
    if not pairs:
        raise InvalidArgumentError(f"{file} has no pairs")
    return pairs


def _label(cell: str, graded: bool) -> float:
    try:
        label = float(_WORDS.get(cell.lower(), cell))
    except ValueError:
        label = math.nan
    if not (math.isfinite(label) if graded else label in (0, 1)):
        wanted = "a number" if graded else "0 or 1"
        raise InvalidArgumentError(f"the label is {quote(cell)}; it must be {wanted}")
    return label
