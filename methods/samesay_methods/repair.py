"""Reads typos, homophones and toneless pinyin as the collection's own words.

A word is changed only if it is neither in the collection nor a common word, so that a real word
is never turned into its neighbour.
"""

import functools
import itertools
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from rapidfuzz import process
from rapidfuzz.distance import OSA, Hamming

from samesay_methods.chinese_words import dictionary_count
from samesay_methods.glossary import Phrasing
from samesay_methods.normalise import HAN, normalise
from samesay_methods.segment import spellings, stem
from samesay_methods.sounds import is_pinyin, sound, sounds
from samesay_methods.word_lists import EMPTY_WORDS, RAREST, english_frequencies, is_common_english

_SHORTEST_TYPO = 5
_LONGEST_WORD = 6  # in Han characters
_LONGEST_SOUND = 6 * _LONGEST_WORD
_REAL_WORD_COUNT = 4  # in jieba's dictionary, which gives 2 or 3 to some misspellings
_MOST_MISSPELT = 0.03  # of a word's uses
_MOST_REPAIRS = 8
_LONGEST_QUERY = 500  # in a longer text, a slip hardly matters
_HAN_WORD = re.compile(f"[{HAN}]+")
_LATIN_WORD = re.compile(r"(?<![a-z0-9'])[a-z]+(?![a-z0-9'])")
_LATIN_RUN = re.compile(r"(?<![a-z0-9])[a-z]+(?:[ '][a-z]+)*(?![a-z0-9])")


class Repair(NamedTuple):
    start: int
    stop: int
    meant: str


class Lexicon(Protocol):
    """A collection's words."""

    @property
    def has_chinese(self) -> bool: ...

    def count(self, word: str) -> int:
        """How many phrasings hold a word, which is a stem unless it is Chinese."""

    def has_spelling(self, spelling: str) -> bool:
        """Whether a phrasing has this very form of a word."""

    def find(self, keys: Sequence[str]) -> Mapping[str, Collection[str]]:
        """The words under those of these `lookup_keys` that have any. Some may be out of use."""


def repairable_words(phrasing: Phrasing) -> set[str]:
    """The words of a stored phrasing that a slip in a query may be read as."""
    latin = {word for word in spellings(phrasing.text) if word.isascii() and word.isalpha()}
    if phrasing.text.isascii():
        return latin
    return latin | {w for w in phrasing.words if len(w) <= _LONGEST_WORD and _HAN_WORD.fullmatch(w)}


def lookup_keys(word: str) -> list[str]:
    """A Chinese word is found by its sounds, and another by its first letter and its length."""
    return [_shape(word[0], len(word))] if word.isascii() else list(sounds(word))


def repairs_of(query: Phrasing, lexicon: Lexicon, names: Collection[str] = ()) -> list[Repair]:
    """What to replace in the query's text, in order. A name is left as it is."""
    if len(query.text) > _LONGEST_QUERY:
        return []
    typos = _typos(query.text, lexicon)
    found = [own for own in typos if stem(query.text[own.start : own.stop]) not in names]
    if lexicon.has_chinese:
        found = _pinyin(query.text, lexicon) + found + _homophones(query, lexicon)
    kept: list[Repair] = []
    for repair in found:
        if all(repair.stop <= other.start or other.stop <= repair.start for other in kept):
            kept.append(repair)
        if len(kept) == _MOST_REPAIRS:
            break
    return sorted(kept)


def _shape(first_letter: str, length: int) -> str:
    return f"{first_letter}{length}"


def _typos(text: str, lexicon: Lexicon) -> list[Repair]:
    repairs = []
    for found in _LATIN_WORD.finditer(text):
        word = found[0]
        if len(word) < _SHORTEST_TYPO or is_common_english(word) or lexicon.count(stem(word)):
            continue
        near = _one_edit_from(word, lexicon)
        if not near and word.endswith("s") and len(word) > _SHORTEST_TYPO:
            near = _one_edit_from(word[:-1], lexicon)
        if near and _is_slip(word, max(near)[1]):
            repairs.append(Repair(*found.span(), max(near)[1]))
    return repairs


def _is_slip(typed: str, meant: str) -> bool:
    """A misspelling is far rarer than its word, as nitrite beside nitrate is not.

    The tables can't say that of a rare word, so there a changed letter may make another word.
    """
    frequency = english_frequencies().get
    if (
        not is_common_english(meant)
        and Hamming.distance(typed, meant) == 1
        and len(typed) == len(meant)
    ):
        return False
    return frequency(typed, 0) <= frequency(meant, RAREST) * _MOST_MISSPELT


