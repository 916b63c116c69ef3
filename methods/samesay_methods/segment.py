"""Cuts normalised text into words, and into character n-grams."""

import functools
import re
import sys
import threading
import warnings
from typing import Any

import Stemmer

from samesay_methods.memo import memoised_if_short
from samesay_methods.normalise import HAN, has_han

type _Table = dict[str, dict[str, float]]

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


def dictionary_count(word: str) -> int:
    """How often a Chinese word came in the corpus behind jieba's dictionary."""
    return int(chinese_segmenter().FREQ.get(word, 0))


@memoised_if_short(20_000)
def _trigrams(word: str) -> tuple[str, ...]:
    padded = f" {word} "
    return tuple(sys.intern(padded[start : start + 3]) for start in range(len(word)))


@functools.cache
def chinese_segmenter() -> Any:
    """Our own jieba, built in memory: its usual start reads a cache from the shared temp folder."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # its source has old-style escapes
        import jieba

    jieba.finalseg.viterbi = _viterbi
    segmenter = jieba.Tokenizer()
    segmenter.FREQ, segmenter.total = segmenter.gen_pfdict(segmenter.get_dict_file())
    segmenter.initialized = True
    return segmenter


def _viterbi(
    text: str, states: str, starts: dict[str, float], transitions: _Table, emissions: _Table
) -> tuple[float, list[str]]:
    """Gives exactly what jieba's own gives, which copies its paths and so takes quadratic time."""
    from jieba.finalseg import MIN_FLOAT, PrevStatus

    scores = {state: starts[state] + emissions[state].get(text[0], MIN_FLOAT) for state in states}
    back_pointers = []
    for character in text[1:]:
        new_scores, pointers = {}, {}
        for state in states:
            emission = emissions[state].get(character, MIN_FLOAT)
            new_scores[state], pointers[state] = max(
                [
                    (scores[before] + transitions[before].get(state, MIN_FLOAT) + emission, before)
                    for before in PrevStatus[state]
                ]
            )
        scores = new_scores
        back_pointers.append(pointers)
    score, last = max((scores[state], state) for state in "ES")  # a word's end, or a lone character
    path = [last]
    for pointers in reversed(back_pointers):
        path.append(pointers[path[-1]])
    return score, path[::-1]
