"""Finds the one difference that makes a near twin another question.

Encoders put "turn on" beside "turn off", and error 403 beside error 404. These checks compare
words instead. They use general lists, and take subjects from the two texts themselves.
"""

import itertools
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from samesay_methods.glossary import Phrasing
from samesay_methods.grammar import is_negation, negated_words, routes, subjects
from samesay_methods.memo import memoised_if_short
from samesay_methods.normalise import has_han
from samesay_methods.segment import spellings, stem
from samesay_methods.word_lists import EMPTY_WORDS, OPPOSITES, STOP_WORDS

_NUMBER = re.compile(r"(\d+(?:\.\d+)*)(k\b)?")
_NEGATIVE_PREFIXES = ("un", "dis", "de", "non", "in", "im", "il", "ir")
_SHORTEST_PART = 4  # of an English word, for it to count as found inside another
_MOST_PHRASINGS = 32
_MOST_DIFFERENCES = 6
_LONGEST_SUBJECT = 2  # in words


class Conflict(NamedTuple):
    kind: str
    reason: str
    words: tuple[str, str] = ("", "")  # the query's and the entry's, where one replaces the other

    @property
    def may_be_synonym(self) -> bool:
        return self.kind in ("subject", "action")


@dataclass(frozen=True)
class _Facts:
    text: str
    squeezed: str
    sequence: tuple[str, ...]
    words: frozenset[str]
    content: frozenset[str]
    numbers: frozenset[str]
    negated: frozenset[str]
    phrasing: Phrasing
    routes: frozenset[tuple[str, str]]

    def mentions(self, word: str) -> bool:
        """Also inside a longer word, since segmenters and writers join words differently."""
        if word in self.words:
            return True
        return (len(word) >= _SHORTEST_PART or not word.isascii()) and word in self.squeezed

    def place_of(self, word: str, varying: Collection[str]) -> set[tuple[int, str]]:
        """The words just before and after the run of varying words that holds this one."""
        at = self.sequence.index(word)
        sides = {-1: reversed(self.sequence[:at]), 1: iter(self.sequence[at:])}
        return {
            (side, next((w for w in words if w not in varying and w not in STOP_WORDS), ""))
            for side, words in sides.items()
        }

    def run_of(self, words: set[str]) -> str:
        """One word, or Chinese words that stand together. Or else nothing."""
        joined = "".join(word for word in self.sequence if word in words)
        return joined if len(words) == 1 or (has_han(joined) and joined in self.text) else ""

    def without_words(self, han: str) -> str:
        """Less what it begins or ends with that is a word here: 吃螃蟹 beside 吃 西瓜 is 螃蟹."""
        for word in () if han.isascii() else self.sequence:
            han = han.removeprefix(word).removesuffix(word)
        return han

    def written(self, word: str) -> str:
        return next((known for known in spellings(self.text) if stem(known) == word), word)


def _number(digits: str, multiplier: str) -> str:
    if digits.count(".") > 1 or not (multiplier or digits.endswith("0")):
        return digits.lstrip("0")
    return f"{(Decimal(digits) * (1000 if multiplier else 1)).normalize():f}"


@memoised_if_short(4096, size=lambda phrasing: len(phrasing.text), longest=300)
def _facts(phrasing: Phrasing) -> _Facts:
    words = frozenset(phrasing.words)
    return _Facts(
        text=phrasing.text,
        squeezed=phrasing.text.replace(" ", "").replace("-", ""),
        sequence=phrasing.words,
        words=words,
        content=frozenset(w for w in words - EMPTY_WORDS if not is_negation(w) and not w.isdigit()),
        numbers=frozenset(_number(*found) for found in _NUMBER.findall(phrasing.text)),
        negated=negated_words(phrasing.words),
        phrasing=phrasing,
        routes=routes(phrasing.words),
    )


def find_conflict(
    query: Phrasing,
    closest: Phrasing,
    phrasings: Sequence[Phrasing] = (),
    is_name: Callable[[str], bool] = lambda _: False,
) -> Conflict | None:
    """How a query contradicts an entry, given its closest phrasing and all of them.

    A detail counts only if at least half of the entry's phrasings have it, and none has the
    query's: an entry whose variants name several amounts is about none of them.
    """
    entry = [_facts(phrasing) for phrasing in phrasings[:_MOST_PHRASINGS] or [closest]]
    return next(_Comparison(_facts(query), _facts(closest), entry, is_name).conflicts(), None)


