"""The differences between a query and an entry that need no model to be seen as harmful.

Encoders put "turn on" beside "turn off", and error 403 beside error 404.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from samesay_methods.verifying.alignment import DETAIL, Alignment, Text
from samesay_methods.verifying.grammar import (
    are_exchanged,
    are_swapped,
    asked_for,
    grammar_contrast,
    keep_their_order,
    routes,
)
from samesay_methods.word_lists import EMPTY_WORDS, OPPOSITES

_NEGATIVE_PREFIXES = ("un", "dis", "de", "non", "in", "im", "il", "ir")
_SHORTEST_STEM = 4
_MOST_DIFFERENCES = 6
_MOST_DETAILS = 20
_LONGEST_QUOTE = 60


class Conflict(NamedTuple):
    kind: str
    reason: str


def find_conflict(pair: Alignment) -> Conflict | None:
    checks = [_details]
    if pair.is_bilingual or pair.differs_by(2):
        checks += _roles, _directions
    if not pair.is_bilingual and pair.differs_by(_MOST_DIFFERENCES):
        checks += _opposites, _negations, _participants, _grammar
    return next((conflict for check in checks for conflict in check(pair)), None)


def contrast(kind: str, asked: str, stored: str) -> Conflict:
    return Conflict(kind, f"another {kind}: {quoted(asked)}, not {quoted(stored)}")


def quoted(text: str) -> str:
    return f'"{text[:_LONGEST_QUOTE]}{"…" * (len(text) > _LONGEST_QUOTE)}"'


def _details(pair: Alignment) -> Iterator[Conflict]:
    for a, b in itertools.product(
        pair.extra_details[:_MOST_DETAILS], pair.missing_details[:_MOST_DETAILS]
    ):
        if a.kind == b.kind or {a.kind, b.kind} == {"number", "time"}:
            asked, stored = (
                f"{own.written} {own.unit}"
                if a.value == b.value and own.unit not in own.written and a.kind == "number"
                else own.written
                for own in (a, b)
            )
            yield Conflict(a.kind, f"another {a.kind}: {asked}, not {stored}")
    if pair.differs_by(0) and pair.query.content == pair.closest.content:
        for side, details in (("query", pair.extra_details), ("entry", pair.missing_details)):
            for own in details:
                if own.kind == "symbol":
                    yield Conflict("symbol", f'only the {side} has "{own.written}"')


def _roles(pair: Alignment) -> Iterator[Conflict]:
    """The same numbers, which count other things or stand in each other's places."""
    ours, theirs = ([d for d in t.details if d.kind != "emoji"] for t in (pair.query, pair.closest))
    values, others = [own.value for own in ours], [own.value for own in theirs]
    if len(pair.phrasings) > 1 or values == others or set(values) != set(others):
        return
    counted, counted_there = (_counted(text) for text in (pair.query, pair.closest))
    if any(counted_there.get(word, value) != value for word, value in counted.items()):
        written = [", ".join(own.written for own in side) for side in (ours, theirs)]
        yield Conflict("number", "numbers in other roles: {}, not {}".format(*written))


def _counted(text: Text) -> dict[tuple[str, str], object]:
    """Each detail's value, by its unit and the word that follows it."""
    places = [at for at, word in enumerate(text.sequence) if word == DETAIL]
    following = ["".join(text.sequence[at + 1 : at + 2])[:5] for at in places]
    return {
        (own.unit if own.unit in own.written else "", word): own.value
        for own, word in zip(text.details, following, strict=False)
    }


def _directions(pair: Alignment) -> Iterator[Conflict]:
    asked = routes(pair.query.phrasing.words)
    for end, start in sorted(routes(pair.closest.phrasing.words) - asked if asked else ()):
        if (start, end) in asked and not any(
            (start, end) in routes(text.phrasing.words) for text in pair.phrasings
        ):
            start, end = pair.query.written(start), pair.query.written(end)
            yield Conflict("direction", f"the other direction: {start} to {end}")


def _participants(pair: Alignment) -> Iterator[Conflict]:
    def swapped(text: Text) -> tuple[str, str] | None:
        both = pair.query.sequence, text.sequence
        if keep_their_order(*both):
            return None
        return (pair.differs_by(2) and are_swapped(*both)) or are_exchanged(*both)

    if (found := swapped(pair.closest)) and pair.most(
        [bool(swapped(own)) for own in pair.phrasings]
    ):
        first, second = map(pair.query.written, found)
        yield Conflict("order", f'"{first}" and "{second}" have changed places')


def _opposites(pair: Alignment) -> Iterator[Conflict]:
    query, closest = pair.query, pair.closest
    if bool(query.negated) != bool(closest.negated):  # "not on" may well mean "off"
        return
    stored_words = sorted(closest.words - query.words)
    for a, b in itertools.product(sorted(query.words - closest.words), stored_words):
        if (
            _are_opposite(a, b, query.words, closest.words)
            and pair.differs_by(1 if {a, b} & EMPTY_WORDS else 2, apart_from=(a, b))
            and not any(a in text.words for text in pair.phrasings)
        ):
            reason = f'an opposite: "{query.written(a)}", not "{closest.written(b)}"'
            yield Conflict("opposite", reason)


def _negations(pair: Alignment) -> Iterator[Conflict]:
    query, closest = pair.query, pair.closest
    if bool(query.negated) == bool(closest.negated) or not pair.differs_by(1):
        return
    negative, positive = (query, closest) if query.negated else (closest, query)
    shared = [word for word in negative.negated if positive.mentions(word)]
    if shared and not any(bool(own.negated) == bool(query.negated) for own in pair.phrasings):
        side, word = "query" if query.negated else "entry", negative.written(min(shared))
        yield Conflict("negation", f'a negation: only the {side} negates "{word}"')


def _grammar(pair: Alignment) -> Iterator[Conflict]:
    """Where the two are about the same things: what is asked of them, and whose they are."""
    query, closest = pair.query, pair.closest
    asked = asked_for(query.sequence)
    stored = asked and pair.differs_by(1) and asked_for(closest.sequence)
    if stored and all(asked.isdisjoint(asked_for(t.sequence)) for t in (closest, *pair.phrasings)):
        yield Conflict("question", f"it asks for {min(asked)}, not {min(stored)}")
    if len(query.sequence) == len(closest.sequence) and len(pair.phrasings) == 1:
        changes = [
            own for own in zip(query.sequence, closest.sequence, strict=True) if len({*own}) > 1
        ]
        if len(changes) == 1 and (kind := grammar_contrast(*changes[0], query.sequence)):
            yield contrast(kind, query.written(changes[0][0]), closest.written(changes[0][1]))


def _are_opposite(a: str, b: str, with_a: frozenset[str], with_b: frozenset[str]) -> bool:
    if a not in OPPOSITES and a.isascii() and a[-1] != b[-1]:
        return False
    for agreeing, opposed in OPPOSITES.get(a, ()):
        if b in opposed and agreeing.isdisjoint(with_b) and opposed.isdisjoint(with_a):
            return True
    if a.isascii():
        short, long = sorted((a, b), key=len)
        has_prefix = long.endswith(short) and long.removesuffix(short) in _NEGATIVE_PREFIXES
        return has_prefix and len(short) >= _SHORTEST_STEM
    if len(a) != len(b) or len(a) == 1:
        return False
    (x, y), *others = [(x, y) for x, y in zip(a, b, strict=True) if x != y]
    return not others and any(y in opposed for _, opposed in OPPOSITES.get(x, ()))
