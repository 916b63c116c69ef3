"""Lines a query up with an entry, and finds the words that only one of them has."""

import functools
import itertools
import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from anyascii import anyascii

from samesay_methods.glossary import Glossary, Phrasing
from samesay_methods.memo import memoised_if_short
from samesay_methods.normalise import converter, has_han
from samesay_methods.segment import spellings, stem
from samesay_methods.verifying.details import Detail, agree, converts, split_details
from samesay_methods.verifying.grammar import asked_for, is_asking, is_negation, negated_words
from samesay_methods.word_lists import EMPTY_WORDS

DETAIL = "0"
"""Stands for a detail among a text's words."""

MOST_PHRASINGS = 32
_FEW = 20  # of details or spans; more are not compared each with each
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-zA-Z]*\b|\b[a-zA-Z][a-z]*[A-Z][a-zA-Z]*\b", re.ASCII)


@dataclass(frozen=True)
class Text:
    """What is compared of one text."""

    phrasing: Phrasing
    details: tuple[Detail, ...]
    values: frozenset[tuple[Hashable, str]]  # each detail's, with its unit
    sequence: tuple[str, ...]  # its words, with a mark in place of each detail
    words: frozenset[str]
    content: tuple[str, ...]  # those that mean something, each once
    plain_words: frozenset[str]  # those that are not Chinese, without accents
    joined: tuple[str, ...]  # each two adjacent ones of those, as one
    openings: frozenset[str]  # the first two letters of all these, which stemming keeps
    names: frozenset[str]
    negated: frozenset[str]
    spelled: dict[str, str]  # each stem's word

    def mentions(self, word: str) -> bool:
        """Writers join words differently, and the segmenter cuts Chinese differently."""
        if word in self.words:
            return True
        return word in self.phrasing.text if has_han(word) else self.has_form(_plain(word))

    def has_form(self, word: str) -> bool:
        """Whether it is the stem of a word, or of two adjacent ones that are joined."""
        if (opening := word[:2]) not in self.openings:
            return False
        alike = (own for own in self.joined if own.startswith(opening))
        return word in self.plain_words or word in map(stem, alike)

    def written(self, word: str) -> str:
        return self.spelled.get(word, word)


def text_of(written: str, phrasing: Phrasing, glossary: Glossary) -> Text:
    return _text_of((written, phrasing, glossary))


@memoised_if_short(2_048, size=lambda own: len(own[0]), longest=300)
def _text_of(given: tuple[str, Phrasing, Glossary]) -> Text:
    written, phrasing, glossary = given
    details, rest = split_details(written)
    sequence = phrasing.words if rest is None else glossary.read(rest).words
    letters = spellings(phrasing.text)
    plain_words = frozenset([_plain(w) for w in sequence if w.isascii() or not has_han(w)])
    joined = tuple(map(str.__add__, letters, letters[1:], strict=False))
    names = names_in(written)
    meant = (w for w in sequence if (w not in EMPTY_WORDS or w in names) and not is_negation(w))
    return Text(
        phrasing=phrasing,
        details=details,
        values=frozenset((own.value, own.unit) for own in details),
        sequence=sequence,
        words=frozenset(sequence),
        content=tuple(word for word in dict.fromkeys(meant) if word != DETAIL),
        plain_words=plain_words,
        joined=joined,
        openings=frozenset([word[:2] for word in (*plain_words, *joined)]),
        names=frozenset((*names, *filter(glossary.is_term, sequence))),
        negated=negated_words(phrasing.words),
        spelled={stem(word): word for word in reversed(letters)},
    )


def _plain(word: str) -> str:
    return word if word.isascii() else stem(anyascii(word))


def names_in(written: str) -> set[str]:
    """The stems of the words that capitals mark as names, unless it is a title."""
    if written.lower() == written or written.isupper():
        return set()
    if 2 * sum(map(str.istitle, written.split())) > written.count(" ") + 2:
        return set()
    return {stem(name.lower()) for name in _NAME.findall(written)} - {"i"}


class Span(NamedTuple):
    """Adjacent words of one text that the other lacks."""

    text: Text
    start: int
    stop: int
    written: str

    @property
    def words(self) -> tuple[str, ...]:
        return self.text.sequence[self.start : self.stop]

    @property
    def neighbours(self) -> tuple[str, str]:
        padded = "", *self.text.sequence, ""
        return padded[self.start], padded[self.stop + 1]


