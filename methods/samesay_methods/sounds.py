"""Toneless pinyin."""

import functools
import itertools
import os
import re
import unicodedata

from samesay_methods.trie import Contents, WordTrie, library_file

_MOST_READINGS = 2
_MOST_SPELLINGS = 8


def sound(han: str) -> str:
    """By each character's commonest reading."""
    return "".join(_readings(character)[0] for character in han)


def sounds(han: str) -> set[str]:
    """The likely ways to read a word: 银行 is yinxing or yinhang."""
    readings = itertools.product(*map(_readings, han))
    return set(map("".join, itertools.islice(readings, _MOST_SPELLINGS)))


def is_pinyin(letters: str) -> bool:
    """Whether the letters can be cut into syllables."""
    syllables, reached = _syllables(), {0}
    for start in range(len(letters)):
        if start in reached:
            ends = range(start + 1, min(start + 6, len(letters)) + 1)
            reached.update(end for end in ends if letters[start:end] in syllables)
    return len(letters) in reached


@functools.lru_cache(maxsize=20_000)
def _readings(character: str) -> tuple[str, ...]:
    table = _table()
    if (place := table.ids.get(character)) is None:
        return _toneless_readings(character)
    return tuple(table.notes[int(table.columns[0][place])].split(","))


def _toneless_readings(listed: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(_toneless, listed.split(","))))[:_MOST_READINGS]


def _toneless(syllable: str) -> str:
    decomposed = unicodedata.normalize("NFD", syllable).replace("u\u0308", "v")
    return re.sub("[\u0300-\u036f]", "", decomposed)


@functools.cache
def _syllables() -> frozenset[str]:
    commonest = {listed.partition(",")[0] for listed in _table().notes}
    return frozenset(s for s in commonest if re.search("[aeiouv]", s))


@functools.cache
def _table() -> WordTrie:
    """Each character's place in the notes, which list readings."""
    return WordTrie.cached("pypinyin", _read_table, [library_file("pypinyin", "pinyin_dict.json")])


def _read_table() -> Contents:
    os.environ.setdefault("PYPINYIN_NO_PHRASES", "1")  # a large table that we don't use
    from pypinyin.pinyin_dict import pinyin_dict

    rows, places = {}, dict[str, int]()
    for code, listed in pinyin_dict.items():
        rows[chr(code)] = [places.setdefault(",".join(_toneless_readings(listed)), len(places))]
    return Contents(rows, list(places))
