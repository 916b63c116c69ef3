"""A collection's own terms, synonyms and stop words, and the reading of text under them."""

import functools
import itertools
import re
import unicodedata
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from typing import NamedTuple

from samesay_methods.normalise import normalise
from samesay_methods.numerals import with_digits
from samesay_methods.segment import LETTER, words
from samesay_methods.word_lists import NEGATIONS


class Phrasing(NamedTuple):
    """A text as the models read it, and its words."""

    text: str
    words: tuple[str, ...]


class Swap(NamedTuple):
    """A word of one text, and the synonym that another text has in its place."""

    word: str
    other: str
    is_joined: bool  # no one group lists both


@functools.cache
def library_versions() -> str:
    """Of all that a text's reading depends on, apart from our own code and the glossary."""
    libraries = [f"{name} {version(name)}" for name in ("jieba", "OpenCC", "PyStemmer")]
    return ", ".join((*libraries, f"Unicode {unicodedata.unidata_version}"))


def clean(text: str) -> str:
    return with_digits(normalise(text))


class Glossary:
    """A synonym is rewritten to the first of its group, which like a term is always one word."""

    def __init__(
        self,
        terms: Iterable[str] = (),
        synonyms: Iterable[Sequence[str]] = (),
        stop_words: Iterable[str] = (),
    ) -> None:
        self._forms = {term: term for term in map(clean, terms)}
        groups = [list(map(clean, group)) for group in synonyms]
        self._groups_of: dict[str, set[int]] = {}
        for number, group in enumerate(groups):
            for word in group:
                self._groups_of.setdefault(word, set()).add(number)
        self._forms |= _first_of_groups(groups)
        self._forms.pop("", None)
        self._finder = _Finder(self._forms)
        self._terms = frozenset(self._forms.values())
        self._stop_words = frozenset(
            word for listed in stop_words for word in self._read(clean(listed)).words
        )
        self._stop_words -= NEGATIONS

    def is_term(self, word: str) -> bool:
        return word in self._terms

    def synonyms_in(self, text: str) -> list[str]:
        """The words of a text that a group lists, each once."""
        cleaned = clean(text) if self._groups_of else ""
        listed = (cleaned[start:stop] for start, stop in self._finder.spans(cleaned))
        return [word for word in dict.fromkeys(listed) if word in self._groups_of]

    def swaps(self, text: str, other: str) -> list[Swap]:
        """The words of `text` that `other` has only as synonyms."""
        theirs, swaps = self.synonyms_in(other), []
        for word in self.synonyms_in(text):
            alike = [own for own in theirs if self._forms[own] == self._forms[word]]
            if alike and word not in alike:
                listed = [own for own in alike if self._groups_of[own] & self._groups_of[word]]
                swaps.append(Swap(word, (listed or alike)[0], is_joined=not listed))
        return swaps

    def read(self, text: str) -> Phrasing:
        phrasing = self._read(clean(text))
        if not self._stop_words:
            return phrasing
        return Phrasing(
            phrasing.text, tuple(w for w in phrasing.words if w not in self._stop_words)
        )

    def _read(self, cleaned: str) -> Phrasing:
        parts: list[str] = []
        found: list[str] = []
        done = 0
        for start, stop in self._finder.spans(cleaned):
            term = self._forms[cleaned[start:stop]]
            parts += cleaned[done:start], term
            found += *words(cleaned[done:start]), term
            done = stop
        return Phrasing("".join(parts) + cleaned[done:], (*found, *words(cleaned[done:])))


def _first_of_groups(groups: list[list[str]]) -> dict[str, str]:
    """Groups that share a word are one group."""
    if not groups:
        return {}
    from scipy.cluster.hierarchy import DisjointSet

    listed = [word for group in groups for word in group if word]
    joined = DisjointSet(listed)
    for group in groups:
        for word, following in itertools.pairwise(filter(None, group)):
            joined.merge(word, following)
    firsts: dict[str, str] = {}
    return {word: firsts.setdefault(joined[word], word) for word in listed}


class _Finder:
    """Finds listed strings, the longest first, and never inside a word of an alphabet."""

    _INSIDE_A_WORD = re.compile(f"(?<={LETTER})(?={LETTER})")

    def __init__(self, listed: Iterable[str]) -> None:
        self._listed = frozenset(listed)
        lengths: dict[str, set[int]] = {}
        for item in self._listed:
            lengths.setdefault(item[0], set()).add(len(item))
        self._lengths = {first: sorted(sizes, reverse=True) for first, sizes in lengths.items()}

    def spans(self, text: str) -> list[tuple[int, int]]:
        spans: list[tuple[int, int]] = []
        for start, character in enumerate(text if self._listed else ""):
            if character not in self._lengths or (spans and start < spans[-1][1]):
                continue
            for stop in (start + length for length in self._lengths[character]):
                if stop <= len(text) and self._is_whole(text, start, stop):
                    spans.append((start, stop))
                    break
        return spans

    def _is_whole(self, text: str, start: int, stop: int) -> bool:
        return text[start:stop] in self._listed and not any(
            self._INSIDE_A_WORD.match(text, edge) for edge in (start, stop)
        )