class _Comparison:
    def __init__(
        self, query: _Facts, closest: _Facts, entry: list[_Facts], is_name: Callable[[str], bool]
    ) -> None:
        self._query = query
        self._closest = closest
        self._entry = entry
        self._is_name = is_name
        self._extra = {word for word in query.content - entry[0].words if not self._any(word)}
        self._missing = {w for w in closest.content - query.words if not query.mentions(w)}

    def conflicts(self) -> Iterator[Conflict]:
        yield from self._numbers()
        is_near = self._is_twin(slack=_MOST_DIFFERENCES)
        if is_near and has_han(self._query.text) == has_han(self._closest.text):
            yield from self._opposites()
            yield from self._negations()
            yield from self._directions()
            yield from self._subjects()
            yield from self._actions()

    def _numbers(self) -> Iterator[Conflict]:
        asked = self._query.numbers.difference(*(facts.numbers for facts in self._entry))
        stored = self._closest.numbers - self._query.numbers
        stored = frozenset(n for n in stored if self._most([n in f.numbers for f in self._entry]))
        if asked and stored:
            yield Conflict("number", f"another number: {min(asked)}, not {min(stored)}")

    def _opposites(self) -> Iterator[Conflict]:
        query, closest = self._query, self._closest
        is_plain = bool(query.negated) == bool(closest.negated)  # "not on" may well mean "off"
        stored_words = sorted(closest.words - query.words)
        for asked in sorted(query.words - closest.words) if is_plain else ():
            for stored in stored_words:
                if (
                    _are_opposite(asked, stored, query.words, closest.words)
                    and self._is_twin((asked, stored), 1 if {asked, stored} & EMPTY_WORDS else 3)
                    and not any(asked in facts.words for facts in self._entry)
                ):
                    yield self._contrast("opposite", "an opposite", asked, stored)

    def _negations(self) -> Iterator[Conflict]:
        query, closest = self._query, self._closest
        if bool(query.negated) == bool(closest.negated) or not self._is_twin():
            return
        negative, positive = (query, closest) if query.negated else (closest, query)
        shared = [word for word in negative.negated if positive.mentions(word)]
        if shared and not any(bool(facts.negated) == bool(query.negated) for facts in self._entry):
            side = "query" if query.negated else "entry"
            yield Conflict(
                "negation", f'a negation: only the {side} negates "{negative.written(min(shared))}"'
            )

    def _directions(self) -> Iterator[Conflict]:
        for start, end in sorted(self._query.routes):
            if (end, start) in self._closest.routes - self._query.routes and not any(
                (start, end) in facts.routes for facts in self._entry
            ):
                start, end = self._query.written(start), self._query.written(end)
                yield Conflict("direction", f"the other direction: {start} to {end}")

    def _subjects(self) -> Iterator[Conflict]:
        if not (self._extra and self._missing):
            return
        if not (asked := self._named(self._query, self._extra)):
            return
        stored = [
            word
            for word in self._named(self._closest, self._missing)
            if self._most([facts.mentions(word) for facts in self._entry])
            and not any(_abbreviates(word, other) for other in asked)
        ]
        if max(len(asked), len(stored)) > _LONGEST_SUBJECT or not self._is_twin(asked + stored):
            return
        for a, b in itertools.product(asked, stored):
            around = self._query.place_of(a, self._extra) & self._closest.place_of(b, self._missing)
            if len(around) == 2 or any(word for _, word in around) or self._is_twin((a, b), 0):
                yield self._contrast("subject", "another subject", a, b)

    def _actions(self) -> Iterator[Conflict]:
        """Any word at all, where it is the only difference."""
        if not (self._extra and self._missing) or len(self._extra) + len(self._missing) > 3:
            return
        if bool(self._query.negated) != bool(self._closest.negated):  # "can't recall" is "forgot"
            return
        a, b = self._query.run_of(self._extra), self._closest.run_of(self._missing)
        if not (a and b) or a.isascii() != b.isascii() or _abbreviates(a, b):
            return
        if self._most([facts.mentions(b) for facts in self._entry]):
            a, b = self._closest.without_words(a), self._query.without_words(b)
            if a and b:
                yield self._contrast("action", "another key word", a, b)

    def _named(self, facts: _Facts, words: set[str]) -> list[str]:
        names = sorted(word for word in words if self._is_name(word))
        return list(
            dict.fromkeys(names + [word for word in subjects(facts.phrasing) if word in words])
        )

    def _is_twin(self, apart_from: Collection[str] = (), slack: int = 1) -> bool:
        """Whether each side has at most `slack` more words that the other lacks."""
        return all(
            len(side.difference(apart_from)) <= slack for side in (self._extra, self._missing)
        )

    def _any(self, word: str) -> bool:
        return any(facts.mentions(word) for facts in self._entry)

    @staticmethod
    def _most(truths: list[bool]) -> bool:
        return 2 * sum(truths) >= len(truths)

    def _contrast(self, kind: str, label: str, asked: str, stored: str) -> Conflict:
        asked, stored = self._query.written(asked), self._closest.written(stored)
        return Conflict(kind, f'{label}: "{asked}", not "{stored}"', (asked, stored))


def _are_opposite(a: str, b: str, with_a: frozenset[str], with_b: frozenset[str]) -> bool:
    if a not in OPPOSITES and a.isascii() and a[-1] != b[-1]:
        return False
    for agreeing, opposed in OPPOSITES.get(a, ()):
        if b in opposed and agreeing.isdisjoint(with_b) and opposed.isdisjoint(with_a):
            return True
    if a.isascii():
        short, long = sorted((a, b), key=len)
        has_prefix = long.endswith(short) and long.removesuffix(short) in _NEGATIVE_PREFIXES
        return has_prefix and len(short) >= _SHORTEST_PART
    if len(a) != len(b) or len(a) == 1:
        return False
    (x, y), *others = [(x, y) for x, y in zip(a, b, strict=True) if x != y]
    return not others and any(y in opposed for _, opposed in OPPOSITES.get(x, ()))


def _abbreviates(a: str, b: str) -> bool:
    """As 社保 does 社会保险, and "app" does "application"."""
    short, long = sorted((a, b), key=len)
    if short.isascii():
        return len(short) >= 3 and long.startswith(short) and long.isalpha()
    remaining = iter(long)
    return len(short) > 1 and all(character in remaining for character in short)
