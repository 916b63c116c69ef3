"""How alike two stored texts are. The measure is symmetric."""

import math
from collections.abc import Callable

from samesay_methods.glossary import Phrasing
from samesay_methods.verifying.grammar import asked_for
from samesay_methods.word_lists import EMPTY_WORDS

DEFAULT_SAMENESS = 0.93
_CROWDED_COST = 0.2


def sameness(
    a: Phrasing, b: Phrasing, cosine: float, crowding: float, rarity: Callable[[str], float]
) -> float:
    """The cosine, less a share of the unshared words where the encoder can't tell entries apart."""
    if not (a.words and b.words):
        return 0
    ours, theirs = asked_for(a.words), asked_for(b.words)
    if ours and theirs and ours.isdisjoint(theirs):
        return 0
    ours, theirs = (set(phrasing.words) - EMPTY_WORDS for phrasing in (a, b))
    unshared = share_by_rarity(ours ^ theirs, ours | theirs, rarity)
    return min(cosine, 1) - _CROWDED_COST * crowding * unshared


def share_by_rarity(part: set[str], whole: set[str], rarity: Callable[[str], float]) -> float:
    return len(part) and math.fsum(map(rarity, part)) / (math.fsum(map(rarity, whole)) or 1)
