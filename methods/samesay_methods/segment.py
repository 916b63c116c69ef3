"""Cuts normalised text into words, and into character n-grams."""

import re
import sys
import threading

import Stemmer

from samesay_methods.chinese_words import chinese_segmenter
from samesay_methods.memo import memoised_if_short
from samesay_methods.normalise import HAN, has_han

LETTER = rf"[^\W_{HAN}]"
# A run of Han characters, or a word such as "don't", "3.5", "c++" or "c#".
_PIECE = re.compile(
    rf"([{HAN}]+)|({LETTER}+(?:(?:'|(?<=\d)\.(?=\d)){LETTER}+)*(?:(?:\+\+|#)(?!{LETTER}))?)"
)
_stemmer = Stemmer.Stemmer("english", 0)
_lock = threading.Lock()


def words(normalised: str) -> tuple[str, ...]:
    """jieba's words for Chinese, and Snowball stems for the rest."""
    found: list[str] = []
    for han, other in _PIECE.findall(normalised):
        if han:
            found.extend(chinese_segmenter().cut(han))
        else:
            found.append(stem(other))
    return tuple(map(sys.intern, found))


def characters_and_words(normalised: str) -> list[str]:
    """As `words`, but with Chinese cut into single characters."""
    return [unit for han, other in _PIECE.findall(normalised) for unit in han or [stem(other)]]


def pieces(normalised: str) -> list[str]:
    """The words as they are written, and what stands between them. Joined, they are the text."""
    return [
        piece
        for part in filter(None, _PIECE.split(normalised))
        for piece in (chinese_segmenter().cut(part) if has_han(part) else [part])
    ]


def spellings(normalised: str) -> list[str]:
    """The words that are not Chinese, as they are written."""
    return [other for _, other in _PIECE.findall(normalised) if other]


def grams(normalised: str) -> list[str]:
    """Han 1- and 2-grams, and the 3-grams of other words with a space at each end."""
    found: list[str] = []
    for han, other in _PIECE.findall(normalised):
        if han:
            found.extend(han)
            found.extend(map(str.__add__, han, han[1:], strict=False))
        else:
            found.extend(_trigrams(other))
    return found


def stems_and_pairs(normalised: str) -> list[str]:
    """Terms that need no segmenter: each two adjacent Han characters, and other words' stems."""
    found: list[str] = []
    for han, other in _PIECE.findall(normalised):
        if len(han) > 1:
            found.extend(map(str.__add__, han, han[1:], strict=False))
        else:
            found.append(han or stem(other))
    return found


@memoised_if_short(50_000)
def stem(word: str) -> str:
    with _lock:  # a Stemmer holds state
        return str(_stemmer.stemWord(word))


@memoised_if_short(20_000)
def _trigrams(word: str) -> tuple[str, ...]:
    padded = f" {word} "
    return tuple(sys.intern(padded[start : start + 3]) for start in range(len(word)))
