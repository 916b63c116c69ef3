"""Compares a text with a stored entry, and stored entries with each other, word by word."""

import re

from samesay_methods.conflicts import Conflict, find_conflict
from samesay_methods.glossary import Phrasing
from samesay_methods.sameness import sameness
from samesay_methods.segment import stem
from samesay_search.index.top_k import Mask
from samesay_search.index.view import View

_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+\b|\b[a-zA-Z]+[A-Z][a-zA-Z]*\b")


def conflict_with(view: View, text: Phrasing, row: int, allowed: Mask) -> Conflict | None:
    wording = view.wording(row)
    names = {stem(name.lower()) for name in _NAME.findall(wording)}
    if names and _is_title(wording):
        names.clear()
    return find_conflict(
        text,
        view.phrasings[row],
        view.siblings(row, allowed),
        lambda word: word in names or view.glossary.is_term(word),
    )


def _is_title(wording: str) -> bool:
    return wording.isupper() or 2 * sum(map(str.istitle, wording.split())) > wording.count(" ") + 2


def sameness_of(view: View, row: int, other: int, crowding: float, floor: float) -> float:
    """How alike two stored phrasings are, or 0 if they conflict or that is below `floor`."""
    if view.same_wording(row, other):
        return 1
    if (cosine := view.vectors.cosine(row, other)) < floor:
        return 0
    a, b = view.phrasings[row], view.phrasings[other]
    score = sameness(a, b, cosine, crowding, view.words.idf)
    if (
        score < floor
        or conflict_with(view, a, other, view.live)
        or conflict_with(view, b, row, view.live)
    ):
        return 0
    return score
