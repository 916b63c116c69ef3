"""Makes other wordings of a text: the SOTM paper's synonym replacement and masking."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from samesay import Client
from samesay_methods.chinese_words import dictionary_count
from samesay_methods.glossary import clean
from samesay_methods.normalise import has_han
from samesay_methods.segment import pieces, stem
from samesay_methods.word_lists import EMPTY_WORDS, NEGATIONS, OPPOSITES, is_common_english

_MOST_WORDS = 10_000
_REPLACED_SHARE = 0.4
_DROPPED_SHARE = 0.3
_FEWEST_USES = 20
_BOILERPLATE_SHARE = 0.03
_KNOWN_WORD_COUNT = 50
_WORD = re.compile(r"\w")


@dataclass(frozen=True)
class Rewording:
    synonyms: Mapping[str, Sequence[str]]
    idle: frozenset[str]  # words that don't tell this collection's entries apart

    def __call__(self, text: str, random: np.random.Generator) -> str:
        parts = pieces(text)
        for place, chance in enumerate(random.random(len(parts))):
            if chance < _REPLACED_SHARE and (options := self.synonyms.get(parts[place])):
                parts[place] = options[int(random.integers(len(options)))]
            elif chance > 1 - _DROPPED_SHARE and parts[place] in self.idle:
                parts[place] = ""
        return " ".join("".join(parts).split()) or text


def masked(text: str, other: str, mask: str, random: np.random.Generator) -> str:
    """With one of the words that it shares with the other text hidden."""
    parts, theirs = pieces(text), set(pieces(other))
    if shared := [n for n, part in enumerate(parts) if part in theirs and _WORD.match(part)]:
        parts[shared[random.integers(len(shared))]] = mask
    return "".join(parts)


def find_synonyms(
    texts: Sequence[str], groups: Sequence[Sequence[str]], client: Client
) -> dict[str, list[str]]:
    """The collection's own groups, and those of SSF's neighbours that are safe to swap in."""
    words = [word for word, _ in _uses(texts).most_common(_MOST_WORDS) if word.isalpha()]
    synonyms = {
        word: [pair.b for pair in near if _can_replace(word, pair.b, pair.similarity)]
        for word, near in zip(words, client.similar_words(words), strict=True)
    }
    for group in (list(map(clean, group)) for group in groups):
        synonyms |= dict.fromkeys(group, group)
    return {word: others for word, others in synonyms.items() if others}


def idle_words(entries: Sequence[str]) -> frozenset[str]:
    """From each entry's wordings as one text: grammar, and what many of the entries say."""
    least = max(_FEWEST_USES, _BOILERPLATE_SHARE * len(entries))
    return frozenset(
        word
        for word, count in _uses(entries).items()
        if (count >= least or stem(word) in EMPTY_WORDS) and not _carries_sense(word)
    )


def _uses(texts: Sequence[str]) -> Counter[str]:
    return Counter(
        part for text in texts for part in dict.fromkeys(pieces(text)) if _WORD.match(part)
    )


def _carries_sense(word: str) -> bool:
    return (
        stem(word) in NEGATIONS or stem(word) in OPPOSITES or bool(re.search(r"[\d不没无未]", word))
    )


def _can_replace(word: str, other: str, cosine: float) -> bool:
    return (
        has_han(word) == has_han(other)
        and not (_carries_sense(word) or _carries_sense(other))
        and _are_synonyms(word, other, cosine)
    )


def _are_synonyms(a: str, b: str, cosine: float) -> bool:
    """By SSF's word vectors, which are trusted only on common words."""
    if a.isascii():
        return cosine >= 0.8 and is_common_english(a) and is_common_english(b)
    look_alike = not set(a).isdisjoint(b)  # as 黄瓜 and 南瓜
    is_known = min(dictionary_count(a), dictionary_count(b)) >= _KNOWN_WORD_COUNT
    return is_known and cosine >= (0.95 if look_alike else 0.875)
