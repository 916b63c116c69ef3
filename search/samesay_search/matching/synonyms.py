"""Tells apart entries that read the same only because their synonyms were rewritten.

Two words are joined if they are read as one, though no group of synonyms lists both.
"""

from typing import NamedTuple

from samesay_methods.glossary import clean
from samesay_methods.normalise import exact_form
from samesay_search.index.top_k import Mask
from samesay_search.index.view import View


class Wording(NamedTuple):
    """How a stored phrasing, as its author wrote it, differs from the query as it was typed."""

    row: int
    joins: list[tuple[str, str]]  # the query's word, and the entry's
    swaps: int  # how many of the query's words it has only as synonyms
    is_as_typed: bool

    @property
    def distance(self) -> tuple[int, int, bool]:
        return len(self.joins), self.swaps, not self.is_as_typed

    @property
    def notes(self) -> list[str]:
        return [
            f'read "{typed}" as "{stored}", since their groups of synonyms are joined'
            for typed, stored in self.joins
        ]


def closest_wording(view: View, text: str, row: int, allowed: Mask) -> Wording:
    """Of the entry's own phrasings that read as this row does."""
    rows = view.rows_of(view.slots[[row]])
    rows = rows[allowed[rows] & ~view.is_label[rows]]
    alike = [own for own in rows.tolist() if view.same_wording(row, own)]
    return min((_wording(view, text, own) for own in alike), key=lambda own: own.distance)


def are_rivals(view: View, first: Wording, other: Wording) -> bool:
    """Whether only joined groups make two entries with different answers seem the same."""
    if view.entry(first.row).answer == view.entry(other.row).answer != "":
        return False
    swaps = view.glossary.swaps(view.wording(first.row), view.wording(other.row))
    return len(other.joins) > len(first.joins) or any(swap.is_joined for swap in swaps)


def _wording(view: View, text: str, row: int) -> Wording:
    stored = view.wording(row)
    swaps = view.glossary.swaps(text, stored)
    joins = [(swap.word, swap.other) for swap in swaps if swap.is_joined]
    return Wording(row, joins, len(swaps), exact_form(clean(text)) == exact_form(clean(stored)))
