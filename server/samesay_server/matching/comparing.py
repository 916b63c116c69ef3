"""Compares a text with a stored entry, and stored entries with each other, word by word."""

import re

from samesay_methods.conflicts import Conflict, find_conflict
from samesay_methods.glossary import Phrasing
from samesay_methods.sameness import sameness
from samesay_methods.segment import stem
from samesay_server.index.view import Mask, View

_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+\b|\b[a-zA-Z]+[A-Z][a-zA-Z]*\b")


def conflict_with(view: View, text: Phrasing, row: int, allowed: Mask) -> Conflict | None:
    wording = view.wording(row)
    is_title = (
        wording.isupper() or 2 * sum(map(str.istitle, wording.split())) > wording.count(" ") + 2
    )
    names = set() if is_title else {stem(name.lower()) for name in _NAME.findall(wording)}
    return find_conflict(
        text,
        view.phrasings[row],
        view.siblings(row, allowed),
        lambda word: word in names or view.glossary.is_term(word),
    )


def sameness_of(view: View, row: int, other: int, crowding: float, floor: float) -> float:
    """How alike two stored phrasings are, or 0 if they conflict or that is below `floor`."""
    if view.same_wording(row, other):
        return 1
    if (cosine := view.cosine(row, other)) < floor:
        return 0
    a, b = view.phrasings[row], view.phrasings[other]
    score = sameness(a, b, cosine, crowding, view.words.rarity)
    if (
        score < floor
        or conflict_with(view, a, other, view.live)
        or conflict_with(view, b, row, view.live)
    ):
        return 0
    return score