class Alignment:
    """A detail or word of the entry counts only if at least half of its phrasings have it, and one
    of the query only if none has. So an entry whose variants name several amounts is about none.
    """

    def __init__(self, query: Text, closest: Text, phrasings: Sequence[Text] = ()) -> None:
        self.query, self.closest = query, closest
        self.phrasings = phrasings[:MOST_PHRASINGS] or [closest]
        self.is_bilingual = has_han(query.phrasing.text) != has_han(closest.phrasing.text)
        self.extra_details = [
            own
            for own in query.details
            if not any(_has(text, own) for text in (closest, *self.phrasings))
        ]
        self.missing_details = [
            own
            for own in closest.details
            if not _has(query, own) and self.most([_has(text, own) for text in self.phrasings])
        ]
        self.extra = [
            word
            for word in _unmatched(query, closest)
            if not any(text.mentions(word) for text in self.phrasings)
        ]
        self.missing = [
            word
            for word in _unmatched(closest, query)
            if self.most([text.mentions(word) for text in self.phrasings])
        ]

    @staticmethod
    def most(truths: list[bool]) -> bool:
        return 2 * sum(truths) >= len(truths)

    def differs_by(self, count: int, apart_from: Sequence[str] = ()) -> bool:
        """Whether each side has at most so many words that the other lacks."""
        return all(len({*own} - {*apart_from}) <= count for own in (self.extra, self.missing))

    @functools.cached_property
    def spans(self) -> tuple[list[Span], list[Span]]:
        """The query's, and the entry's."""
        ours = _spans(self.query, self.extra, self.extra_details, self.closest)
        theirs = _spans(self.closest, self.missing, self.missing_details, self.query)
        for a, b in list(itertools.product(ours[:_FEW], theirs[:_FEW])):
            if a in ours and b in theirs and has_han(a.written) and _are_regional(a, b):
                ours.remove(a)
                theirs.remove(b)
        return ours, theirs


def _has(text: Text, detail: Detail) -> bool:
    if (detail.value, detail.unit) in text.values:
        return True
    return any(agree(detail, own) for own in text.details[:_FEW])


def _unmatched(text: Text, other: Text) -> list[str]:
    lacking = [word for word in text.content if not other.mentions(word)]
    if not lacking:
        return []
    # "check out" is in "checkout", and a unit is compared with its number.
    joined, unexplained = set[str](), set(lacking)
    for a, b in itertools.pairwise(text.sequence if other.openings else ()):
        if a in unexplained or b in unexplained:
            both = text.written(a) + text.written(b)
            if both[:2] in other.openings and other.has_form(stem(both)):
                joined.update((a, b))
    units = {
        stem(own.unit.lower())
        for own in text.details[:_FEW]
        if any(converts(own, theirs) for theirs in other.details[:_FEW])
    }
    asks_alike = asked_for(other.sequence) and not any(map(is_asking, other.content))
    asking = set(filter(is_asking, lacking if asks_alike else ()))  # 几月份 beside 什么时候
    explained = joined | units | asking
    return [word for word in lacking if word not in explained]


def _spans(text: Text, words: list[str], details: list[Detail], other: Text) -> list[Span]:
    own_details, written, wanted = iter(text.details), [], {*words, *details}
    for word in text.sequence:
        if word == DETAIL:
            own = next(own_details, None)
            written.append(own.written if own and own in wanted else "")
        else:
            written.append(text.written(word) if word in wanted else "")
            wanted.discard(word)
    spans: list[Span] = []
    # In another language, every word differs, and each must find its own translation.
    is_by_word = has_han(text.phrasing.text) != has_han(other.phrasing.text)
    for (differs, _), run in itertools.groupby(
        range(len(written)), lambda at: (bool(written[at]), at * is_by_word)
    ):
        if differs and len(spans) < _FEW:
            start, last = (places := list(run))[0], places[-1]
            joined = " ".join(written[start : last + 1])
            if has_han(squeezed := joined.replace(" ", "")):
                joined = _without_ends(squeezed, other)
            elif squeezed in text.phrasing.text:  # as "k8s"
                joined = squeezed
            spans += [Span(text, start, last + 1, joined)] if joined else []
    return spans


def _without_ends(han: str, other: Text) -> str:
    """Less what it begins or ends with that is a word there: 副总经理 beside 总经理 is 副."""
    for word in other.sequence:
        if len(word) > 1 or (word in EMPTY_WORDS and len(han) > 2):
            han = han.removeprefix(word).removesuffix(word)
    return han


def _are_regional(a: Span, b: Span) -> bool:
    """As Taiwan's 印表机 is the mainland's 打印机."""
    return _mainland(a.written) == b.written or _mainland(b.written) == a.written


@memoised_if_short(4_096)
def _mainland(simplified: str) -> str:
    return str(converter("tw2sp").convert(converter("s2tw").convert(simplified)))
