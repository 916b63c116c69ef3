"""Reads typos, homophones and toneless pinyin as the collection's own words.

A word is changed only if it is neither in the collection nor a common word, so that a real word
is never turned into its neighbour.
"""

import itertools
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from samesay_methods.glossary import Phrasing
from samesay_methods.normalise import HAN, has_han, normalise
from samesay_methods.segment import dictionary_count, spellings, stem
from samesay_methods.sounds import is_pinyin, sound, sounds
from samesay_methods.word_lists import EMPTY_WORDS, common_english

Count = Callable[[str], int]
"""How many live phrasings of the collection hold a word."""

_SHORTEST_TYPO = 5
_LONGEST_WORD = 6  # in Han characters
_LONGEST_SOUND = 6 * _LONGEST_WORD
_REAL_WORD_COUNT = 20  # in jieba's dictionary, which also lists some rarer misspellings
_MOST_REPAIRS = 8
_LONGEST_QUERY = 500  # in a longer text, a slip hardly matters
_HAN_WORD = re.compile(f"[{HAN}]+")
_LATIN_WORD = re.compile(r"(?<![a-z0-9'])[a-z]+(?![a-z0-9'])")
_LATIN_RUN = re.compile(r"(?<![a-z0-9])[a-z]+(?:[ '][a-z]+)*(?![a-z0-9])")


class Repair(NamedTuple):
    start: int
    stop: int
    meant: str