def _one_edit_from(word: str, lexicon: Lexicon) -> list[tuple[int, str]]:
    shapes = [_shape(word[0], size) for size in range(len(word) - 1, len(word) + 2)]
    alike = [known for words in lexicon.find(shapes).values() for known in words]
    found = process.extract(word, alike, scorer=OSA.distance, score_cutoff=1, limit=None)
    return [(lexicon.count(stem(w)), w) for w, _, _ in found if lexicon.has_spelling(w)]


def _homophones(query: Phrasing, lexicon: Lexicon) -> list[Repair]:
    """The longest first. One character is changed, in or beside a doubtful word."""
    text, count, repairs = query.text, lexicon.count, []
    if not (places := list(_doubtful_places(query, count))):
        return []
    syllables = list(map(sound, text))
    spans = [
        (place, start, size, "".join(syllables[start : start + size]))
        for place in places
        for size in range(2, _LONGEST_WORD + 1)
        for start in range(max(place - size + 1, 0), min(place, len(text) - size) + 1)
    ]
    by_sound = lexicon.find(list({span[-1] for span in spans}))
    for place, start, size, heard in spans:
        if heard not in by_sound:
            continue
        typed = text[start : start + size]
        near = [
            (count(word), word)
            for word in by_sound[heard]
            if _differences(word, typed) in _allowed(size, place - start)
        ]
        if near and max(near)[0] and not _is_real(typed):
            repairs.append(Repair(start, start + size, max(near)[1]))
    return sorted(repairs, key=lambda repair: repair.start - repair.stop)


def _pinyin(text: str, lexicon: Lexicon) -> list[Repair]:
    count, repairs = lexicon.count, []
    for run in _LATIN_RUN.finditer(text):
        pieces = re.split("[ ']", run[0])
        is_foreign = all(is_common_english(p) or count(stem(p)) for p in pieces)
        if is_foreign and (len(pieces) < 3 or any(len(piece) > 6 for piece in pieces)):
            continue
        if all(is_pinyin(p) or count(stem(p)) for p in pieces) and (
            meant := _spelled_out("".join(pieces), lexicon)
        ):
            repairs.append(Repair(*run.span(), meant))
    return repairs


def _spelled_out(letters: str, lexicon: Lexicon) -> str:
    """The reading with the longest known words, if it spells every syllable."""

    def starts(stop: int) -> range:
        return range(max(stop - _LONGEST_SOUND, 0), stop - 1)

    stops, count = range(1, len(letters) + 1), lexicon.count
    by_sound = lexicon.find(list({letters[a:b] for b in stops for a in starts(b)}))
    best: list[tuple[float, tuple[str, ...]]] = [(0, ())]  # merit, and pieces
    for stop in stops:
        merit, pieces = best[-1]
        options = [(merit, (*pieces, letters[stop - 1]))]
        for start in starts(stop):
            heard = letters[start:stop]
            known = *by_sound.get(heard, ()), *_grammar_by_sound().get(heard, ())
            usable = [(count(w), w) for w in known if count(w) or w in EMPTY_WORDS]
            if usable:
                word = max(usable)[1]
                merit, pieces = best[start]
                gain = (stop - start) * (1 if len(word) > 1 else 0.5) - 0.1
                options.append((merit + gain, (*pieces, word)))
        best.append(max(options))
    _, pieces = best[-1]
    has_subject = any(len(piece) > 1 and piece not in EMPTY_WORDS for piece in pieces)
    reading = "".join(pieces)
    is_whole = all(count(stem(rest)) for rest in _LATIN_WORD.findall(reading))
    return reading if has_subject and is_whole else ""


@functools.cache
def _grammar_by_sound() -> dict[str, list[str]]:
    """A query in pinyin has grammar too, which the collection may lack."""
    by_sound: dict[str, list[str]] = {}
    for word in filter(_HAN_WORD.fullmatch, sorted(EMPTY_WORDS)):
        for key in sounds(word):
            by_sound.setdefault(key, []).append(word)
    return by_sound


def repaired(text: str, repairs: list[Repair]) -> str:
    for start, stop, meant in reversed(repairs):
        text = text[:start] + meant + text[stop:]
    return normalise(text)


def _doubtful_places(query: Phrasing, count: Callable[[str], int]) -> Iterable[int]:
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
