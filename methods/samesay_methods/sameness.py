"""Whether two stored texts, or two words, say the same. Every test here is symmetric."""

import math
from collections.abc import Callable

from samesay_methods.glossary import Phrasing
from samesay_methods.grammar import asked_for
from samesay_methods.segment import dictionary_count
from samesay_methods.word_lists import EMPTY_WORDS, common_english

DEFAULT_SAMENESS = 0.93
_CROWDED_COST = 0.2
_KNOWN_WORD_COUNT = 50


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


def are_synonyms(a: str, b: str, cosine: float, are_subjects: bool) -> bool:
    """By the encoder's vectors of two words. It is trusted only on words that it can know well."""
    if a.isascii() and b.isascii():
        least = 0.8 if are_subjects else 0.58  # verbs that mean the same lie further apart
        return cosine >= least and a in common_english() and b in common_english()
    look_alike = are_subjects and not set(a).isdisjoint(b)  # as 黄瓜 and 南瓜
    is_known = min(dictionary_count(a), dictionary_count(b)) >= _KNOWN_WORD_COUNT
    return is_known and cosine >= (0.95 if look_alike else 0.875)
