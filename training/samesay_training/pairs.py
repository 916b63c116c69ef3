"""Labelled pairs, and the part of them that a run holds out."""

from collections.abc import Sequence

import numpy as np

from samesay import LabelledPair
from samesay_export.errors import ExportError

FEWEST_PAIRS = 50
_FEWEST_OF_A_CLASS = 10
_HELD_OUT_SHARE = 0.1
_MOST_HELD_OUT = 2_500


def check_learnable(pairs: Sequence[LabelledPair], name: str) -> None:
    if len(pairs) < FEWEST_PAIRS:
        raise ExportError(f"{name} has {len(pairs)} pairs; training needs {FEWEST_PAIRS} or more")
    for label in (0, 1):
        if (count := sum(pair.label == label for pair in pairs)) < _FEWEST_OF_A_CLASS:
            raise ExportError(
                f"{name} has {count} pairs with the label {label}; "
                f"training needs both classes, with {_FEWEST_OF_A_CLASS} or more of each"
            )


def split_pairs(
    pairs: Sequence[LabelledPair], seed: int
) -> tuple[list[LabelledPair], list[LabelledPair]]:
    """Those to learn from, and a share of each class to hold out, which is not among them."""
    shuffled = [pairs[number] for number in np.random.default_rng(seed).permutation(len(pairs))]
    share = min(_HELD_OUT_SHARE, _MOST_HELD_OUT / max(len(pairs), 1))
    held_out: list[LabelledPair] = []
    for label in (0, 1):
        own = {frozenset(pair[:2]): pair for pair in shuffled if pair.label == label}
        held_out += list(own.values())[: round(share * len(own))]
    hidden = {frozenset(pair[:2]) for pair in held_out}
    return [pair for pair in shuffled if frozenset(pair[:2]) not in hidden], held_out