class Lexicon:
    """Every word that a collection has had, by spelling and by sound. It only ever grows."""

    def __init__(self) -> None:
        self._seen: set[str] = set()
        self._by_shape: dict[tuple[str, int], list[str]] = {}
        self._by_sound: dict[str, list[str]] = {}

    def add(self, phrasings: Iterable[Phrasing]) -> None:
        for phrasing in phrasings:
            han_words = () if phrasing.text.isascii() else phrasing.words
            for word in {*spellings(phrasing.text), *han_words} - self._seen:
                self._add(word, phrasing.text)

    def repairs(self, query: Phrasing, count: Count) -> list[Repair]:
        """What to replace in the query's text, in order."""
        if len(query.text) > _LONGEST_QUERY:
            return []
        found = self._pinyin(query.text, count) + self._typos(query.text, count)
        if self._by_sound and has_han(query.text):
            found += self._homophones(query, count)
        kept: list[Repair] = []
        for repair in found:
            if all(repair.stop <= other.start or other.stop <= repair.start for other in kept):
                kept.append(repair)
            if len(kept) == _MOST_REPAIRS:
                break
        return sorted(kept)

    def _add(self, word: str, text: str) -> None:
        if _HAN_WORD.fullmatch(word):
            if not self._by_sound:  # the first Chinese word: pinyin queries have grammar too
                for common in filter(_HAN_WORD.fullmatch, sorted(EMPTY_WORDS)):
                    self._add_sounds(common)
            self._add_sounds(word)
        elif word.isascii() and word.isalpha() and word in spellings(text):
            self._by_shape.setdefault((word[0], len(word)), []).append(word)
        self._seen.add(word)

    def _add_sounds(self, word: str) -> None:
        for key in sounds(word) if len(word) <= _LONGEST_WORD else ():
            self._by_sound.setdefault(key, []).append(word)

    def _typos(self, text: str, count: Count) -> list[Repair]:
        repairs = []
        for found in _LATIN_WORD.finditer(text):
            word = found[0]
            if len(word) < _SHORTEST_TYPO or word in common_english() or count(stem(word)):
                continue
            near = self._one_edit_from(word, count)
            if not near and word.endswith("s") and len(word) > _SHORTEST_TYPO:
                near = self._one_edit_from(word[:-1], count)
            if near and max(near)[0]:
                repairs.append(Repair(*found.span(), max(near)[1]))
        return repairs

    def _one_edit_from(self, word: str, count: Count) -> list[tuple[int, str]]:
        sizes = range(len(word) - 1, len(word) + 2)
        alike = [known for size in sizes for known in self._by_shape.get((word[0], size), ())]
        found = process.extract(word, alike, scorer=OSA.distance, score_cutoff=1, limit=None)
        return [(count(stem(known)), known) for known, _, _ in found]

    def _homophones(self, query: Phrasing, count: Count) -> list[Repair]:
        """The longest first. One character is changed, in or beside a doubtful word."""
        text, repairs = query.text, []
        for place in _doubtful_places(query, count):
            for size in range(2, _LONGEST_WORD + 1):
                for start in range(max(place - size + 1, 0), min(place, len(text) - size) + 1):
                    typed = text[start : start + size]
                    near = [
                        (count(word), word)
                        for word in self._by_sound.get(sound(typed), ())
                        if _differences(word, typed) in _allowed(size, place - start)
                    ]
                    if near and max(near)[0] and not _is_real(typed):
                        repairs.append(Repair(start, start + size, max(near)[1]))
        return sorted(repairs, key=lambda repair: repair.start - repair.stop)

    def _pinyin(self, text: str, count: Count) -> list[Repair]:
        repairs = []
        for run in _LATIN_RUN.finditer(text) if self._by_sound else ():
            pieces = re.split("[ ']", run[0])
            is_foreign = all(p in common_english() or count(stem(p)) for p in pieces)
            if is_foreign and (len(pieces) < 3 or any(len(piece) > 6 for piece in pieces)):
                continue
            if all(is_pinyin(p) or count(stem(p)) for p in pieces) and (
                meant := self._spelled_out("".join(pieces), count)
            ):
                repairs.append(Repair(*run.span(), meant))
        return repairs

    def _spelled_out(self, letters: str, count: Count) -> str:
        """The reading with the longest known words, if they make up most of the letters."""
        best: list[tuple[float, tuple[str, ...], int]] = [(0, (), 0)]  # merit, pieces, letters read
        for stop in range(1, len(letters) + 1):
            merit, pieces, read = best[-1]
            options = [(merit, (*pieces, letters[stop - 1]), read)]
            for start in range(max(stop - _LONGEST_SOUND, 0), stop - 1):
                known = self._by_sound.get(letters[start:stop], ())
                usable = [(count(w), w) for w in known if count(w) or w in EMPTY_WORDS]
                if usable:
                    word = max(usable)[1]
                    merit, pieces, read = best[start]
                    gain = (stop - start) * (1 if len(word) > 1 else 0.5) - 0.1
                    options.append((merit + gain, (*pieces, word), read + stop - start))
            best.append(max(options))
        _, pieces, read = best[-1]
        has_subject = any(len(piece) > 1 and piece not in EMPTY_WORDS for piece in pieces)
        return "".join(pieces) if has_subject and 2 * read > len(letters) else ""


def repaired(text: str, repairs: list[Repair]) -> str:
    for start, stop, meant in reversed(repairs):
        text = text[:start] + meant + text[stop:]
    return normalise(text)


def _doubtful_places(query: Phrasing, count: Count) -> Iterable[int]:
    """A wrong character leaves a word that nobody uses, or falls out as a word of its own."""
    places, position = [], 0
    for word in filter(_HAN_WORD.fullmatch, query.words):
        position = query.text.find(word, position)
        is_sound = word in EMPTY_WORDS or (len(word) > 1 and (count(word) or _is_real(word)))
        if not is_sound:
            places.append(range(position, position + len(word)))
        position += len(word)
    return itertools.chain.from_iterable(places)


def _is_real(word: str) -> bool:
    return dictionary_count(word) >= _REAL_WORD_COUNT


def _differences(word: str, typed: str) -> list[int]:
    return [n for n, (a, b) in enumerate(itertools.zip_longest(word, typed)) if a != b]


def _allowed(size: int, doubtful: int) -> list[list[int]]:
    """Words of two characters have many homophones, so only the doubtful character may differ."""
    return [[doubtful]] if size == 2 else [[place] for place in range(size)]
